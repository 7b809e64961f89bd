//! Finding and listing the entries of an archive.

use super::cipher::{self, Cipher, Ciphers, Part, Seal};
use super::header::{Compression, Header, Metadata, Version};
use super::index::Index;
use super::layout::HEADER_FRAME;
use super::member::TreMember;
use super::record::{Effect, FIXED, Record, Row, SLOT, Slot, parent_and_name};
use super::volume::Volume;
use crate::formats::codec::Codec;
use crate::formats::{Archive, Entry, Member, Patch, Prefetch, Visit};
use crate::name::{self, Case, Query};
use crate::os::{Times, prefetch};
use crate::source::Source;
use crate::{Error, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// An open `.tre` archive.
pub struct Tre {
    pub(super) index: Index,
    header: Header,
}

impl Tre {
    /// Reads the header, with whichever of `ciphers` fits it.
    pub fn open(volume: Volume, ciphers: &Ciphers) -> Result<Self> {
        let stored = volume.frame_content(HEADER_FRAME)?;
        let (seal, plain) = match volume.cipher_id() {
            Some(id) => {
                let (seal, plain) = decrypt_header(&volume, ciphers, id, &stored)?;
                (Some(seal), plain)
            }
            None => (None, stored),
        };
        if let Some(required) = Header::required_version(&plain)
            && required > Version::current()
        {
            let cause = format!("requires ppfile {required} or newer, and this is {}", Version::current());
            return Err(Error::new(libc::ENOTSUP, volume.source.name(), cause));
        }
        let header =
            Header::parse(&plain, volume.is_patch()).ok_or_else(|| volume.damaged("the header is inconsistent"))?;
        Ok(Self { index: Index::new(volume, seal)?, header })
    }

    /// The outer structure.
    pub fn volume(&self) -> &Volume {
        &self.index.volume
    }

    /// What the packer said about the game.
    pub fn metadata(&self) -> &Metadata {
        &self.header.metadata
    }

    /// The registered cipher that opened it, with its id.
    pub fn cipher(&self) -> Option<(u32, Arc<dyn Cipher>)> {
        let id = self.volume().cipher_id()?;
        Some((id, self.index.seal.as_ref()?.cipher.clone()))
    }

    /// How it was compressed. Where the header does not say, the files' codecs do.
    pub fn compression(&self) -> Compression {
        if let Some(compression) = self.header.compression {
            return compression;
        }
        let mut readable = self.records().map_while(Result::ok);
        if readable.any(|record| record.codec == Codec::Lz4) { Compression::Fast } else { Compression::Default }
    }

    /// The paths that a patch deletes from the layers below it, whether or not it has something to put there.
    pub fn deletions(&self) -> Result<Vec<Vec<u8>>> {
        let mut paths = Vec::new();
        if self.header.deletions == 0 {
            return Ok(paths);
        }
        for record in self.records() {
            let record = record?;
            if record.effect != Effect::Adds {
                paths.push(self.path_of(record));
            }
        }
        Ok(paths)
    }

    /// The file `entry`, if its blocks are what packing it as `planned` with `compression` would give.
    #[cfg(feature = "pack")]
    pub(super) fn reusable_blocks(
        self: Arc<Self>,
        entry: &Entry,
        planned: &Record,
        compression: Compression,
    ) -> Result<Option<TreMember>> {
        let record = self.whole_record(entry.id)?;
        let is_packed_alike = self.header.compression == Some(compression)
            && record.compressed == planned.compressed
            && (record.codec == planned.codec || record.codec == Codec::Stored)
            && record.block_size == planned.block_size
            && record.size == planned.size;
        Ok(is_packed_alike.then(|| TreMember::new(self, record)))
    }

    #[inline]
    fn record(&self, at: u64) -> Result<Record> {
        let bytes = self.index.bytes(at, FIXED)?;
        Record::parse(at as u32, &bytes).ok_or_else(|| self.index.inconsistent())
    }

    /// The record at `at`, checked to end before the hash table starts.
    #[inline]
    fn whole_record(&self, at: u64) -> Result<Record> {
        let record = self.record(at)?;
        if record.end() > self.header.slots_at.into() {
            return Err(self.index.inconsistent());
        }
        Ok(record)
    }

    /// Every record in the order of the index, up to the first that cannot be read.
    fn records(&self) -> impl Iterator<Item = Result<Record>> {
        std::iter::successors(Some(self.whole_record(0)), |previous| {
            let previous = previous.as_ref().ok()?;
            let next = if previous.is_dir { previous.after_name() } else { previous.end() };
            let is_last = next + FIXED as u64 > self.header.slots_at.into();
            if is_last { None } else { Some(self.whole_record(next)) }
        })
    }

    fn name(&self, record: &Record) -> Result<Cow<'_, [u8]>> {
        self.index.bytes(record.name_at(), record.name_len.into())
    }

    /// As much of a record's path as can be read.
    pub(super) fn path_of(&self, mut record: Record) -> Vec<u8> {
        let mut path = Vec::new();
        while record.at != 0 && path.len() < name::MAX_PATH {
            let Ok(name) = self.name(&record) else { break };
            path = name::join(&name, &path).into_owned();
            let Ok(parent) = self.record(record.parent.into()) else { break };
            record = parent;
        }
        path
    }

    /// Whether `path` is exactly that of the record at `at`. The names are compared from the last to the first.
    fn has_path(&self, mut at: u32, mut path: &[u8]) -> Result<bool> {
        loop {
            let copied_name;
            let (parent, name) = match parent_and_name(self.index.cached_from(at.into())) {
                Some(cached) => cached,
                None => {
                    let record = self.record(at.into())?;
                    copied_name = self.name(&record)?;
                    (record.parent, &*copied_name)
                }
            };
            match path.strip_suffix(name) {
                Some([]) => return Ok(parent == 0),
                Some([above @ .., b'/']) if parent != 0 => {
                    at = parent;
                    path = above;
                }
                _ => return Ok(false),
            }
        }
    }

    fn slot_at(&self, number: u32) -> u64 {
        u64::from(self.header.slots_at) + u64::from(number) * SLOT as u64
    }

    /// The entry at a path below the root, among the records whose effect `is_wanted`. An exact match wins.
    fn search(&self, query: &Query, is_wanted: impl Fn(Effect) -> bool) -> Result<Option<Entry>> {
        let mark = Slot::mark_of(query.hash);
        let mut folded_match = None;
        for number in Slot::probes(query.hash, self.header.slot_count) {
            let slot = Slot::parse(&self.index.array(self.slot_at(number))?);
            if slot.record == 0 {
                break;
            }
            if slot.mark != mark {
                continue;
            }
            let record = self.record(slot.record.into())?;
            if !is_wanted(record.effect) {
                continue;
            }
            if self.has_path(record.at, query.path)? {
                return Ok(Some(record.entry()));
            }
            if query.case == Case::Folded
                && folded_match.is_none()
                && Case::Folded.same(&self.path_of(record), query.path)
            {
                folded_match = Some(record.entry());
            }
        }
        Ok(folded_match)
    }
}

