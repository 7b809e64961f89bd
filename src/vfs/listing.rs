//! Listing a directory of the merged tree.

use super::search::{Candidate, Want, search};
use super::{dos, names};
use crate::Result;
use crate::error::Context;
use crate::name::{self, Case};
use crate::os::{self, Kind};
use hashbrown::HashTable;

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

/// The names so far. A directory that only one layer has is never hashed.
struct Merged {
    case: Case,
    entries: Vec<DirEntry>,
    /// The entries of the layers above the current one.
    above: HashTable<(u64, usize)>,
}

impl Merged {
    fn next_layer(&mut self) {
        self.above.reserve(self.entries.len() - self.above.len(), |known| known.0);
        for (number, entry) in self.entries.iter().enumerate().skip(self.above.len()) {
            let hash = name::folded_hash(&entry.name);
            self.above.insert_unique(hash, (hash, number), |known| known.0);
        }
    }

    fn has(&self, name: &[u8]) -> bool {
        let is_it = |known: &(u64, usize)| self.case.same(&self.entries[known.1].name, name);
        !self.above.is_empty() && self.above.find(name::folded_hash(name), is_it).is_some()
    }

    fn add(&mut self, name: &[u8], kind: Kind, inode: u64) {
        if !self.has(name) {
            self.entries.push(DirEntry { name: name.into(), kind, inode });
        }
    }
}

/// The names in `path` but `.` and `..`, each once, in no particular order.
///
/// An archive is listed, and so is the directory that it stands for if its suffix is a usual one. To list the others
/// would take reading every file.
pub fn read_dir(path: &[u8]) -> Result<Vec<DirEntry>> {
    let (mut merged, mut exists) = (Merged { case: dos::case(), entries: Vec::new(), above: HashTable::new() }, false);
    let outcome = search(path, Want::Directory, &mut |candidate| {
        if !matches!(candidate, Candidate::Passed(_)) {
            merged.next_layer();
        }
        match candidate {
            Candidate::Real(path) => {
                os::read_dir(path, |name, kind, inode| merged.add(name, kind, inode)).about(path)?
            }
            Candidate::Member(place) => place.loaded.archive.list(&place.entry, &mut |name, entry| {
                merged.add(name, entry.kind, entry.id + 1);
                Ok(())
            })?,
            Candidate::TowardsMount(name) => merged.add(name, Kind::Directory, 1),
            Candidate::Passed(_) => return Ok(false),
        }
        exists = true;
        Ok(false)
    });
    outcome.or_else(|error| if exists && error.is_absent() { Ok(()) } else { Err(error) })?;

    let archives =
        merged.entries.iter().filter(|entry| entry.kind != Kind::Directory && names::has_usual_suffix(&entry.name));
    let stems: Vec<_> = archives.filter_map(|entry| Some(name::stem_and_suffix(&entry.name)?.0.to_vec())).collect();
    for stem in stems.iter().filter(|stem| name::is_component(stem)) {
        merged.next_layer();
        if !merged.has(stem)
            && let Ok(info) = super::info(&name::join(path, stem))
        {
            merged.add(stem, info.status.kind, info.status.id.1);
        }
    }
    Ok(merged.entries)
}
