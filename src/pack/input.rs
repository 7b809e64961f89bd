//! What is packed: real files, or the members of an archive.

use super::{Observer, Patterns, walk};
use crate::error::Context;
use crate::formats::tre::{Effect, FileContent, Origin, Tre};
use crate::formats::{self, Archive, Entry, Patch, Reader};
use crate::name::{self, Case};
use crate::os::{self, Kind, Status, Times};
use crate::source::Source;
use crate::{Error, Result, vfs};
use std::io;
use std::sync::Arc;

/// Any of these permission bits makes a file executable.
const EXECUTABLE: u32 = 0o111;

/// A directory or an archive to pack.
#[derive(Clone)]
pub struct Input {
    name: Vec<u8>,
    place: Place,
}

#[derive(Clone)]
enum Place {
    /// The real directory or file that has the input's name. It is packed at the path `packed_at`.
    Real {
        packed_at: Vec<u8>,
    },
    Archive(ArchiveInput),
}

#[derive(Clone)]
struct ArchiveInput {
    archive: Arc<dyn Archive>,
    /// The same archive, if it is a `.tre`.
    tre: Option<Arc<Tre>>,
    /// The folder in it that counts as its root, or nothing.
    root: Vec<u8>,
    /// Whether what cannot be read is left out with a warning.
    is_salvaged: bool,
}

/// A file or directory of an input, or a patch's marker of a deletion.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub is_dir: bool,
    pub size: u64,
    pub times: Times,
    pub executable: bool,
    /// The attribute that it has in a `.tre`.
    pub compressed: Option<bool>,
    /// Whether it is encrypted, where its archive has made that choice.
    pub encrypted: Option<bool>,
    pub effect: Effect,
    pub origin: Origin,
}

impl Item {
    pub fn directory(times: Times) -> Self {
        Self {
            is_dir: true,
            size: 0,
            times,
            executable: false,
            compressed: None,
            encrypted: None,
            effect: Effect::Adds,
            origin: Origin::default(),
        }
    }

    pub fn deletion() -> Self {
        Self { is_dir: false, effect: Effect::Deletes, ..Self::directory(Times::default()) }
    }

    fn of_real(status: &Status) -> Self {
        let directory = Self::directory(status.times);
        if status.kind == Kind::Directory {
            return directory;
        }
        let executable = cfg!(unix) && status.mode & EXECUTABLE != 0;
        Self { is_dir: false, size: status.size, executable, ..directory }
    }
}

/// What a listing leaves out, and whom it tells.
pub(super) struct Filter<'a> {
    pub exclude: &'a Patterns,
    /// Real files that are left out under any name.
    pub never: Vec<&'a [u8]>,
    pub observer: &'a dyn Observer,
}

/// Is given each item with its path.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&[u8], Item) -> Result<()>;

impl Input {
    /// The directory or archive at `path`. An archive gives the tree that it would provide on the way to a file.
    pub fn at(path: &[u8]) -> Result<Self> {
        if os::status(path).is_ok_and(|status| status.kind == Kind::Directory) {
            return Ok(Self::real(path, b""));
        }
        Self::of_archive(&vfs::source(path)?, false)
    }

    pub(super) fn real(path: &[u8], packed_at: &[u8]) -> Self {
        Self { name: path.to_vec(), place: Place::Real { packed_at: packed_at.to_vec() } }
    }

    pub(super) fn of_archive(source: &Arc<dyn Source>, is_salvaged: bool) -> Result<Self> {
        let options = vfs::options();
        let tre = match formats::find_tre(source)? {
            Some(volume) => Some(Arc::new(Tre::open(volume, &options.ciphers)?)),
            None => None,
        };
        let archive: Arc<dyn Archive> = match &tre {
            Some(tre) => tre.clone(),
            None => formats::open(source, &options)?,
        };
        let name = source.name().to_vec();
        let root = match name::stem_and_suffix(&file_name(&name)) {
            Some((stem, _)) => archive.wrapping_folder(stem, Case::Exact)?.unwrap_or_default(),
            None => Vec::new(),
        };
        Ok(Self { name, place: Place::Archive(ArchiveInput { archive, tre, root, is_salvaged }) })
    }

