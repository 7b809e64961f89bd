//! A handle on a member that is a range of a stream.

use super::cache::Position;
use super::{CHUNK, Secrecy, Stream, WRONG_CHECKSUM, WRONG_SIZE};
use crate::formats::{Member, checksum_holds};
use crate::os::Output;
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// How much of a stored member is read at a time to check it.
const STORED_PIECE: u64 = 8 * CHUNK;

/// How far a handle has come in checking its member.
enum Check {
    /// Nothing may go out yet.
    Pending,
    Passed,
    /// The program has opted out of checking first. This is the checksum of all before `next`, which it has read.
    WhileReading {
        checksum: crc32fast::Hasher,
        next: u64,
    },
}

/// Its blocks are the stream's chunks, so the first and the last may be short.
pub struct StreamMember {
    stream: Arc<Stream>,
    path: Vec<u8>,
    /// Where it is in the stream. The offsets in this file are the stream's, except in the methods of [`Member`].
    range: Range<u64>,
    checksum: Option<u32>,
    check: Check,
    /// A decoder that stands inside the member. It is parked once it has left the member, or when the handle closes.
    held: Option<Position>,
    bytes_delivered: u64,
}

impl StreamMember {
    pub fn new(stream: Arc<Stream>, path: &[u8], range: Range<u64>, checksum: Option<u32>) -> Self {
        // A wrong password shows only in the check, and it must never give garbage.
        let has_opted_out = range.end - range.start > stream.cache.precheck_limit && stream.secrecy == Secrecy::Plain;
        let check = if has_opted_out {
            Check::WhileReading { checksum: crc32fast::Hasher::new(), next: range.start }
        } else {
            Check::Pending
        };
        Self { stream, path: path.into(), range, checksum, check, held: None, bytes_delivered: 0 }
    }

    fn damaged(&self, cause: &str) -> Error {
        self.stream.secrecy.damaged(&*self.stream.source, cause)
    }

    fn matches(&self, computed: u32) -> bool {
        self.checksum.is_none_or(|recorded| checksum_holds(computed, recorded))
    }

    /// Fills `into` from `start` with bytes that may be handed out.
    fn read(&mut self, start: u64, into: &mut Output) -> Result<()> {
        let end = start + into.len() as u64;
        match &self.check {
            _ if self.range.end > self.stream.size => Err(self.damaged(WRONG_SIZE)),
            Check::Pending => self.check_and_read(start, into),
            Check::WhileReading { checksum, next } if *next == start => {
                let mut checksum = checksum.clone();
                self.copy(start, into, &mut |bytes| checksum.update(bytes))?;
                if end == self.range.end && !self.matches(checksum.clone().finalize()) {
                    return Err(self.damaged(WRONG_CHECKSUM));
                }
                self.check = Check::WhileReading { checksum, next: end };
                Ok(())
            }
            _ => self.copy(start, into, &mut |_| {}),
        }
    }

    /// Makes a handle's first read, which checks the member unless another handle has.
    fn check_and_read(&mut self, start: u64, into: &mut Output) -> Result<()> {
        let verdict = self.stream.verdicts.read(|verdicts| verdicts.get(&self.range).copied());
        let is_own_check = verdict.is_none() && into.len() as u64 == self.size();
        let has_passed = match verdict {
            Some(has_passed) => has_passed,
            None => {
                let computed = if is_own_check { self.copy_and_sum(start, into)? } else { self.sum_all()? };
                self.record_verdict(computed)
            }
        };
        if !has_passed {
            return Err(self.damaged(WRONG_CHECKSUM));
        }
        self.check = Check::Passed;
        // A large read from the start is usually the first of many, and the bytes may have left the cache since the check.
        if verdict.is_some() && start == self.range.start && into.len() as u64 > CHUNK {
            self.stream.try_to_cache_all()?;
        }
        if is_own_check { Ok(()) } else { self.copy(start, into, &mut |_| {}) }
    }

    /// Says whether the member has passed, and tells later handles unless checking it again costs less than that.
    fn record_verdict(&self, computed: u32) -> bool {
        let has_passed = self.matches(computed);
        if self.size() > CHUNK {
            self.stream.verdicts.write(|verdicts| {
                if verdicts.try_reserve(1).is_ok() {
                    verdicts.insert(self.range.clone(), has_passed);
                }
            });
        }
        has_passed
    }

