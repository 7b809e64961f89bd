//! A run: blocks of one file that follow each other, and that one system call fetches.

use super::index::Index;
use super::record::{ROW, Record, Row};
use crate::Result;
use crate::formats::checksum_holds;
use crate::formats::codec::Codec;
use std::borrow::Cow;
use std::ops::Range;

pub struct Run<'a> {
    record: &'a Record,
    /// The number of its first block in the file.
    first: u64,
    rows: Cow<'a, [u8]>,
    /// Where it starts, counted from the file's first block as the rows count.
    start_in_file: u64,
    /// Where it starts, counted from the start of the archive.
    pub offset: u64,
    pub stored_len: usize,
}

/// One block of a run.
pub struct Block {
    /// Its number in the file.
    pub number: u64,
    /// Where it lies among the run's stored bytes.
    pub stored: Range<usize>,
    checksum: u32,
}

impl Block {
    /// Whether `stored` are the bytes that were written for this block.
    pub fn is_sound(&self, stored: &[u8]) -> bool {
        checksum_holds(crc32fast::hash(stored), self.checksum)
    }
}

impl<'a> Run<'a> {
    /// Reads the rows of `count` blocks from `first`, and checks that they describe blocks inside the archive.
    #[inline]
    pub fn new(index: &'a Index, record: &'a Record, first: u64, count: usize) -> Result<Self> {
        let start_in_file = match first {
            0 => 0,
            _ => Row::parse(&index.array(record.row_at(first - 1))?).end,
        };
        let rows = index.bytes(record.row_at(first), count * ROW)?;
        let seal_len = if record.encrypted { index.volume.superblock.seal_len() as u64 } else { 0 };

        let mut end_in_file = start_in_file;
        for (row, number) in rows.as_chunks().0.iter().map(Row::parse).zip(first..) {
            let longest = record.block_len(number) as u64;
            let shortest = if record.codec == Codec::Stored { longest } else { 1 };
            let packed_len = row.end.saturating_sub(end_in_file).saturating_sub(seal_len);
            if packed_len < shortest || packed_len > longest {
                return Err(index.inconsistent());
            }
            end_in_file = row.end;
        }

        let data = &index.volume.layout.data;
        let file_offset = data.start.saturating_add(record.offset);
        if file_offset.saturating_add(end_in_file) > data.end {
            return Err(index.inconsistent());
        }
        let stored_len = (end_in_file - start_in_file) as usize;
        Ok(Self { record, first, rows, start_in_file, offset: file_offset + start_in_file, stored_len })
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let mut start = 0;
        let rows = self.rows.as_chunks().0.iter().map(Row::parse);
        rows.zip(self.first..).map(move |(row, number)| {
            let end = (row.end - self.start_in_file) as usize;
            let stored = start..end;
            start = end;
            Block { number, stored, checksum: row.checksum }
        })
    }

    /// Whether `stored` are the bytes that were written for all its blocks.
    #[inline]
    pub fn is_sound(&self, stored: &[u8]) -> bool {
        self.blocks().all(|block| block.is_sound(&stored[block.stored.clone()]))
    }

    /// What a message calls one of its blocks.
    pub fn describe(&self, block: &Block) -> String {
        format!("the block at byte {}", block.number * u64::from(self.record.block_size))
    }
}
