//! Asking a directory's layers for one name, from the layer that wins down.

use super::context::{Context, Step, Stop};
use super::directory::Directory;
use super::hint::Hint;
use super::layer::{Below, Layer, PathBuffer, Rank, Supply, append};
use super::mounts::Mounted;
use super::open_archive::{Folder, OpenArchive};
use super::provider::Slot;
use super::real_directory::{RealDirectory, RealEntry};
use crate::Result;
use crate::formats::Entry;
use crate::name::{self, Case, Query};
use crate::os::Kind;
use std::sync::Arc;

/// Something that a path may mean.
pub enum Candidate<'a> {
    /// A real path to try. An error that says "absent" lets the search go on.
    Real(&'a [u8]),
    /// A path to try in a private tree's mounted directory, in the same way.
    #[cfg(feature = "private")]
    Confined(&'a Arc<cap_std::fs::Dir>, &'a [u8]),
    Member(&'a Arc<OpenArchive>, Entry),
    /// A directory in which this name leads towards a mount. The root of a private tree has an empty one.
    TowardsMount(&'a [u8]),
    /// An archive that has been asked for this path, and has not ended the search.
    Passed(&'a Arc<OpenArchive>, &'a [u8]),
}

/// Where a search has found a candidate.
#[derive(Clone, Copy)]
pub struct Whence<'a> {
    pub rank: Rank,
    /// The mount that has it, if one does.
    pub mount: Option<&'a Mounted>,
    /// The directory that was looked in, and the name. There is none when the real path is tried as it was typed.
    pub place: Option<(&'a Directory, &'a [u8])>,
}

impl Whence<'_> {
    /// The path in the tree that was looked up, without links.
    pub fn canonical_path(&self) -> Option<Vec<u8>> {
        self.place.map(|(directory, leaf)| name::join(&directory.real_path(), leaf).into_owned())
    }
}

/// Is offered each candidate, and says whether the search is over.
///
/// It may be offered a candidate twice, when the search has had to start again.
pub type Visitor<'a> = &'a mut dyn FnMut(Candidate, Whence) -> Result<bool>;

/// How a lookup ends.
pub enum Outcome {
    /// The visitor has taken a candidate.
    Taken,
    /// No layer had anything that the visitor took.
    Missed,
    /// A patch deletes the name from the layers below it.
    Deleted,
    /// The name is a symbolic link in this real directory, to something that is not on the disk.
    Link(Arc<RealDirectory>, Vec<u8>),
}

/// The lookup of one name in one directory.
pub struct Lookup<'a> {
    pub context: &'a Context<'a>,
    pub directory: &'a Directory,
    /// The name. It is empty to ask for the directory itself.
    pub leaf: &'a [u8],
    pub visitor: Visitor<'a>,
    pub hint: Option<&'a Hint<'a>>,
    /// Whether the caller has tried the real file already.
    pub has_tried_real: bool,
    /// Is set when a file stands where the path needs a directory.
    pub is_blocked: bool,
}

