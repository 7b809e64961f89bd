//! Reading the files of a new archive in order, and cutting them into batches of blocks.

use super::identity::Identity;
use super::member::TreMember;
use super::memory;
use super::plan::Plan;
use super::record::Record;
use super::writer::{Content, FileContent};
use crate::error::Context;
use crate::{Error, Result};
use std::io::{ErrorKind, Read};
use std::ops::Range;

/// A batch ends once it has this many bytes or blocks, which bounds the memory that a thread needs.
pub const BATCH_BYTES: usize = 512 << 10;
const BATCH_BLOCKS: usize = 512;

/// Blocks that follow each other in the archive.
#[derive(Default)]
pub struct Batch {
    /// How many batches come before it.
    pub number: u64,
    /// The bytes of all its blocks.
    pub bytes: Vec<u8>,
    pub blocks: Vec<NewBlock>,
}

/// One block of a batch.
pub struct NewBlock {
    pub file: Record,
    /// Its number in the file.
    pub number: u64,
    /// Where it lies among the batch's bytes.
    pub bytes: Range<usize>,
    /// Whether those bytes come from another archive as they were compressed there.
    pub is_packed: bool,
}

struct OpenFile {
    record: Record,
    path: Vec<u8>,
    content: Box<dyn Read + Send>,
    /// The same file in a `.tre` whose compressed blocks can be copied.
    reusable: Option<TreMember>,
    next_block: u64,
    checksum: crc32fast::Hasher,
}

impl OpenFile {
    fn read_block(&mut self, batch: &mut Batch) -> Result<()> {
        let start = batch.bytes.len();
        memory::grow(&mut batch.bytes, self.record.block_len(self.next_block))?;
        match self.content.read_exact(&mut batch.bytes[start..]) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err(self.size_changed()),
            outcome => outcome.about(&self.path)?,
        }
        self.checksum.update(&batch.bytes[start..]);
        // The plain bytes were needed all the same, for the identity and to prove that the block decodes.
        if let Some(member) = &self.reusable {
            batch.bytes.truncate(start);
            member.append_packed(self.next_block, &mut batch.bytes)?;
        }
        batch.blocks.push(NewBlock {
            file: self.record,
            number: self.next_block,
            bytes: start..batch.bytes.len(),
            is_packed: self.reusable.is_some(),
        });
        self.next_block += 1;
        Ok(())
    }

    fn close(mut self, identity: &mut Identity) -> Result<()> {
        let surplus = self.content.read(&mut [0]).about(&self.path)?;
        if surplus != 0 {
            return Err(self.size_changed());
        }
        identity.add_file(&self.path, self.record.size, self.checksum.finalize());
        Ok(())
    }

    fn size_changed(&self) -> Error {
        Error::damaged(&self.path, "its size changed while it was being packed")
    }
}

pub struct Feeder<'a> {
    plan: &'a Plan,
    content: &'a dyn Content,
    current: Option<OpenFile>,
    files_opened: usize,
    batches_filled: u64,
    /// The identity of the files that have been read to their end.
    pub identity: Identity,
}

impl<'a> Feeder<'a> {
    pub fn new(plan: &'a Plan, content: &'a dyn Content) -> Self {
        Self { plan, content, current: None, files_opened: 0, batches_filled: 0, identity: Identity::default() }
    }

    /// Replaces the content of `batch` with the next blocks. After the last, it stays empty.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<()> {
        batch.bytes.clear();
        batch.blocks.clear();
        while batch.bytes.len() < BATCH_BYTES && batch.blocks.len() < BATCH_BLOCKS {
            if self.current.is_none() {
                self.current = self.open_next()?;
            }
            let Some(mut file) = self.current.take() else { break };
            if file.next_block < file.record.blocks() {
                file.read_block(batch)?;
                self.current = Some(file);
            } else {
                file.close(&mut self.identity)?;
            }
        }
        batch.number = self.batches_filled;
        self.batches_filled += 1;
        Ok(())
    }

    fn open_next(&mut self) -> Result<Option<OpenFile>> {
        let Some((origin, record)) = self.plan.file(self.files_opened) else { return Ok(None) };
        self.files_opened += 1;
        let path = self.plan.path(record);
        let FileContent { reader, member } = self.content.open(origin, &path)?;
        let reusable = match member {
            Some((archive, entry)) => archive.reusable_blocks(&entry, &record, self.plan.compression)?,
            None => None,
        };
        Ok(Some(OpenFile {
            record,
            path,
            content: reader,
            reusable,
            next_block: 0,
            checksum: crc32fast::Hasher::new(),
        }))
    }
}
