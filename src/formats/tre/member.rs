//! Reading a file's blocks: check, then decrypt, then decode.

use super::cipher::Part;
use super::reader::Tre;
use super::record::Record;
use super::run::{Block, Run};
use super::volume::Volume;
use crate::formats::codec::Codec;
use crate::formats::scratch::Scratch;
use crate::formats::{Member, even_block};
use crate::os::Output;
use crate::source::Bytes;
use crate::{Result, threads};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// One system call fetches blocks up to about this many decoded bytes, which then are still in the CPU's cache.
const RUN: usize = 256 << 10;
/// Starting a thread pays off if it gets this many bytes to decode or decrypt.
const DECODED_PER_THREAD: usize = 512 << 10;
/// Or this many that need only be copied and checked.
const COPIED_PER_THREAD: usize = 4 << 20;

pub struct TreMember {
    archive: Arc<Tre>,
    record: Record,
    healed: AtomicBool,
}

impl TreMember {
    pub fn new(archive: Arc<Tre>, record: Record) -> Self {
        Self { archive, record, healed: AtomicBool::new(false) }
    }

    fn volume(&self) -> &Volume {
        self.archive.volume()
    }

    fn block_size(&self) -> usize {
        self.record.block_size as usize
    }

    /// The decoded length of the longest run.
    fn run_len(&self) -> usize {
        (RUN / self.block_size()).max(1) * self.block_size()
    }

    fn is_verbatim(&self) -> bool {
        self.record.codec == Codec::Stored && !self.record.encrypted
    }

    /// Fills `into` with whole blocks from the block `first` on. A failure leaves no unchecked byte there.
    fn read_run(&self, first: u64, into: &mut Output) -> Result<()> {
        let outcome = self.fetch_and_decode(first, into);
        if outcome.is_err() {
            into.zeroed();
        }
        outcome
    }

    fn fetch_and_decode(&self, first: u64, into: &mut Output) -> Result<()> {
        let count = into.len().div_ceil(self.block_size());
        let run = Run::new(&self.archive.index, &self.record, first, count)?;
        // Blocks that did not shrink are stored as they are, whatever the file's codec.
        if run.stored_len == into.len() && !self.record.encrypted {
            return self.fetch(&run, into);
        }
        let mut stored = Scratch::try_new(run.stored_len)?;
        self.fetch(&run, Output::new(&mut stored))?;
        for (block, plain) in run.blocks().zip(into.chunks_mut(self.block_size())) {
            self.decode(&block, &mut stored[block.stored.clone()], plain)?;
        }
        Ok(())
    }

    /// Fills `into` with the run's stored bytes, and checks them.
    fn fetch(&self, run: &Run, into: &mut Output) -> Result<()> {
        match self.volume().read_into(run.offset, into) {
            Ok(stored) if run.is_sound(stored) => Ok(()),
            _ => self.recover(run, into.zeroed()),
        }
    }

    /// Reads each block again, and rebuilds from parity those that are damaged.
    #[cold]
    fn recover(&self, run: &Run, into: &mut [u8]) -> Result<()> {
        for block in run.blocks() {
            let offset = run.offset + block.stored.start as u64;
            let stored = &mut into[block.stored.clone()];
            let is_sound = |stored: &[u8]| block.is_sound(stored);
            if self.volume().read_sound(&[offset], stored, &is_sound, &|| run.describe(&block))? {
                self.healed.store(true, Relaxed);
            }
        }
        Ok(())
    }

