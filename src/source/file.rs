//! A real file, read by offset.

use super::descriptor::{self, Descriptor};
use super::{Bytes, Source, cut_short};
use crate::error::Context;
use crate::os::{self, Kind, Output, Shared, Status};
use crate::{Error, Result};
use std::fs::File;
use std::io;
use std::time::Duration;

const TIME_FOR_A_RENAME: Duration = Duration::from_millis(50);

/// A regular file, held open by one close-on-exec descriptor.
pub struct FileSource {
    descriptor: Descriptor,
    name: Vec<u8>,
    opened: Status,
    /// Its state after the last change that left its bytes alone.
    intact: Shared<Status>,
}

impl FileSource {
    /// Opens the regular file at `path`. If the host closes the descriptor, the file is opened again.
    pub fn open(path: &[u8]) -> Result<Self> {
        Self::open_as(path, path)
    }

    /// Like [`open`](Self::open), but messages call it `name`.
    pub fn open_as(path: &[u8], name: &[u8]) -> Result<Self> {
        let file = os::open_positional(path).about(name)?;
        let opened = regular_file_status(&file, name)?;
        Ok(Self {
            descriptor: Descriptor::opened_by(path, file, &opened),
            name: name.to_vec(),
            opened,
            intact: Shared::new(opened),
        })
    }

    /// Takes over an open regular file. If the host closes the descriptor, reads fail.
    pub fn new(file: File, name: &[u8]) -> Result<Self> {
        let opened = regular_file_status(&file, name)?;
        Ok(Self {
            descriptor: Descriptor::adopt(file, &opened),
            name: name.to_vec(),
            opened,
            intact: Shared::new(opened),
        })
    }

    /// Its state when it was opened.
    pub fn opened(&self) -> &Status {
        &self.opened
    }

    /// Its state now.
    #[inline]
    pub fn status(&self) -> io::Result<Status> {
        self.descriptor.with_file(|file| self.status_of(file))
    }

    /// Fails if the descriptor's number now belongs to another file.
    #[inline]
    fn status_of(&self, file: &File) -> io::Result<Status> {
        let status = os::file_status(file)?;
        if status.id != self.opened.id {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        Ok(status)
    }

    fn check_unchanged(&self, file: &File) -> io::Result<()> {
        let now = self.status_of(file)?;
        if self.opened.same_state(&now) || self.only_attributes_changed(&now) {
            return Ok(());
        }
        // A `rename` or a `chmod` that is under way shows in the change time first.
        if self.opened.same_content(&now) {
            std::thread::sleep(TIME_FOR_A_RENAME);
            if self.only_attributes_changed(&self.status_of(file)?) {
                return Ok(());
            }
        }
        Err(Error::damaged(&self.name, "the file was overwritten or truncated while it was open").into())
    }

    /// Whether something other than a write explains a new change time. `cp -p` can leave size and time as they were.
    #[cold]
    fn only_attributes_changed(&self, now: &Status) -> bool {
        if !self.opened.same_content(now) {
            return false;
        }
        let before = self.intact.read(|intact| *intact);
        if before.times.changed == now.times.changed {
            return true;
        }
        let is_explained = (before.links, before.mode, before.owner) != (now.links, now.mode, now.owner)
            || self.descriptor.may_have_moved();
        if is_explained {
            self.intact.write(|intact| *intact = *now);
        }
        is_explained
    }

    /// Fills `into`, and then lets `check` look at the very descriptor that was read.
    #[inline]
    #[allow(unsafe_code)]
    fn fill<'a>(
        &self,
        offset: u64,
        into: &'a mut Output,
        check: impl Fn(&File) -> io::Result<()>,
    ) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let read_all = |file: &File| {
            let mut done = 0;
            while done < into.len() {
                match descriptor::read_at(file, &mut into[done..], offset + done as u64)? {
                    0 => return Err(cut_short(&self.name).into()),
                    count => done += count,
                }
            }
            check(file)
        };
        self.descriptor.with_file(read_all).about(&self.name)?;
        // SAFETY: the loop has written every byte.
        Ok(unsafe { into.assume_written() })
    }
}

fn regular_file_status(file: &File, name: &[u8]) -> Result<Status> {
    let status = os::file_status(file).about(name)?;
    match status.kind {
        Kind::File => Ok(status),
        Kind::Directory => Err(Error::os(libc::EISDIR, name)),
        _ => Err(Error::invalid(name, "not a regular file")),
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
        self.fill(offset, into, |_| Ok(()))
    }

    fn read_confirmed<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        self.fill(offset, into, |file| self.check_unchanged(file))
    }

    fn confirm_unchanged(&self) -> Result<()> {
        self.descriptor.with_file(|file| self.check_unchanged(file)).about(&self.name)
    }

    fn view(&self, offset: u64, len: usize) -> Option<Bytes> {
        let end = offset.checked_add(len as u64)?;
        let map = |file: &File| {
            // A map of what is no longer there would raise a signal when touched.
            if end > self.status_of(file)?.size {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            os::map(file, offset, len)
        };
        self.descriptor.with_file(map).ok().map(Bytes::new)
    }

    fn is_real_file(&self) -> bool {
        true
    }

    fn file_id(&self) -> Option<(u64, u64)> {
        Some(self.opened.id)
    }

    fn modified(&self) -> i64 {
        self.opened.times.modified
    }
}
