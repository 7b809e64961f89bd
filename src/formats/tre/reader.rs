//! Finding and listing the entries of an archive.

use super::cipher::{self, Cipher, Ciphers, Part, Seal};
use super::header::{Header, Metadata, Version};
use super::index::Index;
use super::layout::HEADER_FRAME;
use super::member::TreMember;
use super::record::{FIXED, MAX_PROBES, ROW, Record, Row, SLOT, home_and_mark, parent_and_name, parse_slot};
use super::volume::Volume;
use crate::formats::Prefetch;
use crate::formats::{Archive, Entry, Member, Visit};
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
    /// Reads the header, with whichever registered cipher fits it.
    pub fn open(volume: Volume, ciphers: &Ciphers) -> Result<Self> {
        let mut frame = volume.frame(HEADER_FRAME)?;
        frame.truncate(frame.len() - 4);
        let (seal, plain) = match volume.cipher_id() {
            Some(id) => unlock(&volume, ciphers, id, &frame).map(|(seal, plain)| (Some(seal), plain))?,
            None => (None, frame),
        };
        if let Some(required) = Header::required_version(&plain).filter(|&required| required > Version::current()) {
            let cause = format!("requires ppfile {required} or newer, and this is {}", Version::current());
            return Err(Error::new(libc::ENOTSUP, volume.source.name(), cause));
        }
        let header = Header::parse(&plain).ok_or_else(|| volume.damaged("the header is inconsistent"))?;
        Ok(Self { index: Index::new(volume, seal), header })
    }

    /// What the packer said about the game.
    pub fn metadata(&self) -> &Metadata {
        &self.header.metadata
    }

    /// The registered cipher that opened it, with its id.
    pub fn cipher(&self) -> Option<(u32, Arc<dyn Cipher>)> {
        self.index.volume.cipher_id().zip(self.index.seal.as_ref().map(|seal| seal.cipher.clone()))
    }

    #[inline(always)]
    fn record(&self, at: u64) -> Result<Record> {
        Record::parse(at as u32, &self.index.bytes(at, FIXED)?).ok_or_else(|| self.index.inconsistent())
    }

    /// A record that a caller's [`Entry`] stands for, checked to lie whole among the records.
    #[inline(always)]
    fn whole_record(&self, at: u64) -> Result<Record> {
        let record = self.record(at)?;
        if record.end() <= self.header.slots_at.into() { Ok(record) } else { Err(self.index.inconsistent()) }
    }

    #[inline]
    fn name(&self, record: &Record) -> Result<Cow<'_, [u8]>> {
        self.index.bytes(record.name_at(), record.name_len.into())
    }

    /// A record's path, for a message; as much of it as can be read.
    pub(super) fn path_of(&self, mut record: Record) -> Vec<u8> {
        let mut path = Vec::new();
        while record.at != 0 && path.len() < name::MAX_PATH {
            let (Ok(name), Ok(parent)) = (self.name(&record), self.record(record.parent.into())) else { break };
            (path, record) = (name::join(&name, &path).into_owned(), parent);
        }
        path
    }

    #[inline(never)]
    fn folded_match(&self, at: u32, path: &[u8]) -> Result<Option<Entry>> {
        let record = self.record(at.into())?;
        Ok(Case::Folded.same(&self.path_of(record), path).then(|| record.entry()))
    }

    /// Whether `path` is exactly that of the record at `at`, compared from the leaf up.
    #[inline]
    fn is_at(&self, mut at: u32, mut path: &[u8]) -> Result<bool> {
        loop {
            let gathered;
            let (parent, name) = match parent_and_name(self.index.at_hand(at.into())) {
                Some(found) => found,
                None => {
                    let record = self.record(at.into())?;
                    gathered = self.name(&record)?;
                    (record.parent, &*gathered)
                }
            };
            match path.strip_suffix(name) {
                Some([]) => return Ok(parent == 0),
                Some([above @ .., b'/']) if parent != 0 => (at, path) = (parent, above),
                _ => return Ok(false),
            }
        }
    }
}

