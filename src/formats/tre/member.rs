//! Reading a file's blocks: check, then decrypt, then decode.

use super::cipher::Part;
use super::reader::Tre;
use super::record::{ROW, Record, Row};
use super::volume::Volume;
use crate::Result;
use crate::formats::codec::Codec;
use crate::formats::scratch::Scratch;
use crate::formats::{Member, checksum_holds, even_block};
use crate::os::Output;
use crate::source::Bytes;
use std::ops::Range;
use std::sync::Arc;

/// One system call fetches blocks up to about this many decoded bytes, which then are still in the CPU's cache.
const RUN: usize = 256 << 10;

pub struct TreMember {
    archive: Arc<Tre>,
    record: Record,
    healed: bool,
}

/// A block as the index describes it.
struct Block {
    number: u64,
    /// Where it is stored, counted from the archive's start.
    at: u64,
    stored_len: usize,
    len: usize,
    checksum: u32,
}

impl Block {
    #[inline(always)]
    fn is_sound(&self, stored: &[u8]) -> bool {
        checksum_holds(crc32fast::hash(stored), self.checksum)
    }
}

/// Blocks that follow each other, with rows that have been checked against the archive's bounds.
struct Run<'a> {
    record: &'a Record,
    rows: &'a [[u8; ROW]],
    first: u64,
    /// Where the file's blocks start, counted from the archive's start.
    base: u64,
    /// Where the run starts, counted from `base`.
    start: u64,
}

impl Run<'_> {
    #[inline(always)]
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.rows.iter().map(Row::parse).zip(self.first..).scan(self.start, |start, (row, number)| {
            let start = std::mem::replace(start, row.end);
            Some(Block {
                number,
                at: self.base.saturating_add(start),
                stored_len: row.end.checked_sub(start).and_then(|len| len.try_into().ok()).unwrap_or(usize::MAX),
                len: self.record.block_len(number),
                checksum: row.checksum,
            })
        })
    }
}

impl TreMember {
    pub fn new(archive: Arc<Tre>, record: Record) -> Self {
        Self { archive, record, healed: false }
    }

    fn volume(&self) -> &Volume {
        &self.archive.index.volume
    }

    fn is_verbatim(&self) -> bool {
        self.record.codec == Codec::Stored && !self.record.encrypted
    }

    /// Gives `work` the run of `count` blocks from `first`, with its place in the archive.
    #[inline]
    fn with_run<T>(&self, first: u64, count: usize, work: impl FnOnce(&Run, Range<u64>) -> Result<T>) -> Result<T> {
        let (index, record) = (&self.archive.index, &self.record);
        let before = usize::from(first > 0);
        let rows = index.bytes(record.row_at(first - before as u64), (before + count) * ROW)?;
        let (earlier, rows) = rows.as_chunks().0.split_at(before);
        let data = &self.volume().layout.data;
        let start = earlier.first().map_or(0, |row| Row::parse(row).end);
        let run = Run { record, rows, first, base: data.start.saturating_add(record.offset), start };
        let seal_len = if record.encrypted { self.volume().superblock.seal_len() } else { 0 };
        let mut place = run.base.saturating_add(start)..0;
        for block in run.blocks() {
            let least = if record.codec == Codec::Stored { block.len } else { 1 };
            place.end = block.at.saturating_add(block.stored_len as u64);
            if !(least + seal_len..=block.len + seal_len).contains(&block.stored_len) || place.end > data.end {
                return Err(index.inconsistent());
            }
        }
        work(&run, place)
    }

    /// Makes sure that `stored` is the block, reading it again or healing it if need be. Says whether it was healed.
    #[inline(always)]
    fn secure(&self, block: &Block, stored: &mut [u8], was_read: bool) -> Result<bool> {
        if was_read && block.is_sound(stored) { Ok(false) } else { self.recover(block, stored) }
    }

