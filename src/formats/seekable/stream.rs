//! The chunks of one stream: from the cache where they are in it, and else from the nearest decoder.

use super::cache::{Cache, Position, Run};
use super::member::StreamMember;
use super::{CHUNK, Coding, Secrecy, expect_end};
use crate::formats::Member;
use crate::os::Shared;
use crate::source::{Source, check_memory, try_zeroed};
use crate::{Error, Result};
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// Checkpoints are this far apart, or further where a stream would have more than [`CHECKPOINTS_PER_STREAM`].
const LEAST_CHECKPOINT_SPACING: u64 = 512 << 10;
const CHECKPOINTS_PER_STREAM: u64 = 128;
/// The cache leaves this much memory for the small allocations that cannot report a failure.
const HEADROOM: usize = 64 << 10;

/// A compressed stream in an archive.
pub struct Stream {
    pub(super) cache: Arc<Cache>,
    /// Which of the cache's streams it is.
    pub(super) number: u64,
    pub(super) source: Arc<dyn Source>,
    pub(super) size: u64,
    pub(super) secrecy: Secrecy,
    pub(super) coding: Box<dyn Coding>,
    /// The CRC-32 that each chunk had when it was first made. Chunks are first made in order.
    chunk_checksums: Shared<Vec<u32>>,
    /// Whether each member that has been checked has passed, by its range.
    pub(super) verdicts: Shared<HashMap<Range<u64>, bool>>,
}

