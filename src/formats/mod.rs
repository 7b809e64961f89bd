//! Archive formats behind one trait. A new format is one module and one line in the table of `recognition.rs`.

#[cfg(feature = "blorb")]
pub mod blorb;
#[cfg_attr(not(feature = "full"), allow(dead_code))]
mod catalog;
pub mod codec;
pub mod custom;
#[cfg(any(feature = "zip", feature = "sevenz"))]
#[cfg_attr(not(feature = "full"), allow(dead_code))]
mod decompressor;
pub mod encoding;
mod fields;
#[cfg(feature = "games")]
mod games;
#[cfg(any(feature = "zip", feature = "sevenz"))]
#[cfg_attr(not(feature = "full"), allow(dead_code))]
mod identities;
#[cfg(feature = "iso")]
mod iso;
#[cfg(any(feature = "sevenz", feature = "tar", feature = "zip-methods"))]
mod large_stack;
mod options;
pub mod passwords;
mod patch;
#[cfg_attr(not(feature = "full"), allow(dead_code))]
mod prefault;
mod reader;
mod recognition;
pub(crate) mod scratch;
#[cfg(feature = "script")]
pub mod script;
#[cfg(any(feature = "zip", feature = "sevenz"))]
#[cfg_attr(not(feature = "full"), allow(dead_code, unused_imports))]
mod seekable;
#[cfg(feature = "sevenz")]
mod sevenz;
#[cfg(any(feature = "sevenz", feature = "tar"))]
mod source_reader;
#[cfg_attr(not(feature = "full"), allow(dead_code))]
mod stored;
#[cfg(feature = "tads")]
pub mod tads;
#[cfg(feature = "tar")]
mod tar;
pub mod tre;
mod verbatim;
#[cfg(feature = "zip")]
mod zip;

pub use options::ReadOptions;
pub use patch::Patch;
pub(crate) use reader::seek_target;
pub use reader::{Origin, Reader};
pub use recognition::{Recognised, find_tre, is_usual_suffix, is_usual_suffix_of, open, recognise};
pub use verbatim::Verbatim;

use crate::name::{self, Case, Query};
use crate::os::{Kind, Output, Times};
use crate::source::{Bytes, Source, try_push, try_reserve};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// A file or directory in an archive.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// What it is. A [`Kind::Link`] is one that leads to no file of the archive, and cannot be opened.
    pub kind: Kind,
    /// A file's length once decoded.
    pub size: u64,
    /// The "compressed" attribute. Blocks that do not shrink are stored whatever it says.
    pub compressed: bool,
    /// Whether its content is encrypted.
    pub encrypted: bool,
    /// Which entry it is, in the format's own terms. It is unique within the archive.
    pub id: u64,
}

impl Entry {
    /// An entry with no attributes.
    pub fn plain(kind: Kind, size: u64, id: u64) -> Self {
        Self { kind, size, compressed: false, encrypted: false, id }
    }
}

/// A function that is called with each name of a directory and its entry.
pub type Visit<'a> = &'a mut dyn FnMut(&[u8], &Entry) -> Result<()>;

/// The two steps of [`Archive::prefetch`]. The second reads what the first has fetched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefetch {
    /// The slot of the hash table.
    Slot,
    /// The record that the slot points to.
    Record,
}

/// An open archive.
pub trait Archive: Send + Sync {
    /// The format's short name.
    fn format(&self) -> &'static str;

    /// The bytes that it is read from.
    fn source(&self) -> &dyn Source;

    /// The entry at a path, if there is one.
    fn look_up(&self, query: &Query) -> Result<Option<Entry>>;

    /// Starts to fetch what a lookup of this [folded hash](name::folded_hash) will read. It must do no I/O.
    ///
    /// This overlaps cache misses with the freshness system calls.
    fn prefetch(&self, _hash: u64, _step: Prefetch) {}

    /// Visits what is in `dir`. Each name is a [single component](name::is_component).
    fn list(&self, dir: &Entry, visit: Visit) -> Result<()>;

    /// Opens a file. Nothing is decoded yet.
    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>>;

    /// An entry's path, as the archive spells it.
    fn path(&self, entry: &Entry) -> Vec<u8>;

    /// An entry's times.
    fn times(&self, _entry: &Entry) -> Result<Times> {
        Ok(Times::all(self.source().modified()))
    }

    /// An entry's permission bits, if the archive records them.
    fn permissions(&self, _entry: &Entry) -> Result<Option<u32>> {
        Ok(None)
    }

    /// What it was made from, if it is a patch.
    fn patch(&self) -> Option<&Patch> {
        None
    }

    /// Whether it is a patch that deletes this path, or a directory above it, from the layers below.
    fn deletes(&self, _query: &Query) -> Result<bool> {
        Ok(false)
    }

    /// A value that tells its content from any other, if the format has one at hand.
    fn identity(&self) -> Option<[u8; 16]> {
        None
    }

    /// The [identity](Self::identity) of the tree in `folder`, which is empty for the root.
    fn identity_of_folder(&self, folder: &[u8]) -> Option<[u8; 16]> {
        self.try_identity_of_folder(folder).unwrap_or(None)
    }

