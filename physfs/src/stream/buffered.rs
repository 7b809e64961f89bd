//! A stream that either reads or writes, with the buffer that `PHYSFS_setBuffer` asks for.

use super::{Stream, repeat};
use crate::error::{Code, Result};
use ppfile::os::Output;
use std::ops::Range;

pub struct Buffered {
    stream: Box<dyn Stream>,
    writes: bool,
    buffer: Vec<u8>,
    /// The part of the buffer that has been read ahead, or that waits to be written.
    pending: Range<usize>,
}

impl Buffered {
    pub fn new(stream: Box<dyn Stream>, writes: bool) -> Self {
        Self { stream, writes, buffer: Vec::new(), pending: 0..0 }
    }

    pub fn writes(&self) -> bool {
        self.writes
    }

    pub fn set_buffer(&mut self, size: u64) -> Result<()> {
        let size = usize::try_from(size).map_err(|_| Code::INVALID_ARGUMENT)?;
        if self.stream.has_own_buffer() {
            return Ok(());
        }
        self.flush()?;
        if !self.pending.is_empty() {
            let position = self.tell()?;
            self.stream.seek(position)?;
        }
        self.pending = 0..0;
        self.buffer = ppfile::source::try_zeroed(size)?;
        Ok(())
    }

    /// Writes what waits in the buffer. What cannot be written stays there.
    pub fn flush(&mut self) -> Result<()> {
        if !self.writes {
            return Ok(());
        }
        while !self.pending.is_empty() {
            match self.stream.write(&self.buffer[self.pending.clone()])? {
                0 => return Err(Code::IO),
                count => self.pending.start += count,
            }
        }
        self.pending = 0..0;
        Ok(())
    }

    /// Whether a stream that reads has nothing more to give.
    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(!self.writes && self.pending.is_empty() && self.stream.tell()? >= self.stream.length()?)
    }

    fn read_some(&mut self, into: &mut Output) -> Result<usize> {
        if self.pending.is_empty() {
            self.pending = 0..0;
            if into.len() >= self.buffer.len() {
                return self.stream.read(into);
            }
            self.pending.end = self.stream.read(Output::new(&mut self.buffer))?;
        }
        let count = self.pending.len().min(into.len());
        into[..count].copy_from(&self.buffer[self.pending.start..][..count]);
        self.pending.start += count;
        Ok(count)
    }
}

impl Stream for Buffered {
    #[inline]
    fn read(&mut self, into: &mut Output) -> Result<usize> {
        if self.writes {
            Err(Code::OPEN_FOR_WRITING)
        } else if into.is_empty() {
            Ok(0)
        } else if self.buffer.is_empty() {
            self.stream.read(into)
        } else {
            repeat(into.len(), |done| self.read_some(&mut into[done..]))
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if !self.writes {
            return Err(Code::OPEN_FOR_READING);
        }
        let end = self.pending.end + bytes.len();
        if bytes.is_empty() || end < self.buffer.len() {
            self.buffer[self.pending.end..end].copy_from_slice(bytes);
            self.pending.end = end;
            return Ok(bytes.len());
        }
        self.flush()?;
        self.stream.write(bytes)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        self.flush()?;
        if self.pending.end > 0 {
            let buffer_start = self.stream.tell()?.saturating_sub(self.pending.end as u64);
            if let Some(offset) = position.checked_sub(buffer_start).filter(|&offset| offset <= self.pending.end as u64)
            {
                self.pending.start = offset as usize;
                return Ok(());
            }
        }
        self.stream.seek(position)?;
        self.pending = 0..0;
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        let position = self.stream.tell()?;
        let pending = self.pending.len() as u64;
        Ok(if self.writes { position + pending } else { position.saturating_sub(pending) })
    }

    fn length(&mut self) -> Result<u64> {
        self.stream.length()
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        if self.writes { Err(Code::OPEN_FOR_WRITING) } else { self.stream.duplicate() }
    }

    fn sync(&mut self) -> Result<()> {
        self.flush()?;
        if self.writes { self.stream.sync() } else { Ok(()) }
    }
}
