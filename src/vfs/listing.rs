//! Listing a directory of the merged tree.

use super::context::{Context, Step, Stop};
use super::describing::directory_inode;
use super::directory::Directory;
use super::layer::{Rank, Supply};
use super::lookup::{Candidate, Whence};
use super::names::{self, HashIndex};
use super::open_archive::OpenArchive;
use super::real_directory::RealEntry;
use super::search::{self, Want};
use super::snapshot::Snapshot;
use super::tree::Tree;
use crate::Result;
use crate::error::Context as _;
use crate::name::{self, Case, Query};
use crate::os::{self, Kind};
use crate::source::{try_collect, try_push};
use std::sync::Arc;

/// One name in a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DirEntry {
    /// The name.
    pub name: Vec<u8>,
    /// What it is, without following a link.
    pub kind: Kind,
    /// Its inode number; never 0 on Unix.
    pub inode: u64,
}

/// The names of the layers so far.
struct Merged {
    case: Case,
    entries: Vec<DirEntry>,
    /// The entries of the layers above the current one. A directory that only one layer has is never hashed.
    above: HashIndex,
    above_count: usize,
    /// The patches above the current layer, each with the directory's path in it.
    patches: Vec<(Arc<OpenArchive>, Vec<u8>)>,
    exists: bool,
}

impl Merged {
    fn start_layer(&mut self) -> Result<()> {
        for (number, entry) in self.entries.iter().enumerate().skip(self.above_count) {
            self.above.insert(name::spelling_hash(&entry.name), number as u32)?;
        }
        self.above_count = self.entries.len();
        Ok(())
    }

    fn has(&self, name: &[u8]) -> bool {
        let is_it = |number: u32| self.case.same_spelling(&self.entries[number as usize].name, name);
        self.above_count > 0 && self.above.get(name::spelling_hash(name)).any(is_it)
    }

    fn is_deleted(&self, name: &[u8]) -> bool {
        let deletes = |(patch, folder): &(Arc<OpenArchive>, Vec<u8>)| {
            patch.archive.deletes(&Query::new(&name::join(folder, name), self.case)).unwrap_or(false)
        };
        self.patches.iter().any(deletes)
    }

    fn add(&mut self, name: &[u8], kind: Kind, inode: u64) -> Result<()> {
        if !self.has(name) && !self.is_deleted(name) {
            try_push(&mut self.entries, DirEntry { name: name.into(), kind, inode })?;
        }
        Ok(())
    }

    fn add_layer(&mut self, candidate: Candidate, whence: Whence, path: &[u8]) -> Result<()> {
        if let Candidate::Passed(archive, folder) = candidate {
            if archive.is_patch {
                self.patches.push((archive.clone(), folder.into()));
            }
            return Ok(());
        }
        self.start_layer()?;
        let inode_of_directory =
            |name: &[u8]| whence.place.map_or(1, |(directory, _)| directory_inode(directory, name));
        match candidate {
            Candidate::Real(real_path) => {
                os::read_dir(real_path, |name, kind, inode| self.add(name, kind, inode)).about(path)?;
            }
            #[cfg(feature = "private")]
            Candidate::Confined(root, inner) => {
                super::confined::read_dir(root, inner, |name, kind| self.add(name, kind, inode_of_directory(name)))
                    .about(path)?;
            }
            Candidate::Member(archive, folder) => archive.archive.list(&folder, &mut |name, entry| {
                let inode = if entry.kind == Kind::Directory { inode_of_directory(name) } else { entry.id + 1 };
                self.add(name, entry.kind, inode)
            })?,
            Candidate::TowardsMount(b"") | Candidate::Passed(..) => {}
            Candidate::TowardsMount(name) => self.add(name, Kind::Directory, inode_of_directory(name))?,
        }
        self.exists = true;
        Ok(())
    }
}