fn unlock(volume: &Volume, ciphers: &Ciphers, id: u32, frame: &[u8]) -> Result<(Seal, Vec<u8>)> {
    let (ciphers, file) = (ciphers.with_id(id), volume.source.name());
    if ciphers.is_empty() {
        return Err(cipher::missing(file, id));
    }
    let unlocked = ciphers
        .into_iter()
        .filter(|cipher| cipher.tag_len() == usize::from(volume.superblock.tag_len))
        .find_map(|cipher| {
            let seal = Seal { cipher, salt: volume.superblock.id };
            let plain = seal.open(Part::Header, 0, &mut frame.to_vec())?.to_vec();
            Some((seal, plain))
        });
    unlocked.ok_or_else(|| match id {
        cipher::BUILTIN => Error::new(libc::EACCES, file, "wrong key: none of the keys that were set opens it"),
        _ => Error::new(libc::EACCES, file, format!("wrong key: cipher {id} failed to decrypt the header")),
    })
}

impl Archive for Tre {
    fn format(&self) -> &'static str {
        "tre"
    }

    fn source(&self) -> &dyn Source {
        &*self.index.volume.source
    }

    fn look_up(&self, &Query { path, hash, case }: &Query) -> Result<Option<Entry>> {
        if path.is_empty() {
            return Ok(Some(self.record(0)?.entry()));
        }
        let Header { slots_at, slot_count, .. } = self.header;
        let (home, mark) = home_and_mark(hash, slot_count);
        let mut folded = None;
        for probe in 0..slot_count.min(MAX_PROBES) {
            let slot = if probe < slot_count - home { home + probe } else { probe - (slot_count - home) };
            let bytes = self.index.bytes(u64::from(slots_at) + u64::from(slot) * SLOT as u64, SLOT)?;
            let Some((slot_mark, at @ 1..)) = bytes.first_chunk().map(parse_slot) else { break };
            if slot_mark != mark {
                continue;
            }
            if self.is_at(at, path)? {
                return Ok(Some(self.record(at.into())?.entry()));
            }
            if case == Case::Folded && folded.is_none() {
                folded = self.folded_match(at, path)?;
            }
        }
        Ok(folded)
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        let (home, mark) = home_and_mark(hash, self.header.slot_count);
        let slots = self.index.at_hand(u64::from(self.header.slots_at) + u64::from(home) * SLOT as u64);
        let wanted = if step == Prefetch::Record {
            let mut near = slots.as_chunks().0.iter().take(8).map(parse_slot);
            near.find(|slot| slot.0 == mark).map_or(&[][..], |slot| self.index.at_hand(slot.1.into()))
        } else {
            slots
        };
        wanted.first().inspect(|byte| prefetch(*byte));
        wanted.get(if step == Prefetch::Record { 80 } else { 24 }).inspect(|byte| prefetch(*byte));
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        let dir = self.whole_record(dir.id)?;
        let mut at = dir.after_name();
        while dir.is_dir && at < dir.end() {
            let child = self.record(at)?;
            let name = self.name(&child)?;
            if child.parent != dir.at || child.end() > dir.end() || !name::is_component(&name) {
                return Err(self.index.inconsistent());
            }
            visit(&name, &child.entry())?;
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

    fn stored_size(&self, file: &Entry) -> Result<u64> {
        let record = self.whole_record(file.id)?;
        let Some(last) = record.blocks().checked_sub(1) else { return Ok(0) };
        Ok(self.index.bytes(record.row_at(last), ROW)?.first_chunk().map_or(0, |row| Row::parse(row).end))
    }

    fn properties(&self) -> Vec<(String, String)> {
        self.metadata().properties()
    }

    fn is_current(&self) -> bool {
        self.index.volume.is_current()
    }
}
