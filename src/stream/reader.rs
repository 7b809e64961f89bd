//! A position and one block's buffer.

use crate::formats::Member;
use crate::formats::scratch::Scratch;
use crate::os::Output;
use crate::source::Bytes;
use crate::{Error, Result};
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

/// Reads a member. Whole blocks go straight to the caller; a buffer is made only for a read of part of one.
pub struct Reader {
    member: Box<dyn Member>,
    size: u64,
    position: u64,
    buffer: Scratch,
    /// The part of the member that the buffer holds.
    held: Range<u64>,
}

impl Reader {
    /// A reader at the start of `member`.
    #[inline(always)]
    pub fn new(member: Box<dyn Member>) -> Self {
        Self { size: member.size(), member, position: 0, buffer: Scratch::default(), held: 0..0 }
    }

    /// The member's length.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The offset of the next read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves to `position`, which may lie past the end. Nothing is read.
    pub fn set_position(&mut self, position: u64) {
        self.position = position;
    }

    /// What is being read.
    pub fn member(&self) -> &dyn Member {
        &*self.member
    }

    /// The bytes from the position on that are already in the buffer.
    #[inline(always)]
    pub fn buffered(&self) -> &[u8] {
        if self.held.contains(&self.position) {
            &self.buffer[(self.position - self.held.start) as usize..]
        } else {
            &[]
        }
    }

    /// Like [`buffered`](Self::buffered), but empty only at the end.
    #[inline(always)]
    pub fn fill(&mut self) -> Result<&[u8]> {
        if !self.held.contains(&self.position) && self.position < self.size {
            let block = self.member.block_at(self.position);
            self.held = 0..0;
            self.buffer.reshape((block.end - block.start) as usize);
            self.member.read_blocks(block.start, Output::new(&mut self.buffer))?;
            self.held = block;
        }
        Ok(self.buffered())
    }

    /// Reads at least one byte, unless at the end or `into` is empty.
    #[inline(always)]
    pub fn read_some(&mut self, into: &mut [u8]) -> Result<usize> {
        if self.position >= self.size || into.is_empty() {
            return Ok(0);
        }
        let block = (!self.held.contains(&self.position)).then(|| self.member.block_at(self.position));
        let len = if block
            .is_some_and(|block| block.start == self.position && block.end - block.start <= into.len() as u64)
        {
            let reach = (self.size - self.position).min(into.len() as u64) as usize;
            // A failed read leaves no unchecked byte in the caller's buffer.
            self.member.read_blocks(self.position, Output::new(into)).inspect_err(|_| into[..reach].fill(0))?
        } else {
            let buffered = self.fill()?;
            let len = buffered.len().min(into.len());
            into[..len].copy_from_slice(&buffered[..len]);
            len
        };
        self.position += len as u64;
        Ok(len)
    }

    /// The whole member: checked and in place if it is stored as it is, else decoded.
    pub fn into_bytes(mut self) -> Result<Bytes> {
        // Below this size a copy is cheaper than a mapping.
        match (self.size >= 64 << 10).then(|| self.member.view()).flatten() {
            Some(bytes) => Ok(bytes),
            None => self.into_vec().map(Bytes::new),
        }
    }

    /// A copy of the whole member.
    pub fn into_vec(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position = 0;
        while self.position < self.size {
            // Memory follows what has really been decoded, not a size that the archive merely claims.
            let (done, goal) = (self.position as usize, self.size.min((self.position * 8).max(64 << 20)));
            if done == bytes.len() {
                let more = usize::try_from(goal)
                    .ok()
                    .map(|goal| goal - done)
                    .filter(|&more| bytes.try_reserve_exact(more).is_ok());
                bytes.resize(done + more.ok_or_else(|| Error::os(libc::ENOMEM, ""))?, 0);
            }
            self.read_some(&mut bytes[done..])?;
        }
        Ok(bytes)
    }

    /// Copies the rest to `out`.
    pub fn copy_to(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut buffer = Scratch::new(self.size.saturating_sub(self.position).min(256 << 10) as usize);
        loop {
            match self.read_some(&mut buffer)? {
                0 => return Ok(()),
                len => out.write_all(&buffer[..len])?,
            }
        }
    }
}

/// Where a seek leads, unless that is before the start or past what an `off_t` can say.
pub(super) fn seek_target(to: SeekFrom, position: i64, size: u64) -> Option<u64> {
    let target = match to {
        SeekFrom::Start(offset) => offset.try_into().ok(),
        SeekFrom::Current(offset) => position.checked_add(offset),
        SeekFrom::End(offset) => (size as i64).checked_add(offset),
    };
    target?.try_into().ok()
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_some(into)?)
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.fill()?)
    }

    #[inline(always)]
    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = seek_target(to, self.position as i64, self.size).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
