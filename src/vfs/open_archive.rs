//! An archive that a tree is using: its folders, and the archives inside it.

use super::member_source::MemberSource;
use super::names::{self, Names};
use crate::formats::{self, Archive, Entry, ReadOptions};
use crate::name::{self, Case};
use crate::os::{Kind, Shared};
use crate::source::Source;
use crate::{Error, Result};
use hashbrown::HashMap;
use once_cell::race::OnceBox;
use std::sync::Arc;

/// An archive may lie inside this many others.
const MOST_NESTED: usize = 4;
/// A cache that reaches its bound is emptied.
const MOST_FOLDERS: usize = 8192;
const MOST_INNER_ARCHIVES: usize = 128;

/// Where the outermost of some nested archives comes from.
#[derive(Clone)]
pub enum Origin {
    /// A real file, by its absolute path.
    File(Vec<u8>),
    /// Memory, a stream or the like.
    Source(Arc<dyn Source>),
}

/// An archive that provides a directory.
#[derive(Clone)]
pub struct Provider {
    pub archive: Arc<OpenArchive>,
    /// The folder in it that is the directory. It is usually empty, for the root.
    pub root: Vec<u8>,
}

impl Provider {
    /// Makes `archive` provide the directory `stem`, because of its name.
    pub fn for_stem(archive: Arc<OpenArchive>, stem: &[u8], case: Case) -> Result<Self> {
        let root = archive.archive.wrapping_folder(stem, case)?.unwrap_or_default();
        Ok(Self { archive, root })
    }
}

/// Picks the one archive that serves of the `files` with the stem `stem`, which are in order of name.
///
/// The `.tre` comes first, then an archive whose suffix is usual for its format, then any other.
pub fn choose(
    stem: &[u8],
    files: &mut [Vec<u8>],
    options: &ReadOptions,
    mut examine: impl FnMut(&[u8]) -> Result<Option<Arc<OpenArchive>>>,
) -> Result<Option<Arc<OpenArchive>>> {
    files.sort_by_key(|file| {
        let (own_stem, suffix) = name::stem_and_suffix(file).unwrap_or_default();
        (own_stem != stem, !suffix.eq_ignore_ascii_case(b"tre"), !names::has_usual_suffix(file, options))
    });
    let mut by_name: Option<(&[u8], Arc<OpenArchive>)> = None;
    for file in files.iter() {
        let is_outranked = by_name.as_ref().is_some_and(|(first, _)| *first < &file[..]);
        if is_outranked && !names::has_usual_suffix(file, options) {
            continue;
        }
        let Some(archive) = examine(file)? else { continue };
        let suffix = names::suffix_of(file).unwrap_or_default();
        if suffix.eq_ignore_ascii_case(b"tre") || archive.has_usual_suffix(suffix) {
            return Ok(Some(archive));
        }
        if !is_outranked {
            by_name = Some((file, archive));
        }
    }
    Ok(by_name.map(|(_, archive)| archive))
}

/// A path in an archive, seen as a directory.
pub struct Folder {
    /// The path as the archive spells it.
    pub path: Vec<u8>,
    /// Its entry, if the archive has it as a directory.
    pub entry: Option<Entry>,
    /// Whether it, or a directory above it, is a file.
    pub is_blocked: bool,
    /// The archives inside this one that are on the way to it, deepest first, each with how many components of the
    /// path it provides.
    pub providers: Vec<(Provider, usize)>,
    /// Its files, once a directory in it has been asked for.
    files: OnceBox<Names>,
}

pub struct OpenArchive {
    pub archive: Arc<dyn Archive>,
    pub origin: Origin,
    /// The members that lead from the outermost archive to this one.
    pub nest: Vec<Vec<u8>>,
    /// A device number for its members, which no real device has.
    pub device: u64,
    /// Whether it deletes paths from the layers below it.
    pub is_patch: bool,
    options: Arc<ReadOptions>,
    /// By path, for each [`Case`].
    folders: [Shared<HashMap<Vec<u8>, Arc<Folder>>>; 2],
    /// By entry, and by whether a mount names it.
    inner: Shared<HashMap<(u64, bool), Arc<OpenArchive>>>,
}