impl Lookup<'_> {
    pub fn run(&mut self) -> Step<Outcome> {
        let directory = self.directory;
        directory.confirm(self.context)?;
        self.is_blocked |= directory.is_blocked;
        let ended = directory.find_in_layers(self.leaf, self.context, |layer| match self.ask(layer)? {
            Outcome::Missed => Ok(None),
            outcome => Ok(Some(outcome)),
        })?;
        Ok(ended.unwrap_or(Outcome::Missed))
    }

    fn ask(&mut self, layer: &Layer) -> Step<Outcome> {
        match &layer.supply {
            Supply::Real(real) => self.ask_real(real, layer.rank),
            Supply::Packed { slot, below, .. } => self.ask_slot(slot, below, layer.rank),
            #[cfg(feature = "private")]
            Supply::Confined(root, below) => {
                let mut path = PathBuffer::new();
                below.write_path(&mut path, b"", &self.directory.path, self.leaf);
                if self.leaf.is_empty() {
                    append(&mut path, b".");
                }
                if self.context.case() == Case::Folded && super::confined::status(root, &path).is_err() {
                    path = PathBuffer::from_vec(super::confined::respell(root, &path));
                }
                self.try_on_disk(Candidate::Confined(root, &path), layer.rank)
            }
            Supply::TowardsMount(mount, offset) => {
                let next = name::split_first(&mount.point[*offset..]).0;
                // As a leaf, such a name is found when the path is asked for as a directory.
                if self.leaf.is_empty() {
                    self.offer(Candidate::TowardsMount(next), layer.rank)
                } else {
                    Ok(Outcome::Missed)
                }
            }
            Supply::Root if self.leaf.is_empty() => self.offer(Candidate::TowardsMount(b""), layer.rank),
            Supply::Root => Ok(Outcome::Missed),
            Supply::Broken(error) => Err(error.clone().into()),
        }
    }

    fn offer(&mut self, candidate: Candidate, rank: Rank) -> Step<Outcome> {
        let mount = match rank {
            Rank::Mount(number) => Some(&*self.context.settings.mounts[number as usize]),
            Rank::Real | Rank::OnTheWay => None,
        };
        let is_taken = (self.visitor)(candidate, Whence { rank, mount, place: Some((self.directory, self.leaf)) })?;
        Ok(if is_taken { Outcome::Taken } else { Outcome::Missed })
    }

    /// Offers something that may not be there.
    fn try_on_disk(&mut self, candidate: Candidate, rank: Rank) -> Step<Outcome> {
        match self.offer(candidate, rank) {
            Err(Stop::Failed(error)) if error.is_absent() => {
                self.is_blocked |= error.errno() == libc::ENOTDIR;
                Ok(Outcome::Missed)
            }
            outcome => outcome,
        }
    }

    fn ask_real(&mut self, real: &Arc<RealDirectory>, rank: Rank) -> Step<Outcome> {
        let reach = self.context.reach;
        if !real.watch.holds(reach) {
            return Err(Stop::Stale);
        }
        let is_own = rank == Rank::Real && self.directory.real().is_some_and(|own| Arc::ptr_eq(own, real));
        let was_tried = self.has_tried_real && is_own;
        if self.leaf.is_empty() && was_tried {
            return Ok(Outcome::Missed);
        } else if self.leaf.is_empty() {
            return self.try_on_disk(Candidate::Real(reach.spell(&real.path)), rank);
        }
        let hash = name::spelling_hash(self.leaf);
        if self.context.case() == Case::Folded && cfg!(unix) {
            real.list(reach)?;
            for spelling in real.spellings(self.leaf, hash) {
                match self.try_real_name(real, &spelling, rank, false)? {
                    Outcome::Missed => {}
                    outcome => return Ok(outcome),
                }
            }
            return Ok(Outcome::Missed);
        }
        real.list_if_worthwhile(reach)?;
        if real.may_have(self.leaf, hash) {
            self.try_real_name(real, self.leaf, rank, was_tried)
        } else {
            Ok(Outcome::Missed)
        }
    }

    fn try_real_name(&mut self, real: &Arc<RealDirectory>, name: &[u8], rank: Rank, was_tried: bool) -> Step<Outcome> {
        let reach = self.context.reach;
        let mut path = PathBuffer::from_slice(&real.path);
        append(&mut path, name);
        if !was_tried && let Outcome::Taken = self.try_on_disk(Candidate::Real(reach.spell(&path)), rank)? {
            return Ok(Outcome::Taken);
        }
        match real.entry(name, reach)? {
            // A visitor that takes nothing comes here with a link that the system can follow too.
            RealEntry::Link(target) if crate::os::status(reach.spell(&path)).is_err() => {
                Ok(Outcome::Link(real.clone(), target))
            }
            _ => Ok(Outcome::Missed),
        }
    }

    fn ask_slot(&mut self, slot: &Slot, below: &Below, rank: Rank) -> Step<Outcome> {
        let Some(provider) = slot.confirmed(self.context)? else { return Ok(Outcome::Missed) };
        let case = self.context.case();
        let mut path = PathBuffer::new();
        let query = match self.hint.filter(|hint| hint.is_for(below)) {
            Some(hint) => Query { path: hint.path, hash: hint.hash, case },
            None => {
                below.write_path(&mut path, &provider.root, &self.directory.path, self.leaf);
                Query::new(&path, case)
            }
        };
        self.ask_archive(&provider.archive, query, rank)
    }

    /// An archive's own members come before those of the archives in it, as real files come before archives.
    fn ask_archive(&mut self, archive: &Arc<OpenArchive>, query: Query, rank: Rank) -> Step<Outcome> {
        let path = query.path;
        let wants_directory = self.leaf.is_empty();
        let mut entry = archive.archive.look_up(&query)?;
        if entry.is_none() && !path.is_ascii() {
            entry = find_respelled(archive, path, query.case)?;
        }
        match entry {
            Some(entry) if wants_directory && entry.kind != Kind::Directory => self.is_blocked = true,
            Some(entry) => {
                if let Outcome::Taken = self.offer(Candidate::Member(archive, entry), rank)? {
                    return Ok(Outcome::Taken);
                }
            }
            None => {}
        }
        self.offer(Candidate::Passed(archive, path), rank)?;
        if !path.is_empty()
            && let outcome @ (Outcome::Taken | Outcome::Deleted) = self.ask_inner_archives(archive, path, rank)?
        {
            return Ok(outcome);
        }
        Ok(if archive.is_patch && archive.archive.deletes(&query)? { Outcome::Deleted } else { Outcome::Missed })
    }

    #[inline(never)]
    fn ask_inner_archives(&mut self, outer: &OpenArchive, path: &[u8], rank: Rank) -> Step<Outcome> {
        if self.context.settings.is_private {
            return Ok(Outcome::Missed);
        }
        let folder = folder_towards(outer, path, self.context.case())?;
        self.is_blocked |= folder.is_blocked;
        for (provider, depth) in &folder.providers {
            let mut inner = PathBuffer::from_slice(&provider.root);
            name::components(path).skip(*depth).for_each(|part| append(&mut inner, part));
            match self.ask_archive(&provider.archive, Query::new(&inner, self.context.case()), rank)? {
                Outcome::Missed => {}
                outcome => return Ok(outcome),
            }
        }
        Ok(Outcome::Missed)
    }
}

/// Finds `path` where the archive has some of its components composed, or decomposed, otherwise.
#[cold]
fn find_respelled(archive: &OpenArchive, path: &[u8], case: Case) -> Result<Option<Entry>> {
    let (parent, leaf) = name::split_last(path);
    let folder = archive.folder(parent, case)?;
    if folder.entry.is_some() { archive.find_in(&folder.path, leaf, case) } else { Ok(None) }
}

/// The folder that holds `path`, or `path` itself as a folder if an inner archive may provide it.
fn folder_towards(archive: &OpenArchive, path: &[u8], case: Case) -> Result<Arc<Folder>> {
    let (parent, leaf) = name::split_last(path);
    let folder = archive.folder(parent, case)?;
    if archive.files_with_stem(&folder, leaf, name::spelling_hash(leaf), case)?.is_empty() {
        return Ok(folder);
    }
    archive.folder(path, case)
}
