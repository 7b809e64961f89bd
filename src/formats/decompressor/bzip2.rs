//! bzip2.

use super::Decompressor;
use crate::source::check_memory;
use bzip2::{Decompress, Status};
use std::io::{self, ErrorKind};

pub struct Bzip2 {
    stream: Decompress,
    has_ended: bool,
    /// Whether what follows the end of a stream is another one.
    has_many_streams: bool,
}

impl Bzip2 {
    /// Decodes one stream, and ignores what follows it.
    pub fn one_stream() -> io::Result<Self> {
        // The library panics if it cannot allocate its 64 KiB of state.
        check_memory(256 << 10)?;
        Ok(Self { stream: Decompress::new(false), has_ended: false, has_many_streams: false })
    }

    /// Decodes streams until the input ends.
    pub fn many_streams() -> io::Result<Self> {
        Ok(Self { has_many_streams: true, ..Self::one_stream()? })
    }
}

impl Decompressor for Bzip2 {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        loop {
            if self.has_ended {
                if !self.has_many_streams || input.is_empty() {
                    return Ok((0, 0));
                }
                *self = Self::many_streams()?;
            }
            let taken_before = self.stream.total_in();
            let made_before = self.stream.total_out();
            match self.stream.decompress(input, output) {
                Ok(Status::MemNeeded) => return Err(ErrorKind::OutOfMemory.into()),
                Ok(status) => self.has_ended = status == Status::StreamEnd,
                Err(error) => return Err(io::Error::new(ErrorKind::InvalidData, error)),
            }
            let taken = (self.stream.total_in() - taken_before) as usize;
            let made = (self.stream.total_out() - made_before) as usize;
            // A step that only finds the end of one stream must not look like the end of all.
            if taken > 0 || made > 0 || !self.has_ended {
                return Ok((taken, made));
            }
        }
    }
}