impl OpenArchive {
    pub fn new(archive: Arc<dyn Archive>, origin: Origin, nest: Vec<Vec<u8>>, options: &Arc<ReadOptions>) -> Arc<Self> {
        let outermost = match &origin {
            Origin::File(path) => name::folded_hash(path),
            Origin::Source(source) => name::folded_hash(source.name()) ^ source.size(),
        };
        let identity = nest.iter().fold(outermost, |outer, member| outer.rotate_left(17) ^ name::folded_hash(member));
        Arc::new(Self {
            is_patch: archive.patch().is_some(),
            archive,
            origin,
            nest,
            device: identity | 1 << 63,
            options: options.clone(),
            folders: Default::default(),
            inner: Shared::default(),
        })
    }

    pub fn name(&self) -> &[u8] {
        self.archive.source().name()
    }

    /// Whether files of its format usually have this suffix.
    pub fn has_usual_suffix(&self, suffix: &[u8]) -> bool {
        formats::is_usual_suffix_of(self.archive.format(), suffix) || self.options.custom_formats.has_suffix(suffix)
    }

    /// The entry called `leaf` in the folder that the archive spells `folder`. An exact match wins over the composed
    /// and the decomposed spelling.
    pub fn find_in(&self, folder: &[u8], leaf: &[u8], case: Case) -> Result<Option<Entry>> {
        let mut found = self.archive.find(&name::join(folder, leaf), case)?;
        for spelling in name::normal_forms(leaf) {
            if found.is_none() {
                found = self.archive.find(&name::join(folder, &spelling), case)?;
            }
        }
        Ok(found)
    }

    /// The archive that is the member `entry`, if it is one.
    ///
    /// An explicit mount also tries formats without a header, and fails if the member is no archive.
    pub fn nested(&self, entry: Entry, is_mounted: bool) -> Result<Option<Arc<Self>>> {
        let key = (entry.id, is_mounted);
        if let Some(known) = self.inner.read(|inner| inner.get(&key).cloned()) {
            return Ok(Some(known));
        }
        let path = self.archive.path(&entry);
        let member = MemberSource::new(self.archive.clone(), entry, &name::join(self.name(), &path));
        let source: Arc<dyn Source> = Arc::new(member);
        let archive = if is_mounted {
            Some(formats::open(&source, &self.options)?)
        } else {
            formats::recognise(&source, &self.options)?
        };
        let Some(archive) = archive else { return Ok(None) };
        if self.nest.len() == MOST_NESTED {
            return Err(Error::new(libc::ELOOP, source.name(), "an archive may lie inside at most 4 others"));
        }
        let nest = [&self.nest[..], &[path]].concat();
        let nested = Self::new(archive, self.origin.clone(), nest, &self.options);
        let _displaced = self.inner.write(|inner| {
            let emptied = (inner.len() >= MOST_INNER_ARCHIVES).then(|| std::mem::take(inner));
            (emptied, inner.insert(key, nested.clone()))
        });
        Ok(Some(nested))
    }

    /// The archive that a mount names by the members on the way to it, if they are still there.
    pub fn descend(self: Arc<Self>, nest: &[Vec<u8>], case: Case) -> Result<Option<Arc<Self>>> {
        let mut current = self;
        for member in nest {
            let entry = current.archive.find(member, case)?.filter(|entry| entry.kind == Kind::File);
            let Some(entry) = entry else { return Ok(None) };
            let Some(nested) = current.nested(entry, true)? else { return Ok(None) };
            current = nested;
        }
        Ok(Some(current))
    }

    fn known_folder(&self, path: &[u8], case: Case) -> Option<Arc<Folder>> {
        self.folders[case as usize].read(|folders| folders.get(path).cloned())
    }