impl Tree {
    /// The names in `path` but `.` and `..`, each once: those of the layer that wins first, each layer in its own order.
    ///
    /// An archive is listed, and so is the directory that it provides if its suffix is a usual one. To list the others
    /// would take reading every file.
    pub fn read_dir(&self, path: &[u8]) -> Result<Vec<DirEntry>> {
        let settings = self.snapshot().settings.clone();
        let mut merged = Merged {
            case: settings.case,
            entries: Vec::new(),
            above: HashIndex::default(),
            above_count: 0,
            patches: Vec::new(),
            exists: false,
        };
        let outcome = self.search(path, Want::Directory, &mut |candidate, whence| {
            merged.add_layer(candidate, whence, path).map(|()| false)
        });
        if let Err(error) = outcome
            && !(merged.exists && error.is_absent())
        {
            return Err(error);
        }
        if !settings.is_private {
            let is_archive = |entry: &&DirEntry| {
                entry.kind != Kind::Directory && names::has_usual_suffix(&entry.name, &settings.archives.options)
            };
            let stem_of = |entry: &DirEntry| Some(name::stem_and_suffix(&entry.name)?.0.to_vec());
            let stems = try_collect(merged.entries.iter().filter(is_archive).filter_map(stem_of))?;
            for stem in stems.iter().filter(|stem| name::is_component(stem)) {
                merged.start_layer()?;
                if merged.has(stem) {
                    continue;
                }
                let status = match self.info(&name::join(path, stem)) {
                    Ok(info) => info.status,
                    Err(error) if error.is_out_of_memory() => return Err(error),
                    Err(_) => continue,
                };
                try_push(&mut merged.entries, DirEntry { name: stem.clone(), kind: status.kind, inode: status.id.1 })?;
            }
        }
        Ok(merged.entries)
    }

    /// Whether a mount or an archive on the way adds names to the real directory `path`.
    pub fn has_packed_layer(&self, path: &[u8]) -> Result<bool> {
        if self.is_plainly_real(path)? {
            return Ok(false);
        }
        let outcome = self.search(path, Want::Directory, &mut |candidate, whence| match candidate {
            Candidate::Passed(..) => Ok(false),
            Candidate::Real(real_path) => {
                let own = whence.place.and_then(|(directory, _)| directory.real());
                let is_own = own.is_none_or(|own| own.path.ends_with(real_path) || real_path == b".");
                Ok(whence.rank != Rank::Real || !is_own)
            }
            _ => Ok(true),
        });
        match outcome {
            Err(error) if error.is_absent() => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Whether its parent alone shows that nothing is packed at the directory `path`.
    ///
    /// A program such as `find` asks this of each directory once, so nothing is cached about `path` itself.
    fn is_plainly_real(&self, path: &[u8]) -> Result<bool> {
        let snapshot = self.snapshot();
        let normal = search::normalise(path, &snapshot.settings)?;
        let (typed, name) = search::split(&normal, Want::Anything);
        if name.is_empty() || snapshot.settings.case == Case::Folded {
            return Ok(false);
        }
        let known = snapshot.known(&typed);
        let ask_parent =
            |context: &Context, parent: &Arc<Directory>, _: &Snapshot| has_only_real(parent, name, context);
        Ok(self.in_directory(snapshot, known.as_ref(), None, (&typed, path), ask_parent)? == Some(true))
    }
}

/// Whether `name` is a real directory in `parent`, and no archive or mount is on the way to it.
fn has_only_real(parent: &Directory, name: &[u8], context: &Context) -> Step<bool> {
    parent.confirm(context)?;
    for layer in &parent.layers {
        let adds_nothing = match &layer.supply {
            Supply::Real(real) if layer.rank == Rank::Real => {
                if !real.watch.holds(context.reach) {
                    return Err(Stop::Stale);
                }
                real.list(context.reach)?
                    && real.with_stem(name, name::spelling_hash(name), Case::Exact).is_empty()
                    && matches!(real.entry(name, context.reach)?, RealEntry::Directory)
            }
            Supply::Packed { slot, .. } => slot.confirmed(context)?.is_none(),
            _ => false,
        };
        if !adds_nothing {
            return Ok(false);
        }
    }
    Ok(true)
}