impl Stream {
    /// A stream of `source` that decodes to `size` bytes. Nothing is read yet.
    pub fn new(
        cache: &Arc<Cache>,
        source: Arc<dyn Source>,
        size: u64,
        secrecy: Secrecy,
        coding: impl Coding + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            cache: cache.clone(),
            number: cache.new_stream_number(),
            source,
            size,
            secrecy,
            coding: Box::new(coding),
            chunk_checksums: Shared::new(Vec::new()),
            verdicts: Shared::new(HashMap::new()),
        })
    }

    /// Opens the member that is this range of the stream. `path` is for messages, and `checksum` is its CRC-32.
    pub fn open(self: &Arc<Self>, path: &[u8], range: Range<u64>, checksum: Option<u32>) -> Box<dyn Member> {
        Box::new(StreamMember::new(self.clone(), path, range, checksum))
    }

    fn out_of_memory(&self) -> Error {
        Error::os(libc::ENOMEM, self.source.name())
    }

    /// A buffer of zeros. If memory is short, the stream's cached bytes make way for it.
    pub(super) fn allocate(&self, len: usize) -> Result<Vec<u8>> {
        let attempt = || {
            let buffer = try_zeroed(len)?;
            check_memory(HEADROOM).map(|()| buffer)
        };
        attempt().or_else(|_| {
            self.cache.forget_runs(self.number);
            attempt().map_err(|_| self.out_of_memory())
        })
    }

    /// Holds whole chunks, which start at `offset`, against what they were before. It records those that are new.
    pub(super) fn confirm_chunks(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        for (index, chunk) in ((offset / CHUNK) as usize..).zip(bytes.chunks(CHUNK as usize)) {
            let checksum = crc32fast::hash(chunk);
            let first = match self.chunk_checksums.read(|checksums| checksums.get(index).copied()) {
                Some(first) => first,
                None => self.record_chunk(index, checksum).ok_or_else(|| self.out_of_memory())?,
            };
            if checksum != first {
                return Err(Error::damaged(self.source.name(), "the file was overwritten while it was open"));
            }
        }
        Ok(())
    }

    /// Gives the checksum that the chunk has from now on, which is another if a thread was quicker.
    fn record_chunk(&self, index: usize, checksum: u32) -> Option<u32> {
        self.chunk_checksums.write(|checksums| {
            if index == checksums.len() {
                checksums.try_reserve(1).ok()?;
                checksums.push(checksum);
            }
            // Only a stored member that is not checked first is read out of order, and nothing is promised of it.
            Some(checksums.get(index).copied().unwrap_or(checksum))
        })
    }

    /// Decodes all of the stream into the cache in one go, if its coding offers that and it fits. Gives its CRC-32 then.
    pub(super) fn try_to_cache_all(&self) -> Result<Option<u32>> {
        let is_cached = self.cache.run_at((self.number, 0)).is_some_and(|(_, run)| run.len() as u64 == self.size);
        if is_cached || self.size > self.cache.capacity() as u64 {
            return Ok(None);
        }
        let Some(bytes) = self.coding.decode_all() else { return Ok(None) };
        // Both checksums are made of one chunk at a time, so that it is fetched from memory only once.
        let mut checksum = crc32fast::Hasher::new();
        for (index, chunk) in bytes.chunks(CHUNK as usize).enumerate() {
            self.confirm_chunks(index as u64 * CHUNK, chunk)?;
            checksum.update(chunk);
        }
        // A chunk that is cached on its own would hide the rest of this run from lookups.
        self.cache.forget_runs(self.number);
        self.cache.keep_run((self.number, 0), &Arc::new(bytes));
        Ok(Some(checksum.finalize()))
    }

    /// A run that holds the byte at `offset`, with the offset at which it starts.
    ///
    /// `held` is the caller's own decoder. Only the chunks that start before `cache_until` are put into the cache.
    pub(super) fn run_at(&self, offset: u64, held: &mut Option<Position>, cache_until: u64) -> Result<(u64, Run)> {
        if let Some(cached) = self.cache.run_at((self.number, offset)) {
            return Ok(cached);
        }
        let wanted = offset - offset % CHUNK;
        // After a failure the decoder is dropped, because it stands nowhere in particular.
        let mut position = self.nearest_decoder(wanted, held.take())?;
        loop {
            let start = position.offset;
            let run = Arc::new(self.decode_chunk(&mut position)?);
            // What lies far before the wanted chunk would only push more useful chunks out.
            let is_near = wanted - start < self.cache.capacity() as u64;
            if is_near && start < cache_until && self.cache.run_at((self.number, start)).is_none() {
                self.cache.keep_run((self.number, start), &run);
            }
            if start == wanted {
                *held = Some(position).filter(|position| position.offset < self.size);
                return Ok((start, run));
            }
        }
    }

    /// The decoder with the least way to go to `offset`: the caller's own, a parked one, a checkpoint's or a new one.
    fn nearest_decoder(&self, offset: u64, held: Option<Position>) -> Result<Position> {
        let mut held = match held {
            Some(position) if position.offset == offset => return Ok(position),
            other => other,
        };
        let checkpoint = self.cache.checkpoint_up_to((self.number, offset));
        let earliest = checkpoint.as_ref().map_or(0, |(start, _)| *start);
        let usable = held.take_if(|position| (earliest..=offset).contains(&position.offset));
        let to_beat = usable.as_ref().map_or(earliest, |position| position.offset + 1);
        let (best, spare) = match self.cache.unpark(self.number, to_beat..=offset) {
            Some(parked) => (Some(parked), usable.or(held)),
            None => (usable, held),
        };
        if let Some(spare) = spare {
            self.cache.park(self.number, spare);
        }
        match (best, checkpoint) {
            (Some(position), _) => Ok(position),
            (None, Some((offset, checkpoint))) => Ok(Position { decoder: checkpoint.resume()?, offset }),
            (None, None) => Ok(Position { decoder: self.coding.start()?, offset: 0 }),
        }
    }

    fn decode_chunk(&self, position: &mut Position) -> Result<Vec<u8>> {
        let len = (self.size - position.offset).min(CHUNK);
        let is_last = position.offset + len == self.size;
        let failed = |error| self.secrecy.decoder_failed(&*self.source, error);
        let mut chunk = self.allocate(len as usize)?;
        position.decoder.read_exact(&mut chunk).map_err(failed)?;
        if is_last {
            expect_end(&mut *position.decoder).map_err(failed)?;
        }
        self.confirm_chunks(position.offset, &chunk)?;
        position.offset += len;
        let spacing = (self.size / CHECKPOINTS_PER_STREAM).max(LEAST_CHECKPOINT_SPACING).next_multiple_of(CHUNK);
        if !is_last
            && position.offset.is_multiple_of(spacing)
            && let Some(checkpoint) = position.decoder.checkpoint()
        {
            self.cache.keep_checkpoint((self.number, position.offset), checkpoint);
        }
        Ok(chunk)
    }
}
