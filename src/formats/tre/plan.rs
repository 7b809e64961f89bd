//! The index of an archive that is about to be written. It is also the packer's list of what to read.

use super::header::Compression;
use super::memory;
use super::record::{Effect, FIXED, ROW, Record, Row, SLOT, Slot};
use crate::formats::codec::Codec;
use crate::name::{self, Case, MAX_PATH};
use crate::os::Times;
use crate::source::try_append;
use crate::{Error, Result};

/// Where the packer reads a file from. Files are read, and their data is stored, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// Which of the caller's inputs has the file.
    pub input: usize,
    /// Where that input stores it.
    pub position: u64,
}

/// A file, a directory or a patch's marker of a deletion.
#[derive(Clone, Copy, Debug)]
pub struct NewEntry {
    /// Whether it is a directory.
    pub is_dir: bool,
    /// A file's length.
    pub size: u64,
    /// Its times.
    pub times: Times,
    /// The "compressed" attribute.
    pub compressed: bool,
    /// Whether its content is encrypted.
    pub encrypted: bool,
    /// Whether it is a file with the executable bit.
    pub executable: bool,
    /// What it does to the layers below.
    pub effect: Effect,
    /// Where a file's content comes from.
    pub origin: Origin,
}

/// What a new archive holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The number of files.
    pub files: u64,
    /// The sum of their lengths.
    pub bytes: u64,
    /// The number of paths that a patch deletes. A directory counts once, with all that it holds.
    pub deletions: u64,
}

/// A block as it was written.
#[derive(Clone, Copy)]
pub(super) struct StoredBlock {
    pub len: u32,
    pub checksum: u32,
}

/// The entries of a new archive: about 110 bytes of memory each, and 12 for each block.
pub struct Plan {
    pub(super) index: Vec<u8>,
    pub(super) compression: Compression,
    /// The directories that the last entry lies in, from the root down.
    open_dirs: Vec<Record>,
    /// For each entry but the root, the hash of its path and the offset of its record.
    hashes: Vec<(u64, u32)>,
    /// For each file, its origin and the offset of its record.
    files: Vec<(Origin, u32)>,
    totals: Totals,
}

/// Large blocks shrink more and decode faster, but a seek costs a block. The larger a file, the likelier seeks are.
fn block_size(file_size: u64, codec: Codec, compression: Compression) -> u32 {
    let kib = match codec {
        Codec::Stored if file_size <= 1 << 20 => 32,
        Codec::Stored => 8,
        _ if compression == Compression::Best || file_size <= 4 << 20 => 256,
        _ if file_size <= 16 << 20 => 128,
        Codec::Lz4 => 64,
        Codec::Zstd => 24,
    };
    kib << 10
}

impl Plan {
    /// A plan with no entry, not even the root.
    pub fn new(compression: Compression) -> Self {
        Self {
            index: Vec::new(),
            compression,
            open_dirs: Vec::new(),
            hashes: Vec::new(),
            files: Vec::new(),
            totals: Totals::default(),
        }
    }

    /// Adds an entry. The root, whose path is empty, comes first; each directory is followed by all that it holds.
    pub fn add(&mut self, path: &[u8], entry: &NewEntry) -> Result<()> {
        if path.len() > MAX_PATH {
            return Err(Error::new(libc::ENAMETOOLONG, path, "a path in an archive has at most 4,095 bytes"));
        }
        let is_root = self.index.is_empty();
        let depth = name::components(path).count();
        let is_in_order = if is_root {
            path.is_empty() && entry.is_dir
        } else {
            name::is_clean(path) && depth <= self.open_dirs.len()
        };
        if !is_in_order {
            return Err(Error::invalid(path, "not a path in a directory that was added before it"));
        }
        self.close_dirs(depth);

        let (_, leaf) = name::split_last(path);
        let record = self.new_record(leaf, entry);
        let record_end = record.row_at(record.blocks());
        let room_for_slots = (self.hashes.len() as u64 + 2) * 2 * SLOT as u64;
        if record_end + room_for_slots > u32::MAX.into() {
            return Err(Error::new(libc::EFBIG, path, "the archive's index would pass its limit of 4 GiB"));
        }
        memory::grow(&mut self.index, (record_end - u64::from(record.at)) as usize)?;
        self.store(&record);
        self.index[record.name_at() as usize..record.after_name() as usize].copy_from_slice(leaf);

        if !is_root {
            try_append(&mut self.hashes, &[(name::folded_hash(path), record.at)])?;
        }
        if entry.effect != Effect::Adds {
            self.totals.deletions += 1;
        }
        if entry.is_dir {
            self.open_dirs.push(record);
        } else if entry.effect != Effect::Deletes {
            try_append(&mut self.files, &[(entry.origin, record.at)])?;
            self.totals.files += 1;
            self.totals.bytes += entry.size;
        }
        Ok(())
    }

