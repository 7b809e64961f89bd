//! A source as `Read` and `Seek`, for the libraries that parse a format's structure.

use crate::source::Source;
use std::io::{self, Read, Seek, SeekFrom};

/// An unbuffered place in a source. Its errors carry ours, which [`Error::io`](crate::Error::io) takes out again.
pub struct SourceReader<'a> {
    source: &'a dyn Source,
    position: u64,
}

impl<'a> SourceReader<'a> {
    pub fn new(source: &'a dyn Source) -> Self {
        Self { source, position: 0 }
    }
}

impl Read for SourceReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        // A position past the end means that something which was skipped is cut short.
        self.source.check_range(self.position, 0)?;
        let len = (self.source.size() - self.position).min(into.len() as u64) as usize;
        self.source.read_at(self.position, &mut into[..len])?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for SourceReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(distance) => self.position.saturating_add_signed(distance),
            SeekFrom::End(distance) => self.source.size().saturating_add_signed(distance),
        };
        Ok(self.position)
    }
}
