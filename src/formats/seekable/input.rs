//! The stored bytes of a stream, as a reader for a decoder.

use crate::os::Output;
use crate::source::Source;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::Arc;

const BUFFER: u64 = 64 << 10;

/// Reads a range of a source from front to back.
pub struct Input {
    source: Arc<dyn Source>,
    /// The part of the range that has not been read into the buffer yet.
    unread: Range<u64>,
    buffer: Vec<u8>,
    /// The part of the buffer that has not been consumed yet.
    buffered: Range<usize>,
}

impl Input {
    pub fn new(source: Arc<dyn Source>, range: Range<u64>) -> Self {
        Self { source, unread: range, buffer: Vec::new(), buffered: 0..0 }
    }
}

/// The clone goes on from the same place. It has no buffer until it is read, which keeps checkpoints small.
impl Clone for Input {
    fn clone(&self) -> Self {
        Self::new(self.source.clone(), self.unread.start - self.buffered.len() as u64..self.unread.end)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffered.is_empty() && !self.unread.is_empty() {
            let len = (self.unread.end - self.unread.start).min(BUFFER) as usize;
            self.buffer.try_reserve_exact(len.saturating_sub(self.buffer.len()))?;
            self.buffer.resize(len, 0);
            self.source.read_confirmed(self.unread.start, Output::new(&mut self.buffer))?;
            self.unread.start += len as u64;
            self.buffered = 0..len;
        }
        Ok(&self.buffer[self.buffered.clone()])
    }

    fn consume(&mut self, count: usize) {
        self.buffered.start += count;
    }
}

impl Read for Input {
    #[inline]
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}