    /// The same, but a lack of memory is an error and does not pass for a lack of identity.
    fn try_identity_of_folder(&self, folder: &[u8]) -> Result<Option<[u8; 16]>> {
        Ok(if folder.is_empty() { self.identity() } else { None })
    }

    /// How many bytes a file takes up in the archive.
    fn stored_size(&self, file: &Entry) -> Result<u64> {
        Ok(file.size)
    }

    /// A key that sorts entries as the archive stores them. Reading files in that order decodes a solid archive once.
    ///
    /// A format in which order means nothing gives 0 for all, so sort stably.
    fn stored_position(&self, _entry: &Entry) -> u64 {
        0
    }

    /// Whether files were compressed together, so that they are best read on one thread and in stored order.
    fn is_solid(&self) -> bool {
        false
    }

    /// What the header says, as keys and values.
    fn properties(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Entries that are there but are never served, each with the reason.
    fn skipped(&self) -> &[Error] {
        &[]
    }

    /// Whether the content of the source proves it to be still what was opened. Asked when file times cannot tell.
    fn is_current(&self) -> bool {
        false
    }
}

/// An open file of an archive: a row of blocks, each of which is checked and decoded as a whole.
pub trait Member: Send {
    /// Its length.
    fn size(&self) -> u64;

    /// The block that holds `offset`, which is less than the size.
    fn block_at(&self, offset: u64) -> Range<u64>;

    /// Reads whole blocks from the one that starts at `start`, which `into` has room for. Returns the bytes read.
    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize>;

    /// All of it, checked and without a copy, if it is stored as it is in a source that allows that.
    fn view(&mut self) -> Option<Bytes> {
        None
    }

    /// Whether the bytes were decrypted, and so must not reach a disk unasked.
    fn is_secret(&self) -> bool;

    /// Whether a read needed parity.
    fn was_healed(&self) -> bool {
        false
    }
}

impl dyn Archive + '_ {
    /// The folder that is its root when it provides the directory `stem`, as `data` is after `zip -r data.zip data`.
    pub fn wrapping_folder(&self, stem: &[u8], case: Case) -> Result<Option<Vec<u8>>> {
        if self.format() == "tre" || !name::is_component(stem) {
            return Ok(None);
        }
        let Some(folder) = self.find(stem, case)?.filter(|entry| entry.kind == Kind::Directory) else {
            return Ok(None);
        };
        let mut is_alone = true;
        self.list(&self.entry(b"")?, &mut |name, entry| {
            is_alone &= entry.id == folder.id || matches!(name, b"__MACOSX" | b".DS_Store");
            Ok(())
        })?;
        Ok(is_alone.then(|| self.path(&folder)))
    }

    /// The entry at `path`, if there is one.
    pub fn find(&self, path: &[u8], case: Case) -> Result<Option<Entry>> {
        self.look_up(&Query::new(path, case))
    }

    /// The entry at `path`, or `ENOENT`.
    pub fn entry(&self, path: &[u8]) -> Result<Entry> {
        let found = if path.is_empty() || name::is_clean(path) { self.find(path, Case::Exact)? } else { None };
        found.ok_or_else(|| Error::os(libc::ENOENT, self.source().name()).in_member(path))
    }

    /// Visits every path below the root in order of names, each directory before what it holds.
    ///
    /// `visit` says whether to enter a directory. One that cannot be read to its end is visited again, with the error.
    pub fn walk(&self, mut visit: impl FnMut(&[u8], Result<&Entry>) -> Result<bool>) -> Result<()> {
        let mut pending = vec![(Vec::new(), self.entry(b"")?)];
        while let Some((path, entry)) = pending.pop() {
            let is_root = path.is_empty();
            let may_enter = is_root || visit(&path, Ok(&entry))?;
            if !may_enter || entry.kind != Kind::Directory {
                continue;
            }
            let mut children = Vec::new();
            let listed = self.list(&entry, &mut |name, child| {
                let child_path = name::join(&path, name).into_owned();
                if child_path.len() > name::MAX_PATH {
                    return Err(Error::damaged(self.source().name(), "a path is longer than 4,095 bytes"));
                }
                try_push(&mut children, (child_path, *child))
            });
            // They are taken from the end, so the first name goes last.
            children.sort_unstable_by(|(one, _), (other, _)| other.cmp(one));
            try_reserve(&mut pending, children.len())?;
            pending.append(&mut children);
            if let Err(error) = listed {
                visit(&path, Err(error))?;
            }
        }
        Ok(())
    }
}

/// The block that holds `offset`, where all blocks but the last are `block` bytes long.
fn even_block(offset: u64, block: u64, size: u64) -> Range<u64> {
    let start = if offset < block { 0 } else { offset - offset % block };
    start..size.min(start.saturating_add(block))
}

/// Compares a checksum. Fuzzing builds accept any, so that their inputs reach the logic behind it.
#[inline]
fn checksum_holds(computed: u32, recorded: u32) -> bool {
    computed == recorded || cfg!(fuzzing)
}