    /// Reads the whole member for its checksum. As much of its start as fits stays in the cache.
    fn sum_all(&mut self) -> Result<u32> {
        let mut checksum = crc32fast::Hasher::new();
        let Range { start, end } = self.range;
        if self.stream.coding.stored_at().is_some() {
            let mut buffer = self.stream.allocate(STORED_PIECE as usize)?;
            for offset in (start..end).step_by(STORED_PIECE as usize) {
                let piece = &mut buffer[..(end - offset).min(STORED_PIECE) as usize];
                self.copy(offset, Output::new(piece), &mut |bytes| checksum.update(bytes))?;
            }
        } else if let Some(of_stream) = self.stream.try_to_cache_all()?
            && self.size() == self.stream.size
        {
            return Ok(of_stream);
        } else {
            let cache_until = start + self.stream.cache.capacity() as u64 - 2 * CHUNK;
            self.visit_decoded(start..end, cache_until, &mut |bytes| checksum.update(bytes))?;
        }
        Ok(checksum.finalize())
    }

    fn copy_and_sum(&mut self, start: u64, into: &mut Output) -> Result<u32> {
        let mut checksum = crc32fast::Hasher::new();
        self.copy(start, into, &mut |bytes| checksum.update(bytes))?;
        Ok(checksum.finalize())
    }

    /// Fills `into` from `start`, and shows the bytes to `inspect`.
    fn copy(&mut self, start: u64, into: &mut Output, inspect: &mut dyn FnMut(&[u8])) -> Result<()> {
        if let Some(stored_at) = self.stream.coding.stored_at() {
            debug_assert!(self.range == (0..self.stream.size), "a stored stream has one member");
            let bytes = self.stream.source.read_confirmed(stored_at + start, into)?;
            inspect(bytes);
            return self.stream.confirm_chunks(start, bytes);
        }
        let mut done = 0;
        self.visit_decoded(start..start + into.len() as u64, u64::MAX, &mut |bytes| {
            inspect(into[done..done + bytes.len()].copy_from(bytes));
            done += bytes.len();
        })
    }

    /// Shows `visit` the bytes of `range`, a piece at a time.
    fn visit_decoded(&mut self, range: Range<u64>, cache_until: u64, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut offset = range.start;
        while offset < range.end {
            let (run_start, run) = self.stream.run_at(offset, &mut self.held, cache_until)?;
            let end = range.end.min(run_start + run.len() as u64);
            visit(&run[(offset - run_start) as usize..(end - run_start) as usize]);
            offset = end;
        }
        if let Some(position) = self.held.take_if(|position| position.offset >= self.range.end) {
            self.stream.cache.park(self.stream.number, position);
        }
        Ok(())
    }
}

impl Member for StreamMember {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        let in_stream = self.range.start + offset;
        let chunk_start = in_stream - in_stream % CHUNK;
        let start = chunk_start.max(self.range.start);
        let end = chunk_start.saturating_add(CHUNK).min(self.range.end);
        start - self.range.start..end - self.range.start
    }

    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize> {
        let reach = start + into.len() as u64;
        let end = if reach >= self.size() { self.size() } else { self.block_at(reach).start };
        let len = (end - start) as usize;
        self.read(self.range.start + start, &mut into[..len])
            .and_then(|()| self.stream.source.confirm_unchanged())
            .map_err(|error| error.in_member(&self.path))?;
        self.bytes_delivered += len as u64;
        Ok(len)
    }

    fn is_secret(&self) -> bool {
        self.stream.secrecy != Secrecy::Plain || self.stream.source.is_secret()
    }
}

impl Drop for StreamMember {
    fn drop(&mut self) {
        if let Some(position) = self.held.take() {
            self.stream.cache.park(self.stream.number, position);
        }
        // A program that has read all of a stream has no more use for it, as a rule.
        if self.size() == self.stream.size && self.bytes_delivered >= self.size() {
            self.stream.cache.forget_runs(self.stream.number);
        }
    }
}
