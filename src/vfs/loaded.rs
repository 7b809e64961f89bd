//! An archive that is in use, and the archives inside it.

use super::cache::Map;
use super::member_source::MemberSource;
use super::names::Names;
use crate::formats::{self, Archive, Entry};
use crate::name::{self, Case};
use crate::os::{Kind, Shared};
use crate::source::{FileSource, Source};
use crate::{Error, Result};
use once_cell::race::OnceBox;
use std::sync::Arc;

/// An archive may lie inside this many others.
const MOST_NESTED: usize = 4;
const MOST_FOLDERS: usize = 4096;
const MOST_INNER_ARCHIVES: usize = 128;

/// Where the outermost archive comes from.
#[derive(Clone)]
pub enum Origin {
    /// A real file, by its absolute path.
    File(Vec<u8>),
    /// What the mount with this number was given.
    Source(u64, Arc<dyn Source>),
}

impl Origin {
    pub fn of_file(path: &[u8]) -> Self {
        Self::File(super::mounts::absolute_file(path))
    }
}

/// A path in an archive, seen as a directory.
pub struct Folder {
    case: Case,
    /// Its entry, if the archive has it as a directory.
    entry: Option<Entry>,
    /// Its files, once a directory in it has been asked for.
    names: OnceBox<Names>,
    /// The archives on the way to it, deepest first, each with the length of the path that it stands for.
    pub archives: Vec<(Arc<Loaded>, usize)>,
    /// The length of the start of the path that is a file, if one is.
    pub file_at: Option<usize>,
}

pub struct Loaded {
    pub archive: Arc<dyn Archive>,
    /// The real file that it is.
    pub file: Option<Arc<FileSource>>,
    pub origin: Origin,
    /// The members that lead from the outermost archive to this one.
    pub nest: Vec<Vec<u8>>,
    /// A device number for its members.
    pub device: u64,
    /// By [`Case`].
    roots: [OnceBox<Arc<Folder>>; 2],
    folders: Shared<Map<Vec<u8>, Arc<Folder>>>,
    inner: Shared<Map<u64, Arc<Loaded>>>,
}

impl Loaded {
    pub fn new(archive: Arc<dyn Archive>, file: Option<Arc<FileSource>>, origin: Origin) -> Arc<Self> {
        let identity = match &origin {
            Origin::File(path) => name::folded_hash(path),
            Origin::Source(id, _) => *id,
        };
        let (device, (roots, folders, inner)) = (identity | 1 << 63, Default::default());
        Arc::new(Self { archive, file, origin, nest: Vec::new(), device, roots, folders, inner })
    }

    /// The same archive, now that it has been found at `path`, to which it may have been renamed.
    pub fn found_at(self: Arc<Self>, path: &[u8]) -> Arc<Self> {
        match (Origin::of_file(path), &self.origin) {
            (Origin::File(new), Origin::File(old)) if new == *old => self,
            (origin, _) => Self::new(self.archive.clone(), self.file.clone(), origin),
        }
    }

    pub fn name(&self) -> &[u8] {
        self.archive.source().name()
    }

    /// The archive that is the member at `path`. Only one that `is_named` by a mount may lack a header, or must be one.
    pub fn nested(&self, path: &[u8], entry: Entry, is_named: bool) -> Result<Option<Arc<Self>>> {
        let key = entry.id << 1 | u64::from(is_named);
        if let Some(known) = self.inner.read(|inner| inner.get(&key).cloned()) {
            return Ok(Some(known));
        }
        let source: Arc<dyn Source> =
            Arc::new(MemberSource::new(self.archive.clone(), entry, &[self.name(), b"/", path].concat()));
        let Some(archive) = (if is_named {
            Some(formats::open(&source, &super::options())?)
        } else {
            formats::recognise(&source, &super::options())?
        }) else {
            return Ok(None);
        };
        if self.nest.len() == MOST_NESTED {
            return Err(Error::new(libc::ELOOP, source.name(), "an archive may lie inside at most 4 others"));
        }
        let nested = Arc::new(Self {
            archive,
            file: None,
            origin: self.origin.clone(),
            nest: [&self.nest[..], &[path.into()]].concat(),
            device: (self.device.rotate_left(17) ^ name::folded_hash(path)) | 1 << 63,
            roots: Default::default(),
            folders: Default::default(),
            inner: Default::default(),
        });
        drop(self.inner.write(|inner| {
            let emptied = (inner.len() >= MOST_INNER_ARCHIVES).then(|| std::mem::take(inner));
            (emptied, inner.insert(key, nested.clone()))
        }));
        Ok(Some(nested))
    }