/// Tries each cipher with this `id` on the header. Gives the first that fits, and the plain header.
fn decrypt_header(volume: &Volume, ciphers: &Ciphers, id: u32, sealed: &[u8]) -> Result<(Seal, Vec<u8>)> {
    let file = volume.source.name();
    let candidates = ciphers.with_id(id);
    if candidates.is_empty() {
        return Err(cipher::missing(file, id));
    }
    for cipher in candidates {
        if cipher.tag_len() != usize::from(volume.superblock.tag_len) {
            continue;
        }
        let seal = Seal { cipher, salt: volume.superblock.id };
        if let Some(plain) = seal.decrypt(Part::Header, 0, &mut sealed.to_vec()) {
            return Ok((seal, plain.to_vec()));
        }
    }
    Err(match id {
        cipher::BUILTIN => Error::new(libc::EACCES, file, "wrong key: none of the keys that were set opens it"),
        _ => Error::new(libc::EACCES, file, format!("wrong key: cipher {id} failed to decrypt the header")),
    })
}

/// Starts to fetch the first `len` of `bytes` into the CPU's cache.
fn prefetch_start(bytes: &[u8], len: usize) {
    // Steps of half a cache line reach every line, wherever the first one starts.
    for byte in bytes.iter().take(len + 1).step_by(32) {
        prefetch(byte);
    }
}

