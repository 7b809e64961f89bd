//! The superblock, and where it puts every other part of an archive.

use crate::formats::checksum_holds;
use crate::formats::fields::Fields;
use std::ops::Range;

/// What every archive starts with.
pub const MAGIC: &[u8; 8] = b"\x89TRE\r\n\x1a\n";
/// The format version of every archive but a patch.
pub const ORDINARY_VERSION: u16 = 1;
/// The format version of a patch. A reader that knows nothing of deletions must refuse it.
pub const PATCH_VERSION: u16 = 2;
pub const SUPERBLOCK: usize = 64;
/// The index is checked, encrypted and cached in pages of this many bytes.
pub const PAGE: usize = 4096;
/// Parity protects the archive in sectors of this many bytes.
pub const SECTOR: usize = 4096;
/// The length of a CRC-32.
pub const CHECKSUM: usize = 4;
pub const MAX_HEADER: usize = 1 << 20;
pub const MAX_TAG: usize = 256;
/// The frame number of the header. Index pages count from 0.
pub const HEADER_FRAME: u32 = u32::MAX;
const MAX_DATA: u64 = 1 << 56;
/// A parity group protects at most this many sectors.
const MAX_GROUP: u64 = 256;

/// All that can be read without a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Superblock {
    pub version: u16,
    pub tag_len: u16,
    /// 0 if nothing is encrypted.
    pub cipher: u32,
    /// Random in an encrypted archive, else a hash of header and index.
    pub id: [u8; 16],
    pub header_len: u32,
    pub index_len: u32,
    pub data_len: u64,
    pub parity_percent: u8,
}

impl Superblock {
    /// `None` unless the magic and the checksum hold.
    pub fn parse(bytes: &[u8; SUPERBLOCK]) -> Option<Self> {
        let mut fields = Fields(bytes.strip_prefix(MAGIC)?);
        let superblock = Self {
            version: fields.u16()?,
            tag_len: fields.u16()?,
            cipher: fields.u32()?,
            id: fields.array()?,
            header_len: fields.u32()?,
            index_len: fields.u32()?,
            data_len: fields.u64()?,
            parity_percent: fields.u8()?,
        };
        let _reserved = fields.bytes(11)?;
        let checksum = fields.u32()?;
        checksum_holds(crc32fast::hash(&bytes[..SUPERBLOCK - CHECKSUM]), checksum).then_some(superblock)
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = [
            MAGIC.as_slice(),
            &self.version.to_le_bytes(),
            &self.tag_len.to_le_bytes(),
            &self.cipher.to_le_bytes(),
            &self.id,
            &self.header_len.to_le_bytes(),
            &self.index_len.to_le_bytes(),
            &self.data_len.to_le_bytes(),
            &[self.parity_percent],
            &[0; 11],
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Whether its numbers are within the format's limits, so that no offset derived from them overflows.
    pub fn is_plausible(&self) -> bool {
        self.header_len as usize <= MAX_HEADER
            && usize::from(self.tag_len) <= MAX_TAG
            && self.data_len <= MAX_DATA
            && self.parity_percent <= 100
    }

    /// What encryption adds to a frame or block: a checksum of the plain bytes, and the cipher's tag.
    pub fn seal_len(&self) -> usize {
        if self.cipher == 0 { 0 } else { CHECKSUM + usize::from(self.tag_len) }
    }

    pub fn pages(&self) -> u32 {
        self.index_len.div_ceil(PAGE as u32)
    }

    /// Where a frame lies in a copy of header and index. Its last four bytes are its checksum.
    pub fn frame(&self, number: u32) -> Range<u64> {
        let overhead = (self.seal_len() + CHECKSUM) as u64;
        let header_end = u64::from(self.header_len) + overhead;
        if number == HEADER_FRAME {
            return 0..header_end;
        }
        let start = header_end + u64::from(number) * (PAGE as u64 + overhead);
        let rest_of_index = u64::from(self.index_len).saturating_sub(u64::from(number) * PAGE as u64);
        start..start + rest_of_index.min(PAGE as u64) + overhead
    }

    /// The checksum of a frame, which also ties it to this archive and to its place.
    pub fn frame_checksum(&self, number: u32, bytes: &[u8]) -> u32 {
        let [a, b, c, d, ..] = self.id;
        seeded_checksum(u32::from_le_bytes([a, b, c, d]) ^ number, bytes)
    }

    pub fn layout(&self) -> Layout {
        let last_frame = self.pages().checked_sub(1).unwrap_or(HEADER_FRAME);
        let copy_len = self.frame(last_frame).end;
        let data_start = SUPERBLOCK as u64 + copy_len;
        // With a sector between the copies, no loss of 4 KiB reaches both.
        let second_copy = data_start + self.data_len.max(SECTOR as u64);
        let body_end = second_copy + copy_len;
        let parity = match self.parity_percent {
            0 => None,
            percent => Some(Geometry::new(body_end, percent)),
        };
        Layout {
            copies: [SUPERBLOCK as u64, second_copy],
            data: data_start..data_start + self.data_len,
            body_end,
            size: parity.map_or(body_end, |parity| parity.end()) + SUPERBLOCK as u64,
            parity,
        }
    }
}

/// CRC-32, continued from `seed`.
pub fn seeded_checksum(seed: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(seed);
    hasher.update(bytes);
    hasher.finalize()
}

/// Offsets from the archive's first byte.
#[derive(Clone, Debug)]
#[cfg_attr(not(all(feature = "pack", feature = "parity")), allow(dead_code))]
pub struct Layout {
    /// The two copies of header and index.
    pub copies: [u64; 2],
    pub data: Range<u64>,
    /// The end of the second copy.
    pub body_end: u64,
    pub parity: Option<Geometry>,
    pub size: u64,
}

/// How sectors form Reed-Solomon groups. Neighbours fall into different groups, which spreads a burst over all.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The sectors that are protected.
    pub sectors: u64,
    pub groups: u64,
    /// Protected sectors per group; a group that falls one short counts a sector of zeros.
    pub originals: u64,
    /// Parity sectors per group.
    pub spares: u64,
}

impl Geometry {
    fn new(body_end: u64, percent: u8) -> Self {
        let sectors = body_end.div_ceil(SECTOR as u64);
        let groups = sectors.div_ceil(MAX_GROUP);
        let originals = sectors.div_ceil(groups);
        // There are two more than the share, because a burst need not start or end at a sector's edge.
        let spares = (originals * u64::from(percent)).div_ceil(100) + 2;
        Self { sectors, groups, originals, spares }
    }

    /// The length of one copy of the sectors' checksums.
    pub fn table_len(&self) -> u64 {
        let entries = self.groups * (self.originals + self.spares);
        (entries * CHECKSUM as u64).next_multiple_of(SECTOR as u64)
    }

    /// Where the parity sectors start.
    pub fn first_spare(&self) -> u64 {
        self.sectors * SECTOR as u64 + 2 * self.table_len()
    }

    /// The four copies of the checksums: two before the parity sectors and two after.
    pub fn tables(&self) -> [u64; 4] {
        let before = self.sectors * SECTOR as u64;
        let after = self.first_spare() + self.groups * self.spares * SECTOR as u64;
        [before, before + self.table_len(), after, after + self.table_len()]
    }

    fn end(&self) -> u64 {
        self.tables()[3] + self.table_len()
    }
}