    /// Decrypts a block in place if it is encrypted, and gives it as it was compressed.
    fn decrypt<'a>(&self, block: &Block, stored: &'a mut [u8]) -> Result<&'a [u8]> {
        match &self.archive.index.seal {
            Some(seal) if self.record.encrypted => {
                let decrypted = seal.decrypt(Part::Data, self.record.row_at(block.number), stored);
                decrypted.ok_or_else(|| self.volume().damaged("the cipher rejected a block"))
            }
            _ => Ok(stored),
        }
    }

    /// Appends a block to `into`: checked and decrypted, but still compressed.
    #[cfg(feature = "pack")]
    pub fn append_packed(&self, number: u64, into: &mut Vec<u8>) -> Result<()> {
        let run = Run::new(&self.archive.index, &self.record, number, 1)?;
        let mut stored = Scratch::try_new(run.stored_len)?;
        self.fetch(&run, Output::new(&mut stored))?;
        for block in run.blocks() {
            crate::source::try_append(into, self.decrypt(&block, &mut stored)?)?;
        }
        Ok(())
    }

    fn decode(&self, block: &Block, stored: &mut [u8], into: &mut Output) -> Result<()> {
        let packed = self.decrypt(block, stored)?;
        if packed.len() == into.len() {
            into.copy_from(packed);
        } else if self.record.codec.decode_into(packed, into)?.is_none() {
            return Err(self.volume().damaged("a block does not decode to its recorded size"));
        }
        Ok(())
    }

    /// How many threads a read of `len` bytes should use.
    fn threads_for(&self, len: usize) -> usize {
        let worth_starting = if self.is_verbatim() { len / COPIED_PER_THREAD } else { len / DECODED_PER_THREAD };
        worth_starting.min(threads::read_threads())
    }

    /// Shares out the runs that fill `into`. Gives the number of bytes before the first run that failed.
    fn read_on_threads(&self, thread_count: usize, first: u64, into: &mut Output) -> usize {
        let run_len = self.run_len();
        let sound_len = AtomicUsize::new(into.len());
        let queue = Mutex::new(into.chunks_mut(run_len).enumerate());
        threads::run(thread_count, &|| {
            loop {
                let Some((number, plain)) = queue.lock().next() else { return };
                let offset = number * run_len;
                if offset >= sound_len.load(Relaxed) {
                    return;
                }
                if self.read_run(first + (offset / self.block_size()) as u64, plain).is_err() {
                    sound_len.fetch_min(offset, Relaxed);
                }
            }
        });
        sound_len.into_inner()
    }

    /// Reads as many of the blocks that fill `into` as is convenient, and at least one. Gives their length.
    fn read_some(&self, first: u64, into: &mut Output) -> Result<usize> {
        if into.len() > self.block_size() {
            let thread_count = self.threads_for(into.len());
            if thread_count > 1 {
                let len = self.read_on_threads(thread_count, first, into);
                if len > 0 {
                    return Ok(len);
                }
            } else {
                let len = into.len().min(self.run_len());
                if self.read_run(first, &mut into[..len]).is_ok() {
                    return Ok(len);
                }
            }
        }
        // After a failure too the first block is read alone, because damage to a later one must not fail it.
        let len = into.len().min(self.block_size());
        self.read_run(first, &mut into[..len])?;
        Ok(len)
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
        let rest_of_file = self.record.size - start;
        let room = into.len();
        let len = if rest_of_file <= room as u64 { rest_of_file as usize } else { room - room % self.block_size() };
        let first = start / u64::from(self.record.block_size);
        self.read_some(first, &mut into[..len]).map_err(|error| {
            let path = self.archive.path_of(self.record);
            error.or_of(self.volume().source.name()).in_member(&path)
        })
    }

    fn view(&mut self) -> Option<Bytes> {
        if !self.is_verbatim() {
            return None;
        }
        let volume = self.volume();
        let start = (volume.base + volume.layout.data.start).checked_add(self.record.offset)?;
        let bytes = volume.source.view(start, self.record.size.try_into().ok()?)?;
        for (stored, number) in bytes.chunks(self.block_size()).zip(0..) {
            let run = Run::new(&self.archive.index, &self.record, number, 1).ok()?;
            if !run.is_sound(stored) {
                return None;
            }
        }
        Some(bytes)
    }

    fn is_secret(&self) -> bool {
        self.record.encrypted || self.volume().source.is_secret()
    }

    fn was_healed(&self) -> bool {
        self.healed.load(Relaxed)
    }
}