    #[cold]
    fn recover(&self, block: &Block, stored: &mut [u8]) -> Result<bool> {
        let what = || format!("the block at byte {}", block.number * u64::from(self.record.block_size));
        self.volume().read_sound(&[block.at], stored, |stored| block.is_sound(stored), what)
    }

    fn decode(&self, block: &Block, stored: &mut [u8], into: &mut [u8]) -> Result<()> {
        let packed = match &self.archive.index.seal {
            Some(seal) if self.record.encrypted => seal
                .open(Part::Data, self.record.row_at(block.number), stored)
                .ok_or_else(|| self.volume().damaged("the cipher rejected a block"))?,
            _ => stored,
        };
        if packed.len() == into.len() {
            into.copy_from_slice(packed);
        } else if !self.record.codec.decode(packed, into) {
            return Err(self.volume().damaged("a block does not decode to its recorded size"));
        }
        Ok(())
    }

    /// Reads blocks until one fails, which is an error only if it is the first. Says too whether any was healed.
    #[inline]
    fn read_run(&self, run: &Run, place: Range<u64>, into: &mut [u8]) -> Result<(usize, bool)> {
        let stored_len = (place.end - place.start) as usize;
        let mut staged = (!self.is_verbatim()).then(|| Scratch::new(stored_len));
        let target = staged.as_deref_mut().unwrap_or_else(|| &mut into[..stored_len]);
        let was_read = self.volume().read(place.start, target).is_ok();
        let (mut done, mut healed) = (0, false);
        for block in run.blocks() {
            let plain = &mut into[done..][..block.len];
            let outcome = match &mut staged {
                None => self.secure(&block, plain, was_read),
                Some(staged) => {
                    let stored = &mut staged[(block.at - place.start) as usize..][..block.stored_len];
                    let healed = self.secure(&block, stored, was_read);
                    healed.and_then(|healed| self.decode(&block, stored, plain).map(|()| healed))
                }
            };
            match outcome {
                Ok(needed_parity) => (done, healed) = (done + block.len, healed | needed_parity),
                Err(error) if done == 0 => return Err(error),
                Err(_) => {
                    // The caller's buffer keeps no unchecked byte.
                    let touched = stored_len.clamp(done + block.len, into.len());
                    into[done..touched].fill(0);
                    break;
                }
            }
        }
        Ok((done, healed))
    }
}

impl Member for TreMember {
    fn size(&self) -> u64 {
        self.record.size
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        even_block(offset, self.record.block_size.into(), self.record.size)
    }

    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize> {
        let block_size = self.record.block_size as usize;
        let (left, room) = (self.record.size - start, into.len().min(RUN.max(block_size)));
        let first = if start == 0 { 0 } else { start / block_size as u64 };
        let mut count = if left <= room as u64 { (self.record.blocks() - first) as usize } else { room / block_size };
        let into = into[..left.min(room as u64) as usize].zeroed();
        loop {
            match self.with_run(first, count, |run, place| self.read_run(run, place, into)) {
                Ok((len, healed)) => {
                    self.healed |= healed;
                    return Ok(len);
                }
                // A later block's row may lie in a lost index page, which must not fail this block.
                Err(_) if count > 1 => count = 1,
                Err(error) => return Err(error.in_member(&self.archive.path_of(self.record))),
            }
        }
    }

    fn view(&mut self) -> Option<Bytes> {
        let volume = self.volume();
        let start = volume.layout.data.start.checked_add(self.record.offset).filter(|_| self.is_verbatim())?;
        let bytes = volume.source.view(start.checked_add(volume.base)?, self.record.size.try_into().ok()?)?;
        let sound = bytes.chunks(self.record.block_size as usize).zip(0..).all(|(stored, number)| {
            self.with_run(number, 1, |run, _| Ok(run.blocks().all(|block| block.is_sound(stored)))).unwrap_or(false)
        });
        sound.then_some(bytes)
    }

    fn is_secret(&self) -> bool {
        self.record.encrypted || self.volume().source.is_secret()
    }

    fn was_healed(&self) -> bool {
        self.healed
    }
}