    /// The archive that a mount names by the members on the way to it, if they are still there.
    pub fn descend(self: Arc<Self>, nest: &[Vec<u8>]) -> Result<Option<Arc<Self>>> {
        let Some((path, rest)) = nest.split_first() else { return Ok(Some(self)) };
        let Some(entry) = self.archive.find(path, super::dos::case())?.filter(|entry| entry.kind == Kind::File) else {
            return Ok(None);
        };
        self.nested(path, entry, true)?.map_or(Ok(None), |nested| nested.descend(rest))
    }

    #[inline]
    fn known_folder(&self, path: &[u8], case: Case) -> Option<Arc<Folder>> {
        self.folders.read(|folders| folders.get(path).filter(|folder| folder.case == case).cloned())
    }

    #[inline]
    pub fn folder(&self, path: &[u8], case: Case) -> Result<Arc<Folder>> {
        if let Some(folder) = self.known_folder(path, case) {
            return Ok(folder);
        }
        let root = self.roots[case as usize].get_or_try_init(|| {
            let entry = Some(self.archive.entry(b"")?);
            let root = Folder { case, entry, names: OnceBox::new(), archives: Vec::new(), file_at: None };
            Ok::<_, Error>(Box::new(Arc::new(root)))
        });
        let mut folder = root?.clone();
        for end in memchr::memchr_iter(b'/', path).chain([path.len()]).filter(|&end| end > 0) {
            // Below what is no directory, nothing more can be learned.
            let Some(parent) = folder.entry else { break };
            folder = match self.known_folder(&path[..end], case) {
                Some(known) => known,
                None => self.enter(&folder, &parent, &path[..end])?,
            };
        }
        Ok(folder)
    }

    fn enter(&self, parent: &Arc<Folder>, parent_entry: &Entry, path: &[u8]) -> Result<Arc<Folder>> {
        let (case, (dir, leaf)) = (parent.case, name::split_last(path));
        let names = parent.names.get_or_try_init(|| {
            let mut names = Names::default();
            self.archive.list(parent_entry, &mut |name, entry| {
                (entry.kind == Kind::File).then(|| names.push(name));
                Ok(())
            })?;
            names.finish();
            Ok::<_, Error>(Box::new(names))
        })?;
        let mut archives = Vec::new();
        for candidate in names.with_stem(leaf, case) {
            let member = name::join(dir, candidate);
            let Some(entry) = self.archive.find(&member, case)? else { continue };
            match self.nested(&member, entry, false) {
                // An unreadable `music.txt` is no reason to refuse `music/x`.
                Err(_) if !super::names::has_usual_suffix(candidate) && !self.is_readable(&entry) => {}
                nested => archives.extend(nested?.map(|nested| (nested, path.len()))),
            }
            if !archives.is_empty() {
                break;
            }
        }
        archives.extend(parent.archives.iter().cloned());
        let entry = self.archive.find(path, case)?;
        let file_at = entry.is_some_and(|entry| entry.kind == Kind::File).then_some(path.len());
        let entry = entry.filter(|entry| entry.kind == Kind::Directory);
        // Most paths leave most mounted archives at the root, whose listing is never dropped to make room.
        let is_telling = entry.is_some() || archives.len() > parent.archives.len() || dir.is_empty();
        let folder = Folder { case, entry, names: OnceBox::new(), archives, file_at };
        Ok(if is_telling { self.keep(path, folder) } else { Arc::new(folder) })
    }

    /// Whether the format can open a member at all, as it cannot a ZIP's encrypted one.
    fn is_readable(&self, entry: &Entry) -> bool {
        self.archive.clone().open(entry).is_ok()
    }

    fn keep(&self, path: &[u8], folder: Folder) -> Arc<Folder> {
        let folder = Arc::new(folder);
        drop(self.folders.write(|folders| {
            let emptied = (folders.len() >= MOST_FOLDERS).then(|| std::mem::take(folders));
            (emptied, folders.insert(path.into(), folder.clone()))
        }));
        folder
    }
}