impl Archive for Tre {
    fn format(&self) -> &'static str {
        "tre"
    }

    fn source(&self) -> &dyn Source {
        &*self.volume().source
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        if query.path.is_empty() {
            return Ok(Some(self.record(0)?.entry()));
        }
        self.search(query, |effect| effect != Effect::Deletes)
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        let home = Slot::home_of(hash, self.header.slot_count);
        let slots = self.index.cached_from(self.slot_at(home));
        match step {
            Prefetch::Slot => prefetch_start(slots, 4 * SLOT),
            Prefetch::Record => {
                let mut nearest = slots.as_chunks().0.iter().take(8).map(Slot::parse);
                if let Some(slot) = nearest.find(|slot| slot.mark == Slot::mark_of(hash)) {
                    // This covers a name of usual length and the first row.
                    prefetch_start(self.index.cached_from(slot.record.into()), FIXED + 48);
                }
            }
        }
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        let dir = self.whole_record(dir.id)?;
        if !dir.is_dir {
            return Ok(());
        }
        let mut at = dir.after_name();
        while at < dir.end() {
            let child = self.record(at)?;
            let name = self.name(&child)?;
            if child.parent != dir.at || child.end() > dir.end() || !name::is_component(&name) {
                return Err(self.index.inconsistent());
            }
            if child.effect != Effect::Deletes {
                visit(&name, &child.entry())?;
            }
            at = child.end();
        }
        Ok(())
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let record = self.whole_record(file.id)?;
        if record.is_dir || (record.encrypted && self.index.seal.is_none()) {
            return Err(self.index.inconsistent());
        }
        if let Some(feature) = record.codec.missing_feature() {
            return Err(Error::not_built(self.source().name(), feature).in_member(&self.path_of(record)));
        }
        Ok(Box::new(TreMember::new(self, record)))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.record(entry.id).map(|record| self.path_of(record)).unwrap_or_default()
    }

    fn times(&self, entry: &Entry) -> Result<Times> {
        Ok(self.record(entry.id)?.times)
    }

    fn permissions(&self, entry: &Entry) -> Result<Option<u32>> {
        Ok(self.record(entry.id)?.executable.then_some(0o755))
    }

    fn patch(&self) -> Option<&Patch> {
        self.header.patch.as_ref()
    }

    fn deletes(&self, query: &Query) -> Result<bool> {
        if self.header.deletions == 0 {
            return Ok(false);
        }
        let mut query = *query;
        while !query.path.is_empty() {
            if self.search(&query, |effect| effect != Effect::Adds)?.is_some() {
                return Ok(true);
            }
            let (parent, _) = name::split_last(query.path);
            query = Query::new(parent, query.case);
        }
        Ok(false)
    }

    fn identity(&self) -> Option<[u8; 16]> {
        Some(self.header.identity.unwrap_or(self.volume().superblock.id))
    }

    fn stored_size(&self, file: &Entry) -> Result<u64> {
        let record = self.whole_record(file.id)?;
        let Some(last) = record.blocks().checked_sub(1) else { return Ok(0) };
        Ok(Row::parse(&self.index.array(record.row_at(last))?).end)
    }

    fn properties(&self) -> Vec<(String, String)> {
        self.metadata().properties()
    }

    fn is_current(&self) -> bool {
        self.volume().is_current()
    }
}