    /// Its path, as the caller gave it.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    fn archive(&self) -> Option<&ArchiveInput> {
        match &self.place {
            Place::Archive(input) => Some(input),
            Place::Real { .. } => None,
        }
    }

    /// The bytes of the archive, if it is one.
    pub(super) fn source(&self) -> Option<&dyn Source> {
        Some(self.archive()?.archive.source())
    }

    pub(super) fn tre(&self) -> Option<&Tre> {
        self.archive()?.tre.as_deref()
    }

    pub(super) fn patch(&self) -> Option<&Patch> {
        self.archive()?.archive.patch()
    }

    /// The identity that the archive has when it is mounted, if it has one.
    pub(super) fn identity(&self) -> Option<[u8; 16]> {
        let input = self.archive()?;
        input.archive.identity_of_folder(&input.root)
    }

    /// The paths that it deletes, if it is a patch.
    pub(super) fn deletions(&self) -> Result<Vec<Vec<u8>>> {
        self.tre().map_or(Ok(Vec::new()), Tre::deletions)
    }

    /// Visits its root, and then all its items in order of names, each directory before what it holds.
    ///
    /// `number` is its place among the inputs, and goes into each item's origin.
    pub(super) fn list(&self, number: usize, filter: &Filter, visit: Visit) -> Result<()> {
        let mut visit = |path: &[u8], mut item: Item| {
            item.origin.input = number;
            visit(path, item)
        };
        match &self.place {
            Place::Archive(input) => input.list(filter, &mut visit),
            Place::Real { packed_at } => self.list_real(packed_at, filter, &mut visit),
        }
    }

    fn list_real(&self, packed_at: &[u8], filter: &Filter, visit: Visit) -> Result<()> {
        let status = os::status(&self.name).about(&self.name)?;
        if status.kind == Kind::File {
            return visit(packed_at, Item::of_real(&status));
        }
        walk(&self.name, filter.exclude, &filter.never, filter.observer, |path, status| {
            visit(&name::join(packed_at, path), Item::of_real(status))
        })
    }

    /// Opens the file that [`list`](Self::list) gave as `path`.
    pub(super) fn open(&self, path: &[u8]) -> Result<FileContent> {
        match &self.place {
            Place::Real { packed_at } => {
                let below = Case::Exact.below(packed_at, path).unwrap_or_default();
                let real = name::join(&self.name, below);
                let file = os::open_positional(&real).about(&real)?;
                Ok(FileContent { reader: Box::new(file), member: None })
            }
            Place::Archive(input) => {
                let entry = input.archive.entry(&name::join(&input.root, path))?;
                let reader = Reader::new(input.archive.clone().open(&entry)?);
                Ok(FileContent { reader: Box::new(reader), member: input.tre.clone().map(|tre| (tre, entry)) })
            }
        }
    }
}

impl ArchiveInput {
    fn list(&self, filter: &Filter, visit: Visit) -> Result<()> {
        for skipped in self.archive.skipped() {
            filter.observer.warn(skipped);
        }
        visit(b"", self.item(&self.archive.entry(&self.root)?)?)?;
        self.archive.walk(|stored_path, entry| {
            let Some(path) = Case::Exact.below(&self.root, stored_path) else { return Ok(false) };
            let entry = match entry.and_then(|entry| self.check_if_salvaged(stored_path, entry)) {
                Ok(entry) => entry,
                Err(error) if self.is_salvaged => {
                    filter.observer.warn(&error);
                    return Ok(false);
                }
                Err(error) => return Err(error),
            };
            if filter.exclude.matches(path, entry.kind == Kind::Directory) {
                return Ok(false);
            }
            if entry.kind == Kind::Link {
                filter.observer.warn(&Error::invalid(path, "left out: a link to no file of the archive"));
                return Ok(false);
            }
            if !path.is_empty() {
                visit(path, self.item(entry)?)?;
            }
            Ok(true)
        })
    }

    /// When salvaging, reads a file to its end to learn whether it is damaged.
    fn check_if_salvaged<'a>(&self, path: &[u8], entry: &'a Entry) -> Result<&'a Entry> {
        if self.is_salvaged && entry.kind == Kind::File {
            Reader::new(self.archive.clone().open(entry)?).copy_to(&mut io::sink()).about(path)?;
        }
        Ok(entry)
    }

    fn item(&self, entry: &Entry) -> Result<Item> {
        let mut item = Item::directory(self.archive.times(entry)?);
        if entry.kind == Kind::File {
            item.is_dir = false;
            item.size = entry.size;
            item.executable = self.archive.permissions(entry)?.is_some_and(|mode| mode & EXECUTABLE != 0);
            item.origin.position = self.archive.stored_position(entry);
        }
        if let Some(tre) = &self.tre {
            item.compressed = Some(entry.compressed);
            item.encrypted = tre.cipher().map(|_| entry.encrypted);
        }
        // An archive that lies in an encrypted one is protected by that.
        let is_protected_from_outside = !item.is_dir && self.archive.source().is_secret();
        if entry.encrypted || is_protected_from_outside {
            item.encrypted = Some(true);
        }
        Ok(item)
    }
}

/// The last component of a real path.
pub(super) fn file_name(path: &[u8]) -> Vec<u8> {
    match os::path_of(path).file_name() {
        Some(name) => os::bytes_of(name.as_ref()).into(),
        None => path.to_vec(),
    }
}
