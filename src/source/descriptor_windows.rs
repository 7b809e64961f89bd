//! A handle that is kept open. Windows programs do not close handles that they did not open.

use crate::os::{self, Output, Status};
use std::fs::File;
use std::io;

/// An open file.
pub struct Descriptor(File);

impl Descriptor {
    /// Takes over `file`, which has just been opened by a path.
    pub fn opened_by(_path: &[u8], file: File, _status: &Status) -> Self {
        Self(file)
    }

    /// Takes over `file`.
    pub fn adopt(file: File, _status: &Status) -> Self {
        Self(file)
    }

    /// The path is not kept, so this cannot tell.
    pub fn may_have_moved(&self) -> bool {
        true
    }

    /// Runs `work` on the file.
    pub fn with_file<T>(&self, mut work: impl FnMut(&File) -> io::Result<T>) -> io::Result<T> {
        work(&self.0)
    }
}

/// One positional read. Gives the number of bytes that were written to the start of `into`.
pub fn read_at(file: &File, into: &mut Output, offset: u64) -> io::Result<usize> {
    os::read_at(file, into.zeroed(), offset)
}
