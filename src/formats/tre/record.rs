//! What the index holds: a record for each entry, a row for each block, and the slots of the hash table.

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
const EXECUTABLE: u8 = 8;
const CODEC_SHIFT: u8 = 4;
const EFFECT_SHIFT: u8 = 6;

/// What an entry does to the same path in the layers below its archive. The numbers are those in the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A file hides a file, and a directory is merged with a directory. Only a patch has any other effect.
    Adds = 0,
    /// It is deleted with all that it holds, and the entry takes its place.
    Replaces = 1,
    /// It is deleted with all that it holds. The entry is only a marker, which no lookup or listing shows.
    Deletes = 2,
}

/// One file or directory. Its name follows it, then a file's rows or a directory's records.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// Its own offset in the index. The root's is 0.
    pub at: u32,
    pub parent: u32,
    pub name_len: u16,
    pub is_dir: bool,
    pub compressed: bool,
    pub encrypted: bool,
    pub executable: bool,
    pub codec: Codec,
    pub effect: Effect,
    pub block_size: u32,
    /// A file's length; for a directory, the index offset at which its contents end.
    pub size: u64,
    /// Where a file's blocks start in the data.
    pub offset: u64,
    pub times: Times,
}

impl Record {
    /// The record that `bytes` start with. `None` if they are too few, or its fields contradict each other.
    #[inline]
    pub fn parse(at: u32, bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes.get(..FIXED)?);
        let parent = fields.u32()?;
        let name_len = fields.u16()?;
        let flags = fields.u8()?;
        let codec = match (flags >> CODEC_SHIFT) & 3 {
            0 => Codec::Stored,
            1 => Codec::Zstd,
            2 => Codec::Lz4,
            _ => return None,
        };
        let effect = match flags >> EFFECT_SHIFT {
            0 => Effect::Adds,
            1 => Effect::Replaces,
            2 => Effect::Deletes,
            _ => return None,
        };
        let record = Self {
            at,
            parent,
            name_len,
            is_dir: flags & DIRECTORY != 0,
            compressed: flags & COMPRESSED != 0,
            encrypted: flags & ENCRYPTED != 0,
            executable: flags & EXECUTABLE != 0,
            codec,
            effect,
            block_size: u32::from(fields.u8()?) * BLOCK_UNIT,
            size: fields.u64()?,
            offset: fields.u64()?,
            times: Times { changed: fields.i64()?, accessed: fields.i64()?, modified: fields.i64()? },
        };
        let has_valid_sizes = if record.is_dir { record.size >= record.after_name() } else { record.block_size > 0 };
        let has_valid_place = if at == 0 { record.is_dir } else { parent < at };
        (has_valid_sizes && has_valid_place).then_some(record)
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> [u8; FIXED] {
        let flags = (u8::from(self.is_dir) * DIRECTORY)
            | (u8::from(self.compressed) * COMPRESSED)
            | (u8::from(self.encrypted) * ENCRYPTED)
            | (u8::from(self.executable) * EXECUTABLE)
            | ((self.codec as u8) << CODEC_SHIFT)
            | ((self.effect as u8) << EFFECT_SHIFT);
        let mut bytes = [0; FIXED];
        bytes[0..4].copy_from_slice(&self.parent.to_le_bytes());
        bytes[4..6].copy_from_slice(&self.name_len.to_le_bytes());
        bytes[6] = flags;
        bytes[7] = (self.block_size / BLOCK_UNIT) as u8;
        bytes[8..16].copy_from_slice(&self.size.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.offset.to_le_bytes());
        bytes[24..32].copy_from_slice(&self.times.changed.to_le_bytes());
        bytes[32..40].copy_from_slice(&self.times.accessed.to_le_bytes());
        bytes[40..48].copy_from_slice(&self.times.modified.to_le_bytes());
        bytes
    }

    pub fn name_at(&self) -> u64 {
        u64::from(self.at) + FIXED as u64
    }

    /// Where a file's rows or a directory's records start.
    pub fn after_name(&self) -> u64 {
        self.name_at() + u64::from(self.name_len)
    }

    pub fn blocks(&self) -> u64 {
        if self.is_dir { 0 } else { self.size.div_ceil(self.block_size.into()) }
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
        let block_size = u64::from(self.block_size);
        let rest_of_file = self.size - block * block_size;
        rest_of_file.min(block_size) as usize
    }

    pub fn entry(&self) -> Entry {
        Entry {
            kind: if self.is_dir { Kind::Directory } else { Kind::File },
            size: if self.is_dir { 0 } else { self.size },
            compressed: self.compressed,
            encrypted: self.encrypted,
            id: self.at.into(),
        }
    }
}

/// The parent and the name of the record that `bytes` start with, if they reach to the end of the name.
pub fn parent_and_name(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut fields = Fields(bytes);
    let parent = fields.u32()?;
    let name_len = usize::from(fields.u16()?);
    Some((parent, bytes.get(FIXED..FIXED + name_len)?))
}

/// One block of a file.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Where it ends, counted from the start of the file's first block.
    pub end: u64,
    /// The CRC-32 of the bytes as stored.
    pub checksum: u32,
}

impl Row {
    pub fn parse(bytes: &[u8; ROW]) -> Self {
        let [end @ .., a, b, c, d] = *bytes;
        Self { end: u64::from_le_bytes(end), checksum: u32::from_le_bytes([a, b, c, d]) }
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> [u8; ROW] {
        let mut bytes = [0; ROW];
        bytes[..8].copy_from_slice(&self.end.to_le_bytes());
        bytes[8..].copy_from_slice(&self.checksum.to_le_bytes());
        bytes
    }
}

/// One place in the hash table.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The high half of the path's hash.
    pub mark: u32,
    /// The record's offset, or 0 if the slot is free.
    pub record: u32,
}

impl Slot {
    pub fn parse(bytes: &[u8; SLOT]) -> Self {
        let both = u64::from_le_bytes(*bytes);
        Self { mark: both as u32, record: (both >> 32) as u32 }
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> [u8; SLOT] {
        (u64::from(self.record) << 32 | u64::from(self.mark)).to_le_bytes()
    }

    /// The mark that the slot of a path with this hash carries.
    pub fn mark_of(hash: u64) -> u32 {
        (hash >> 32) as u32
    }

    /// The number of the slot at which the search for this hash starts.
    pub fn home_of(hash: u64, slot_count: u32) -> u32 {
        let low_half = hash & 0xffff_ffff;
        ((low_half * u64::from(slot_count)) >> 32) as u32
    }

    /// The numbers of the slots in which a path with this hash may lie, in the order in which they are tried.
    pub fn probes(hash: u64, slot_count: u32) -> impl Iterator<Item = u32> {
        let home = Self::home_of(hash, slot_count);
        let until_end = slot_count - home;
        (0..slot_count.min(MAX_PROBES)).map(move |step| if step < until_end { home + step } else { step - until_end })
    }
}
