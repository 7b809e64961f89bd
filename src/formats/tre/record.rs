//! What the index holds: a record for each entry, a row for each block, and hash slots.

use crate::formats::Entry;
use crate::formats::codec::Codec;
use crate::formats::fields::Fields;
use crate::os::{Kind, Times};

/// The length of a record before its name.
pub const FIXED: usize = 48;
pub const ROW: usize = 12;
pub const SLOT: usize = 8;
/// Block sizes are multiples of this.
pub const BLOCK_UNIT: u32 = 4096;
/// No lookup looks at more slots than this; the packer makes sure that none has to.
pub const MAX_PROBES: u32 = 4096;

const DIRECTORY: u8 = 1;
const COMPRESSED: u8 = 2;
const ENCRYPTED: u8 = 4;

/// One file or directory. Its name follows it, then a file's rows or a directory's records.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// Its own offset in the index.
    pub at: u32,
    pub parent: u32,
    pub name_len: u16,
    pub is_dir: bool,
    pub compressed: bool,
    pub encrypted: bool,
    pub codec: Codec,
    pub block_size: u32,
    /// A file's length; for a directory, the index offset at which its contents end.
    pub size: u64,
    /// Where a file's blocks start in the data.
    pub offset: u64,
    pub times: Times,
}

impl Record {
    /// `None` if the fields contradict each other.
    #[inline(always)]
    pub fn parse(at: u32, bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes.get(..FIXED)?);
        let (parent, name_len, flags, units) = (fields.u32()?, fields.u16()?, fields.u8()?, fields.u8()?);
        let record = Self {
            at,
            parent,
            name_len,
            is_dir: flags & DIRECTORY != 0,
            compressed: flags & COMPRESSED != 0,
            encrypted: flags & ENCRYPTED != 0,
            codec: *[Codec::Stored, Codec::Zstd, Codec::Lz4].get(usize::from(flags >> 4))?,
            block_size: u32::from(units) * BLOCK_UNIT,
            size: fields.u64()?,
            offset: fields.u64()?,
            times: Times { changed: fields.i64()?, accessed: fields.i64()?, modified: fields.i64()? },
        };
        let shaped = if record.is_dir { record.size >= record.after_name() } else { units > 0 };
        (shaped && (parent < at || (at == 0 && record.is_dir))).then_some(record)
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> [u8; FIXED] {
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        let flags = flag(self.is_dir, DIRECTORY) | flag(self.compressed, COMPRESSED) | flag(self.encrypted, ENCRYPTED);
        let times = [self.times.changed, self.times.accessed, self.times.modified];
        let mut bytes = [0; FIXED];
        bytes[..4].copy_from_slice(&self.parent.to_le_bytes());
        bytes[4..6].copy_from_slice(&self.name_len.to_le_bytes());
        bytes[6..8].copy_from_slice(&[flags | (self.codec as u8) << 4, (self.block_size / BLOCK_UNIT) as u8]);
        bytes[8..24].copy_from_slice([self.size, self.offset].map(u64::to_le_bytes).as_flattened());
        bytes[24..].copy_from_slice(times.map(i64::to_le_bytes).as_flattened());
        bytes
    }

    pub fn name_at(&self) -> u64 {
        u64::from(self.at) + FIXED as u64
    }

    /// Where a file's rows or a directory's records start.
    pub fn after_name(&self) -> u64 {
        self.name_at() + u64::from(self.name_len)
    }

    #[inline]
    pub fn blocks(&self) -> u64 {
        match self.size {
            _ if self.is_dir => 0,
            size if size <= self.block_size.into() => size.min(1),
            size => size.div_ceil(self.block_size.into()),
        }
    }

    /// Where a block's row lies. That offset is also the block's number for the cipher.
    pub fn row_at(&self, block: u64) -> u64 {
        self.after_name() + block * ROW as u64
    }

    /// Where its next sibling starts.
    pub fn end(&self) -> u64 {
        if self.is_dir { self.size } else { self.row_at(self.blocks()) }
    }

    /// A block's length once decoded.
    pub fn block_len(&self, block: u64) -> usize {
        (self.size - block * u64::from(self.block_size)).min(self.block_size.into()) as usize
    }

    #[inline]
    pub fn entry(&self) -> Entry {
        let (kind, size) = if self.is_dir { (Kind::Directory, 0) } else { (Kind::File, self.size) };
        Entry { kind, size, compressed: self.compressed, encrypted: self.encrypted, id: self.at.into() }
    }
}

/// Just those two of the record that `bytes` start with, if they reach that far.
#[inline(always)]
pub fn parent_and_name(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut fields = Fields(bytes);
    let (parent, name_len) = (fields.u32()?, fields.u16()?);
    Some((parent, bytes.get(FIXED..FIXED + usize::from(name_len))?))
}

/// One block of a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// Where it ends, counted from the start of the file's first block.
    pub end: u64,
    /// Of the bytes as stored.
    pub checksum: u32,
}

impl Row {
    #[inline]
    pub fn parse(&[end @ .., a, b, c, d]: &[u8; ROW]) -> Self {
        Self { end: u64::from_le_bytes(end), checksum: u32::from_le_bytes([a, b, c, d]) }
    }
}

/// A slot's mark, and its record's offset: 0 if the slot is free.
#[inline]
pub fn parse_slot(bytes: &[u8; SLOT]) -> (u32, u32) {
    let slot = u64::from_le_bytes(*bytes);
    (slot as u32, (slot >> 32) as u32)
}

/// The slot at which the search for a hash starts, and the mark that its slot carries.
#[inline]
pub fn home_and_mark(hash: u64, slot_count: u32) -> (u32, u32) {
    ((((hash & 0xffff_ffff) * u64::from(slot_count)) >> 32) as u32, (hash >> 32) as u32)
}
