//! A real file.

use super::{Stream, repeat};
use crate::error::{Code, Result};
use ppfile::os::Output;
use rustix::io::{Errno, pread, pwrite, retry_on_intr};
use std::fs::File;
use std::sync::Arc;

/// The position is kept here, so that a seek is no system call and duplicates share one descriptor.
pub struct RealFile {
    file: Arc<File>,
    position: u64,
}

impl RealFile {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), position: 0 }
    }
}

impl Stream for RealFile {
    fn read(&mut self, into: &mut Output) -> Result<usize> {
        // SAFETY: the system stores only initialised bytes.
        let room = unsafe { into.as_uninitialised() };
        let count = retry_on_intr(|| match pread(&self.file, &mut *room, self.position) {
            Err(Errno::SPIPE) => rustix::io::read(&self.file, &mut *room).map(|(filled, _)| filled.len()),
            outcome => outcome.map(|(filled, _)| filled.len()),
        })?;
        self.position += count as u64;
        Ok(count)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        repeat(bytes.len(), |done| {
            let count = retry_on_intr(|| match pwrite(&self.file, &bytes[done..], self.position) {
                Err(Errno::SPIPE) => rustix::io::write(&self.file, &bytes[done..]),
                outcome => outcome,
            })?;
            self.position += count as u64;
            Ok(count)
        })
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if i64::try_from(position).is_err() {
            return Err(Code::OS);
        }
        self.position = position;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.position)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(ppfile::os::file_status(&self.file)?.size)
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Self { file: self.file.clone(), position: 0 }))
    }

    fn sync(&mut self) -> Result<()> {
        match rustix::fs::fsync(&self.file) {
            // A pipe or a device has nothing to make last.
            Err(Errno::INVAL) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}