    /// What is known of `path` as a directory. Below what is no directory, that is what is known of the latter.
    pub fn folder(&self, path: &[u8], case: Case) -> Result<Arc<Folder>> {
        if let Some(folder) = self.known_folder(path, case) {
            return Ok(folder);
        }
        let mut folder = match self.known_folder(b"", case) {
            Some(root) => root,
            None => {
                let entry = Some(self.archive.entry(b"")?);
                let files = OnceBox::new();
                self.keep(
                    b"",
                    case,
                    Folder { path: Vec::new(), entry, is_blocked: false, providers: Vec::new(), files },
                )
            }
        };
        let ends = memchr::memchr_iter(b'/', path).chain([path.len()]).filter(|&end| end > 0);
        for (end, depth) in ends.zip(1..) {
            if folder.entry.is_none() {
                break;
            }
            folder = match self.known_folder(&path[..end], case) {
                Some(known) => known,
                None => {
                    self.keep(&path[..end], case, self.enter(&folder, name::split_last(&path[..end]).1, depth, case)?)
                }
            };
        }
        Ok(folder)
    }

    /// The files in `folder` that are named as an archive for its subdirectory `stem` would be, in order.
    pub fn files_with_stem(&self, folder: &Folder, stem: &[u8], hash: u64, case: Case) -> Result<Vec<Vec<u8>>> {
        let Some(entry) = &folder.entry else { return Ok(Vec::new()) };
        let files = folder.files.get_or_try_init(|| {
            let mut files = Names::default();
            self.archive.list(entry, &mut |name, entry| {
                if entry.kind == Kind::File {
                    files.push(name)?;
                }
                Ok(())
            })?;
            Ok::<_, Error>(Box::new(files))
        })?;
        let is_candidate = |file: &&[u8]| {
            names::has_stem(file, stem, case) || name::normal_forms(stem).any(|stem| names::has_stem(file, &stem, case))
        };
        let mut found: Vec<_> = files.near(hash).filter(is_candidate).map(<[u8]>::to_vec).collect();
        found.sort_unstable();
        Ok(found)
    }

    /// Looks at the subdirectory `leaf` of `parent`. Its path has `depth` components.
    fn enter(&self, parent: &Folder, leaf: &[u8], depth: usize, case: Case) -> Result<Folder> {
        let mut files = self.files_with_stem(parent, leaf, name::spelling_hash(leaf), case)?;
        let chosen = choose(leaf, &mut files, &self.options, |file| {
            let Some(entry) = self.archive.find(&name::join(&parent.path, file), case)? else { return Ok(None) };
            match self.nested(entry, false) {
                // A locked `music.txt` is no reason to refuse `music/x`, though a locked `music.zip` is.
                Err(error) if is_unreadable(&error) && !names::has_usual_suffix(file, &self.options) => Ok(None),
                nested => nested,
            }
        })?;
        let mut providers = Vec::new();
        if let Some(archive) = chosen {
            providers.push((Provider::for_stem(archive, leaf, case)?, depth));
        }
        providers.extend(parent.providers.iter().cloned());
        let entry = self.find_in(&parent.path, leaf, case)?;
        Ok(Folder {
            path: entry.map_or_else(Vec::new, |entry| self.archive.path(&entry)),
            entry: entry.filter(|entry| entry.kind == Kind::Directory),
            is_blocked: entry.is_some_and(|entry| entry.kind == Kind::File),
            providers,
            files: OnceBox::new(),
        })
    }

    fn keep(&self, path: &[u8], case: Case, folder: Folder) -> Arc<Folder> {
        let folder = Arc::new(folder);
        let _displaced = self.folders[case as usize].write(|folders| {
            let is_full = folders.len() >= MOST_FOLDERS || folders.try_reserve(1).is_err();
            let emptied = is_full.then(|| std::mem::take(folders));
            (emptied, folders.insert(path.into(), folder.clone()))
        });
        folder
    }
}

/// Whether `error` says that a member needs a password, or a method that this build lacks.
fn is_unreadable(error: &Error) -> bool {
    matches!(error.errno(), libc::EACCES | libc::ENOTSUP)
}
