//! The index of an archive that is about to be written. It is also the packer's list of what to read.

use super::record::{FIXED, MAX_PROBES, ROW, Record, Row, SLOT, home_and_mark};
use crate::formats::Entry;
use crate::formats::codec::Codec;
use crate::name::{self, MAX_PATH};
use crate::os::{Kind, Times};
use crate::{Error, Result};

/// The entries of a new archive: about 80 bytes of memory each, and 12 for each block.
pub struct Plan {
    pub(super) index: Vec<u8>,
    codec: Codec,
    best: bool,
    /// The directories that the last entry lies in, from the root down.
    open: Vec<Record>,
    /// The hash of each entry's path, and its record's offset.
    hashes: Vec<(u64, u32)>,
    files: u64,
    bytes: u64,
}

/// Large blocks shrink more and decode faster, but a seek costs a block; and the larger a file, the likelier seeks are.
fn block_size(size: u64, codec: Codec, best: bool) -> u32 {
    let kib = match codec {
        Codec::Stored if size <= 1 << 20 => 32,
        Codec::Stored => 8,
        _ if best || size <= 4 << 20 => 256,
        _ if size <= 16 << 20 => 128,
        Codec::Lz4 => 64,
        Codec::Zstd => 24,
    };
    kib << 10
}

impl Plan {
    /// A plan that holds only `root`.
    pub fn new(compression: super::Compression, root: &Entry, times: Times) -> Self {
        let (codec, best) = (compression.codec(), compression == super::Compression::Best);
        let mut plan =
            Self { index: Vec::new(), codec, best, open: Vec::new(), hashes: Vec::new(), files: 0, bytes: 0 };
        plan.push(plan.record_for(b"", root, times), b"");
        plan
    }

    /// Adds a file or a directory. A directory comes before what it holds, and all of that before its siblings.
    pub fn add(&mut self, path: &[u8], entry: &Entry, times: Times) -> Result<()> {
        let depth = name::components(path).count();
        if path.len() > MAX_PATH {
            return Err(Error::new(libc::ENAMETOOLONG, path, "a path in an archive has at most 4,095 bytes"));
        }
        if !name::is_clean(path) || depth > self.open.len() {
            return Err(Error::invalid(path, "not a path in a directory that was added before it"));
        }
        self.close_to(depth);
        let leaf = name::split_last(path).1;
        let record = self.record_for(leaf, entry, times);
        let slots = (self.hashes.len() as u64 + 2) * 2 * SLOT as u64;
        if record.row_at(record.blocks()) + slots > u32::MAX.into() {
            return Err(Error::new(libc::EFBIG, path, "the archive's index would pass its limit of 4 GiB"));
        }
        self.hashes.push((name::folded_hash(path), record.at));
        self.push(record, leaf);
        Ok(())
    }

    /// The number of files, and of their bytes.
    pub fn totals(&self) -> (u64, u64) {
        (self.files, self.bytes)
    }

    /// Pairs of paths that differ only in case.
    pub fn case_twins(&self) -> Vec<[Vec<u8>; 2]> {
        let mut sorted: Vec<u64> = self.hashes.iter().map(|&(hash, at)| hash << 32 | u64::from(at)).collect();
        sorted.sort_unstable();
        let alike = sorted.windows(2).filter(|pair| (pair[0] ^ pair[1]) >> 32 == 0);
        let paths = alike.map(|pair| [pair[0], pair[1]].map(|entry| self.path(self.record(entry as u32))));
        paths.filter(|[first, second]| name::Case::Folded.same(first, second)).collect()
    }

    fn record_for(&self, leaf: &[u8], entry: &Entry, times: Times) -> Record {
        let is_dir = entry.kind == Kind::Directory;
        let codec = if entry.compressed && !is_dir { self.codec } else { Codec::Stored };
        Record {
            at: self.index.len() as u32,
            parent: self.open.last().map_or(0, |dir| dir.at),
            name_len: leaf.len() as u16,
            is_dir,
            compressed: entry.compressed,
            encrypted: entry.encrypted,
            codec,
            block_size: if is_dir { 0 } else { block_size(entry.size, codec, self.best) },
            size: if is_dir { u64::MAX } else { entry.size },
            offset: 0,
            times,
        }
    }

