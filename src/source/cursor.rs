//! Reading a source from front to back.

use super::Source;
use crate::Result;

const WINDOW: u64 = 16 << 10;

/// A place in a source, with a buffer for the many small reads that a table takes.
pub struct Cursor<'a> {
    source: &'a dyn Source,
    /// The offset of the next read. Set it to seek.
    pub at: u64,
    window: Vec<u8>,
    window_at: u64,
}

impl<'a> Cursor<'a> {
    /// A cursor at offset `at`.
    pub fn new(source: &'a dyn Source, at: u64) -> Self {
        Self { source, at, window: Vec::new(), window_at: 0 }
    }

    /// The next `len` bytes.
    pub fn bytes(&mut self, len: usize) -> Result<&[u8]> {
        self.source.check_range(self.at, len as u64)?;
        let end = self.at + len as u64;
        if self.at < self.window_at || end > self.window_at + self.window.len() as u64 {
            let left = self.source.size() - self.at;
            self.window = self.source.read_vec(self.at, WINDOW.max(len as u64).min(left))?;
            self.window_at = self.at;
        }
        let start = (self.at - self.window_at) as usize;
        self.at = end;
        Ok(&self.window[start..start + len])
    }

    /// The next little-endian number of `len` bytes, up to 8.
    pub fn number(&mut self, len: usize) -> Result<u64> {
        Ok(self.bytes(len)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The next bytes, whose count comes first as a number of `len` bytes.
    pub fn counted(&mut self, len: usize) -> Result<&[u8]> {
        let count = self.number(len)?;
        self.bytes(count as usize)
    }
}
