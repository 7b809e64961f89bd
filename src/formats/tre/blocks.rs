//! Writing the data of a new archive on every core.
//!
//! Threads take turns to read a batch, compress and encrypt their batches side by side, and append them in order.

use super::cipher::{Part, Seal};
use super::encoder::Encoder;
use super::feeder::{BATCH_BYTES, Batch, Feeder};
use super::header::Compression;
use super::identity::Identity;
use super::plan::{Plan, StoredBlock};
use super::writer::Content;
use crate::source::{Replacement, try_append};
use crate::{Error, Result, threads};
use parking_lot::{Condvar, Mutex};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};

/// Writes end at multiples of this, so that the page cache can hold the archive in large pieces, which read faster.
const WRITE_ALIGNMENT: u64 = 2 << 20;

/// Bytes that are yet to be written at `offset`.
#[derive(Default)]
struct Pending {
    offset: u64,
    bytes: Vec<u8>,
}

impl Pending {
    /// Takes all up to the last multiple of the alignment, if the bytes reach one.
    fn take_aligned(&mut self) -> Result<Option<Self>> {
        let end = self.offset + self.bytes.len() as u64;
        let aligned_end = end - end % WRITE_ALIGNMENT;
        if aligned_end <= self.offset {
            return Ok(None);
        }
        let aligned_len = (aligned_end - self.offset) as usize;
        let mut rest = Self { offset: aligned_end, bytes: Vec::new() };
        try_append(&mut rest.bytes, &self.bytes[aligned_len..])?;
        self.bytes.truncate(aligned_len);
        Ok(Some(std::mem::replace(self, rest)))
    }
}

/// What has been appended so far.
#[derive(Default)]
struct Appended {
    batches: u64,
    blocks: Vec<StoredBlock>,
    pending: Pending,
    failure: Option<Error>,
}

/// What the threads share.
struct Job<'a> {
    out: &'a Replacement,
    content: &'a dyn Content,
    compression: Compression,
    seal: Option<&'a Seal>,
    feeder: Mutex<Feeder<'a>>,
    appended: Mutex<Appended>,
    /// Is notified when a batch has been appended, or a thread has failed.
    next_turn: Condvar,
    /// The one thread that reports progress, and the bytes that it has yet to report.
    caller: ThreadId,
    unreported: AtomicU64,
}

/// Writes every block of `plan` from `data_start` on. Gives the blocks in order, and the identity of the files.
pub fn write_blocks(
    plan: &Plan,
    content: &dyn Content,
    seal: Option<&Seal>,
    out: &Replacement,
    data_start: u64,
) -> Result<(Vec<StoredBlock>, Identity)> {
    let pending = Pending { offset: data_start, bytes: Vec::new() };
    let job = Job {
        out,
        content,
        compression: plan.compression,
        seal,
        feeder: Mutex::new(Feeder::new(plan, content)),
        appended: Mutex::new(Appended { pending, ..Appended::default() }),
        next_turn: Condvar::new(),
        caller: thread::current().id(),
        unreported: AtomicU64::new(0),
    };
    let batches = plan.totals().bytes.div_ceil(BATCH_BYTES as u64);
    let thread_count = batches.min(threads::all_cores() as u64) as usize;
    threads::run(thread_count, &|| job.run());
    job.report_progress();

    let appended = job.appended.into_inner();
    if let Some(failure) = appended.failure {
        return Err(failure);
    }
    out.write_at(appended.pending.offset, &appended.pending.bytes)?;
    Ok((appended.blocks, job.feeder.into_inner().identity))
}

impl Job<'_> {
    /// Does one thread's share. A failure or a panic stops the others, which would else wait for its batch forever.
    fn run(&self) {
        let error = match catch_unwind(AssertUnwindSafe(|| self.process_batches())) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error,
            Err(_) => Error::damaged(self.out.name(), "internal error"),
        };
        self.appended.lock().failure.get_or_insert(error);
        self.next_turn.notify_all();
    }

    fn process_batches(&self) -> Result<()> {
        let mut encoder = Encoder::new(self.compression == Compression::Best)?;
        let mut batch = Batch::default();
        let mut stored = Vec::new();
        loop {
            self.feeder.lock().fill(&mut batch)?;
            if batch.blocks.is_empty() {
                return Ok(());
            }
            let blocks = self.encode(&mut encoder, &batch, &mut stored)?;
            if let Some(ready) = self.append_in_turn(batch.number, &blocks, &stored)? {
                self.out.write_at(ready.offset, &ready.bytes)?;
            }
            let plain_len: usize = batch.blocks.iter().map(|block| block.file.block_len(block.number)).sum();
            self.unreported.fetch_add(plain_len as u64, Relaxed);
            if thread::current().id() == self.caller {
                self.report_progress();
            }
        }
    }

    /// Replaces the content of `stored` with the batch's blocks as the archive stores them.
    fn encode(&self, encoder: &mut Encoder, batch: &Batch, stored: &mut Vec<u8>) -> Result<Vec<StoredBlock>> {
        stored.clear();
        let mut blocks = Vec::with_capacity(batch.blocks.len());
        for block in &batch.blocks {
            let bytes = &batch.bytes[block.bytes.clone()];
            let packed = if block.is_packed { bytes } else { encoder.encode(block.file.codec, bytes)? };
            let start = stored.len();
            try_append(stored, packed)?;
            if block.file.encrypted {
                let seal = self.seal.ok_or_else(|| Error::invalid(self.out.name(), "there is no cipher"))?;
                seal.encrypt(Part::Data, block.file.row_at(block.number), stored, start)?;
            }
            let finished = &stored[start..];
            blocks.push(StoredBlock { len: finished.len() as u32, checksum: crc32fast::hash(finished) });
        }
        Ok(blocks)
    }

    /// Waits for all earlier batches, and appends this one. Gives bytes for the caller to write without the lock.
    fn append_in_turn(&self, number: u64, blocks: &[StoredBlock], stored: &[u8]) -> Result<Option<Pending>> {
        let mut appended = self.appended.lock();
        self.next_turn.wait_while(&mut appended, |appended| appended.batches != number && appended.failure.is_none());
        if let Some(failure) = &appended.failure {
            return Err(failure.clone());
        }
        try_append(&mut appended.blocks, blocks)?;
        try_append(&mut appended.pending.bytes, stored)?;
        appended.batches += 1;
        self.next_turn.notify_all();
        appended.pending.take_aligned()
    }

    fn report_progress(&self) {
        let bytes = self.unreported.swap(0, Relaxed);
        if bytes > 0 {
            self.content.advance(bytes);
        }
    }
}