    fn push(&mut self, record: Record, leaf: &[u8]) {
        self.index.extend(record.encode());
        self.index.extend(leaf);
        self.index.resize(record.row_at(record.blocks()) as usize, 0);
        if record.is_dir {
            self.open.push(record);
        } else {
            (self.files, self.bytes) = (self.files + 1, self.bytes + record.size);
        }
    }

    fn put(&mut self, record: &Record) {
        self.index[record.at as usize..][..FIXED].copy_from_slice(&record.encode());
    }

    fn close_to(&mut self, depth: usize) {
        for dir in self.open.split_off(depth) {
            self.put(&Record { size: self.index.len() as u64, ..dir });
        }
    }

    fn record(&self, at: u32) -> Record {
        Record::parse(at, &self.index[at as usize..]).expect("the plan's own records are well formed")
    }

    pub(super) fn path(&self, mut record: Record) -> Vec<u8> {
        let mut names = Vec::new();
        while record.at != 0 {
            names.push(&self.index[record.name_at() as usize..record.after_name() as usize]);
            record = self.record(record.parent);
        }
        names.reverse();
        names.join(&b'/')
    }

    /// The files, in the order of their data.
    pub(super) fn files(&self) -> impl Iterator<Item = Record> + Send {
        self.hashes.iter().map(|&(_, at)| self.record(at)).filter(|record| !record.is_dir)
    }

    /// Ends the records and appends the hash table. Gives its offset and its number of slots.
    pub(super) fn add_slots(&mut self) -> Result<(u32, u32)> {
        self.close_to(0);
        let (slots_at, count) = (self.index.len().next_multiple_of(SLOT), self.hashes.len() * 3 / 2 + 1);
        self.index.reserve_exact(slots_at + count * SLOT - self.index.len());
        self.index.resize(slots_at + count * SLOT, 0);
        for &(hash, at) in &self.hashes {
            let (home, mark) = home_and_mark(hash, count as u32);
            let slots = self.index[slots_at..].as_chunks_mut::<SLOT>().0;
            let mut probes = (home as usize..count).chain(0..home as usize).take(MAX_PROBES as usize);
            let Some(free) = probes.find(|&slot| slots[slot] == [0; SLOT]) else {
                return Err(Error::invalid(
                    self.path(self.record(at)),
                    "thousands of names differ from it only in case",
                ));
            };
            slots[free].copy_from_slice([mark, at].map(u32::to_le_bytes).as_flattened());
        }
        Ok((slots_at as u32, count as u32))
    }

    /// Records where the blocks went, given each one's stored length and checksum. Gives the length of all.
    pub(super) fn place_blocks(&mut self, blocks: &[(u32, u32)], seal_len: usize) -> u64 {
        let (mut blocks, mut offset) = (blocks.iter(), 0);
        for number in 0..self.hashes.len() {
            let mut record = self.record(self.hashes[number].1);
            if record.is_dir {
                continue;
            }
            let mut row = Row::default();
            for (block, &(len, checksum)) in (0..record.blocks()).zip(&mut blocks) {
                row = Row { end: row.end + u64::from(len), checksum };
                let bytes = &mut self.index[record.row_at(block) as usize..][..ROW];
                bytes[..8].copy_from_slice(&row.end.to_le_bytes());
                bytes[8..].copy_from_slice(&row.checksum.to_le_bytes());
            }
            let seals = if record.encrypted { record.blocks() * seal_len as u64 } else { 0 };
            if row.end == record.size + seals {
                record.codec = Codec::Stored;
            }
            self.put(&Record { offset, ..record });
            offset += row.end;
        }
        offset
    }
}
