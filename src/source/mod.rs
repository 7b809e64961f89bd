//! Positional bytes: a file, a block of memory, or a slice of another source.

mod allocate;
mod cursor;
#[cfg_attr(windows, path = "descriptor_windows.rs")]
mod descriptor;
mod file;
mod memory;
mod replacement;
mod slice;

pub use allocate::{
    check_memory, out_of_memory, try_append, try_box, try_collect, try_filled, try_push, try_reserve,
    try_with_capacity, try_zeroed,
};
pub use cursor::Cursor;
pub use file::FileSource;
pub use memory::{Bytes, MemorySource};
pub use replacement::Replacement;
pub use slice::Slice;

use crate::os::{self, Output};
use crate::{Error, Result};
use std::io;

/// Bytes that any number of threads can read by offset.
pub trait Source: Send + Sync {
    /// What to call it in messages.
    fn name(&self) -> &[u8];

    /// Its length when it was opened.
    fn size(&self) -> u64;

    /// Fills `into` from `offset` and gives the bytes, or fails.
    ///
    /// The caller must check them against a checksum: the file may have been overwritten, or the host may have closed
    /// our descriptor and opened another file under its number.
    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]>;

    /// Fills ordinary bytes from `offset`, or fails.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.read_into(offset, Output::new(into)).map(drop)
    }

    /// Like [`read_into`](Self::read_into), but makes sure that the bytes are those of the file as it was opened.
    ///
    /// It costs a system call more. Use it for bytes that have no checksum, and to try again after a checksum failed.
    fn read_confirmed<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        let bytes = self.read_into(offset, into)?;
        self.confirm_unchanged()?;
        Ok(bytes)
    }

    /// Fails if the file has been written since it was opened. A descriptor that the host has closed is opened again.
    fn confirm_unchanged(&self) -> Result<()> {
        Ok(())
    }

    /// Part of it without a copy, where that can be had.
    fn view(&self, _offset: u64, _len: usize) -> Option<Bytes> {
        None
    }

    /// Whether it is all of the real file called [`name`](Self::name).
    fn is_real_file(&self) -> bool {
        false
    }

    /// The device and inode numbers of the real file that it is or lies in, if there is one.
    fn file_id(&self) -> Option<(u64, u64)> {
        None
    }

    /// Whether the bytes were decrypted, and so must not reach a disk unasked.
    fn is_secret(&self) -> bool {
        false
    }

    /// When it was last written, for formats that keep no times.
    fn modified(&self) -> i64 {
        0
    }
}

impl dyn Source + '_ {
    /// Fails unless `len` bytes from `offset` lie inside.
    pub fn check_range(&self, offset: u64, len: u64) -> Result<()> {
        if offset.checked_add(len).is_some_and(|end| end <= self.size()) { Ok(()) } else { Err(cut_short(self.name())) }
    }

    /// Whether it is the real file at `path`, or lies in it.
    pub fn lies_in(&self, path: &[u8]) -> bool {
        os::status(path).is_ok_and(|status| self.file_id() == Some(status.id))
    }

    /// Reads `len` bytes. A length that the source cannot hold is refused before anything is allocated.
    pub fn read_vec(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        self.check_range(offset, len)?;
        let len = usize::try_from(len).map_err(|_| Error::os(libc::ENOMEM, self.name()))?;
        let mut bytes = try_zeroed(len).map_err(|error| error.or_of(self.name()))?;
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// Reads `N` bytes.
    pub fn read_array<const N: usize>(&self, offset: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// Writes `range` of it to `out`.
    pub fn copy_to(&self, range: std::ops::Range<u64>, out: &mut dyn io::Write) -> io::Result<()> {
        const PIECE: u64 = 256 << 10;
        let mut buffer = try_zeroed((range.end - range.start).min(PIECE) as usize)?;
        for at in range.clone().step_by(PIECE as usize) {
            let piece = &mut buffer[..(range.end - at).min(PIECE) as usize];
            self.read_at(at, piece)?;
            out.write_all(piece)?;
        }
        Ok(())
    }
}

fn cut_short(name: &[u8]) -> Error {
    Error::damaged(name, "the file ends too early: it is truncated or inconsistent")
}