    /// What has been added.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Pairs of paths that differ only in case.
    pub fn case_twins(&mut self) -> Vec<[Vec<u8>; 2]> {
        self.hashes.sort_unstable();
        let mut twins = Vec::new();
        for same_hash in self.hashes.chunk_by(|a, b| a.0 == b.0).filter(|entries| entries.len() > 1) {
            let records = same_hash.iter().map(|&(_, at)| self.record(at));
            let visible = records.filter(|record| record.effect != Effect::Deletes);
            let paths: Vec<_> = visible.map(|record| self.path(record)).collect();
            for pair in paths.windows(2).filter(|pair| Case::Folded.same(&pair[0], &pair[1])) {
                twins.push([pair[0].clone(), pair[1].clone()]);
            }
        }
        twins
    }

    fn new_record(&self, leaf: &[u8], entry: &NewEntry) -> Record {
        let codec = if entry.compressed && !entry.is_dir { self.compression.codec() } else { Codec::Stored };
        Record {
            at: self.index.len() as u32,
            parent: self.open_dirs.last().map_or(0, |dir| dir.at),
            name_len: leaf.len() as u16,
            is_dir: entry.is_dir,
            compressed: entry.compressed,
            encrypted: entry.encrypted,
            executable: entry.executable,
            codec,
            effect: entry.effect,
            block_size: if entry.is_dir { 0 } else { block_size(entry.size, codec, self.compression) },
            // `close_dirs` fills in where a directory ends, and `place_blocks` where a file's data starts.
            size: if entry.is_dir { u64::MAX } else { entry.size },
            offset: 0,
            times: entry.times,
        }
    }

    fn store(&mut self, record: &Record) {
        let at = record.at as usize;
        self.index[at..at + FIXED].copy_from_slice(&record.encode());
    }

    /// Ends all open directories but the outermost `depth`.
    fn close_dirs(&mut self, depth: usize) {
        for dir in self.open_dirs.split_off(depth) {
            self.store(&Record { size: self.index.len() as u64, ..dir });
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

    /// The file whose data is stored in the `nth` place, if there are that many.
    pub(super) fn file(&self, nth: usize) -> Option<(Origin, Record)> {
        let &(origin, at) = self.files.get(nth)?;
        Some((origin, self.record(at)))
    }

    /// Ends the records, orders the files and appends the hash table. Gives its offset and its number of slots.
    pub(super) fn finish(&mut self) -> Result<(u32, u32)> {
        self.close_dirs(0);
        self.files.sort_unstable();

        let slots_at = self.index.len().next_multiple_of(SLOT);
        let slot_count = self.hashes.len() * 3 / 2 + 1;
        let more = slots_at + slot_count * SLOT - self.index.len();
        // The index may be large, and this is its last growth, so it should not double.
        self.index.try_reserve_exact(more).map_err(|_| memory::exhausted())?;
        memory::grow(&mut self.index, more)?;

        for (hash, at) in std::mem::take(&mut self.hashes) {
            let slots = self.index[slots_at..].as_chunks_mut::<SLOT>().0;
            let is_free = |&number: &u32| Slot::parse(&slots[number as usize]).record == 0;
            let Some(free) = Slot::probes(hash, slot_count as u32).find(is_free) else {
                let path = self.path(self.record(at));
                return Err(Error::invalid(path, "thousands of names differ from it only in case"));
            };
            slots[free as usize] = Slot { mark: Slot::mark_of(hash), record: at }.encode();
        }
        Ok((slots_at as u32, slot_count as u32))
    }

    /// Records where the blocks of all files went, and gives their total length.
    pub(super) fn place_blocks(&mut self, blocks: &[StoredBlock], seal_len: usize) -> u64 {
        let mut blocks = blocks.iter();
        let mut data_len = 0;
        for (_, at) in std::mem::take(&mut self.files) {
            let mut record = self.record(at);
            let mut stored_len = 0;
            for (number, block) in (0..record.blocks()).zip(&mut blocks) {
                stored_len += u64::from(block.len);
                let row = Row { end: stored_len, checksum: block.checksum };
                let row_at = record.row_at(number) as usize;
                self.index[row_at..row_at + ROW].copy_from_slice(&row.encode());
            }
            let seals_len = if record.encrypted { record.blocks() * seal_len as u64 } else { 0 };
            let nothing_shrank = stored_len == record.size + seals_len;
            if nothing_shrank {
                record.codec = Codec::Stored;
            }
            record.offset = data_len;
            self.store(&record);
            data_len += stored_len;
        }
        data_len
    }
}
