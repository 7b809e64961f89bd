//! Writing the data of a new archive on every core: read in turn, compress and encrypt at once, write in order.

use super::cipher::{Part, Seal};
use super::plan::Plan;
use super::record::Record;
use super::writer::Content;
use crate::error::Context;
use crate::formats::codec::Encoder;
use crate::source::Replacement;
use crate::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::io::{ErrorKind, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A thread takes on this many bytes or blocks at a time, which bounds the memory that it needs.
const BATCH_BYTES: usize = 512 << 10;
const BATCH_BLOCKS: usize = 512;
const MOST_THREADS: usize = 16;
/// Writes end at multiples of this, so that the page cache can hold the archive in large pieces, which read faster.
const WRITE: u64 = 2 << 20;

/// Blocks that follow each other in the archive.
#[derive(Default)]
struct Batch {
    ticket: u64,
    plain: Vec<u8>,
    /// Each block's file, and its number there.
    blocks: Vec<(Record, u64)>,
}

struct Reading {
    record: Record,
    path: Vec<u8>,
    content: Box<dyn Read + Send>,
    next_block: u64,
}

/// Hands out the files' blocks in order.
struct Feeder<'a, Files> {
    plan: &'a Plan,
    content: &'a dyn Content,
    files: Files,
    reading: Option<Reading>,
    tickets: u64,
}

impl<Files: Iterator<Item = Record>> Feeder<'_, Files> {
    fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        batch.plain.clear();
        batch.blocks.clear();
        while batch.plain.len() < BATCH_BYTES && batch.blocks.len() < BATCH_BLOCKS {
            let Some(file) = &mut self.reading else {
                let Some(record) = self.files.next() else { break };
                let path = self.plan.path(record);
                self.reading = Some(Reading { record, content: self.content.open(&path)?, path, next_block: 0 });
                continue;
            };
            let changed = || Error::damaged(&file.path, "its size changed while it was being packed");
            if file.next_block == file.record.blocks() {
                if file.content.read(&mut [0]).about(&file.path)? != 0 {
                    return Err(changed());
                }
                self.reading = None;
                continue;
            }
            let start = batch.plain.len();
            batch.plain.resize(start + file.record.block_len(file.next_block), 0);
            match file.content.read_exact(&mut batch.plain[start..]) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err(changed()),
                read => read.about(&file.path)?,
            }
            batch.blocks.push((file.record, file.next_block));
            file.next_block += 1;
        }
        (batch.ticket, self.tickets) = (self.tickets, self.tickets + 1);
        Ok(())
    }
}

/// What has been placed so far.
#[derive(Default)]
struct Placed {
    ticket: u64,
    /// What waits to be written, and its offset.
    pending: Vec<u8>,
    offset: u64,
    blocks: Vec<(u32, u32)>,
    failure: Option<Error>,
}

/// Where and how the blocks are written.
pub struct BlockWriter<'a> {
    pub out: &'a Replacement,
    pub data_start: u64,
    pub best: bool,
    pub seal: Option<&'a Seal>,
}

impl BlockWriter<'_> {
    /// Writes every block of `plan`, and gives each one's stored length and checksum.
    pub fn write(&self, plan: &Plan, content: &dyn Content) -> Result<Vec<(u32, u32)>> {
        let feeder = Mutex::new(Feeder { plan, content, files: plan.files(), reading: None, tickets: 0 });
        let (placed, turn) = (Mutex::new(Placed { offset: self.data_start, ..Placed::default() }), Condvar::new());
        let work = || {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.work(&feeder, content, &placed, &turn)));
            if let Err(error) = outcome.unwrap_or_else(|_| Err(Error::damaged(self.out.name(), "internal error"))) {
                placed.lock().failure.get_or_insert(error);
                turn.notify_all();
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let batches = plan.totals().1.div_ceil(BATCH_BYTES as u64);
        std::thread::scope(|scope| {
            for _ in (1..cores).take(batches.saturating_sub(1) as usize) {
                // Where no thread can be had, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        let placed = placed.into_inner();
        placed.failure.map_or_else(|| self.out.write_at(placed.offset, &placed.pending), Err).map(|()| placed.blocks)
    }

    fn work(
        &self,
        feeder: &Mutex<Feeder<impl Iterator<Item = Record>>>,
        content: &dyn Content,
        placed: &Mutex<Placed>,
        turn: &Condvar,
    ) -> Result<()> {
        let (mut encoder, mut batch, mut stored) = (Encoder::new(self.best), Batch::default(), Vec::new());
        loop {
            feeder.lock().fill(&mut batch)?;
            if batch.blocks.is_empty() {
                return Ok(());
            }
            let blocks = self.encode(&mut encoder, &batch, &mut stored)?;
            let mut placed = placed.lock();
            turn.wait_while(&mut placed, |placed| placed.ticket != batch.ticket && placed.failure.is_none());
            if placed.failure.is_some() {
                return Ok(());
            }
            placed.ticket += 1;
            placed.blocks.extend(blocks);
            placed.pending.extend_from_slice(&stored);
            let (offset, end) = (placed.offset, placed.offset + placed.pending.len() as u64);
            let ready = (end - end % WRITE).checked_sub(offset).filter(|&len| len > 0).map(|len| {
                let rest = placed.pending.split_off(len as usize);
                placed.offset += len;
                std::mem::replace(&mut placed.pending, rest)
            });
            drop(placed);
            turn.notify_all();
            ready.map_or(Ok(()), |ready| self.out.write_at(offset, &ready))?;
            content.advance(batch.plain.len() as u64);
        }
    }

    fn encode(&self, encoder: &mut Encoder, batch: &Batch, stored: &mut Vec<u8>) -> Result<Vec<(u32, u32)>> {
        stored.clear();
        let (mut rest, mut blocks) = (&batch.plain[..], Vec::with_capacity(batch.blocks.len()));
        for (record, block) in &batch.blocks {
            let (start, plain);
            (start, (plain, rest)) = (stored.len(), rest.split_at(record.block_len(*block)));
            stored.extend_from_slice(encoder.encode(record.codec, plain));
            if record.encrypted
                && !self.seal.is_some_and(|seal| seal.close(Part::Data, record.row_at(*block), stored, start))
            {
                return Err(Error::damaged(self.out.name(), "the cipher failed to encrypt a block"));
            }
            blocks.push(((stored.len() - start) as u32, crc32fast::hash(&stored[start..])));
        }
        Ok(blocks)
    }
}
