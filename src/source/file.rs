//! A real file, read by offset.

use super::{Bytes, Source, cut_short};
use crate::error::Context;
use crate::os::Output;
use crate::os::{self, Kind, Status};
use crate::{Error, Result};
use std::fs::File;

/// A regular file, held open by one close-on-exec descriptor.
pub struct FileSource {
    /// `None` only while it is dropped.
    file: Option<File>,
    name: Vec<u8>,
    opened: Status,
}

impl FileSource {
    /// Opens the regular file at `path`.
    pub fn open(path: &[u8]) -> Result<Self> {
        Self::new(os::open_positional(path).about(path)?, path)
    }

    /// Takes over an open regular file.
    pub fn new(file: File, name: &[u8]) -> Result<Self> {
        let opened = os::file_status(&file).about(name)?;
        match opened.kind {
            Kind::File => Ok(Self { file: Some(file), name: name.to_vec(), opened }),
            Kind::Directory => Err(Error::os(libc::EISDIR, name)),
            _ => Err(Error::invalid(name, "not a regular file")),
        }
    }

    /// Its state when it was opened.
    pub fn opened(&self) -> &Status {
        &self.opened
    }

    /// Its state now.
    #[inline(always)]
    pub fn status(&self) -> std::io::Result<Status> {
        os::file_status(self.file())
    }

    fn file(&self) -> &File {
        self.file.as_ref().expect("taken only by drop")
    }
}

impl Drop for FileSource {
    fn drop(&mut self) {
        if let Some(file) = self.file.take() {
            os::close_if_ours(file, self.opened.id);
        }
    }
}

impl Source for FileSource {
    fn name(&self) -> &[u8] {
        &self.name
    }

    fn size(&self) -> u64 {
        self.opened.size
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let into = into.zeroed();
        let mut done = 0;
        while done < into.len() {
            match os::read_at(self.file(), &mut into[done..], offset + done as u64).about(&self.name)? {
                0 => return Err(cut_short(&self.name)),
                count => done += count,
            }
        }
        Ok(into)
    }

    fn confirm_unchanged(&self) -> Result<()> {
        if self.opened.same_content(&self.status().about(&self.name)?) {
            return Ok(());
        }
        Err(Error::damaged(&self.name, "the file was overwritten or truncated while it was open"))
    }

    fn view(&self, offset: u64, len: usize) -> Option<Bytes> {
        // A map of what is no longer there would raise a signal when touched.
        let fits = offset.checked_add(len as u64)? <= self.status().ok()?.size;
        fits.then(|| os::map(self.file(), offset, len).ok()).flatten().map(Bytes::new)
    }

    fn is_real_file(&self) -> bool {
        true
    }

    fn modified(&self) -> i64 {
        self.opened.times.modified
    }
}
