//! Adding names to a catalog.

use super::{Catalog, Duplicates, NONE, Node, ROOT, Span};
use crate::Error;
use crate::name::{self, MAX_PATH};
use crate::os::Kind;
use std::collections::TryReserveError;

/// Past this many names that differ only in case, further ones are refused, because each is compared with all.
pub(super) const MOST_TWINS: usize = 256;

/// Why a name was not added.
pub(super) enum Refusal {
    Skipped(&'static str),
    OutOfMemory,
}

impl From<TryReserveError> for Refusal {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl Catalog {
    /// Adds a path, less any `.` and spare slashes. A directory wins over a file of the same name.
    #[inline]
    pub fn add(&mut self, path: &[u8], is_dir: bool, item: usize) {
        self.add_node(path, is_dir, item);
    }

    /// Records an entry that is never served.
    pub fn skip(&mut self, stored: &[u8], cause: &'static str) {
        if self.skipped.try_reserve(1).is_ok() {
            self.skipped.push(Error::invalid(&self.archive, cause).in_member(stored));
        } else {
            self.ran_out_of_memory = true;
        }
    }

    /// Does the work of [`add`](Self::add), and gives the node unless the name was refused.
    pub(super) fn add_node(&mut self, path: &[u8], is_dir: bool, item: usize) -> Option<u32> {
        if self.ran_out_of_memory {
            return None;
        }
        match self.try_add(path, is_dir, item) {
            Ok(node) => {
                self.last_added = node;
                return Some(node);
            }
            Err(Refusal::Skipped(cause)) => self.skip(path, cause),
            Err(Refusal::OutOfMemory) => self.ran_out_of_memory = true,
        }
        None
    }

    fn try_add(&mut self, path: &[u8], is_dir: bool, item: usize) -> Result<u32, Refusal> {
        if item >= NONE as usize {
            return Err(Refusal::Skipped("the archive has too many entries"));
        }
        let is_beside_last = self.is_in_last_parent(path);
        if !is_beside_last && !name::is_clean(path) {
            let cleaned = name::without_dots(path);
            if cleaned.is_empty() && is_dir {
                return Ok(ROOT);
            }
            if !name::is_clean(&cleaned) {
                return Err(Refusal::Skipped("the name is empty, holds a NUL or climbs out with .."));
            }
            return self.try_add(&cleaned, is_dir, item);
        }
        let span = self.store(path)?;
        if !is_beside_last {
            self.last_parent = self.directory(span.start, name::split_last(path).0)?;
        }
        let kind = if is_dir { Kind::Directory } else { Kind::File };
        let mut node = self.find_or_append(span, path, kind, self.last_parent)?;
        let known = self.nodes[node as usize];
        if !is_dir && known.kind == Kind::Directory {
            return Err(Refusal::Skipped("a directory has the same name"));
        }
        if !is_dir && known.item != NONE {
            node = self.displace(node, span, path)?;
        }
        let added = &mut self.nodes[node as usize];
        added.path = span;
        added.kind = kind;
        added.item = item as u32;
        Ok(node)
    }

    /// Whether `path` is the last parent's and one more component. That proves it clean, and saves finding its parent.
    #[inline]
    fn is_in_last_parent(&self, path: &[u8]) -> bool {
        let parent = self.path(self.last_parent.into());
        match path.strip_prefix(parent) {
            Some(leaf) if parent.is_empty() => name::is_component(leaf),
            Some([b'/', leaf @ ..]) => name::is_component(leaf),
            _ => false,
        }
    }

    /// Copies a path into the catalog's own memory.
    #[inline]
    pub(super) fn store(&mut self, path: &[u8]) -> Result<Span, Refusal> {
        if path.len() > MAX_PATH || self.names.len() + path.len() >= NONE as usize {
            return Err(Refusal::Skipped("the name is longer than 4,095 bytes, or all names together pass 4 GiB"));
        }
        let span = Span { start: self.names.len() as u32, len: path.len() as u16 };
        self.names.try_reserve(path.len())?;
        self.names.extend_from_slice(path);
        Ok(span)
    }

    /// The node of the directory `path`, whose bytes are stored at `start`. It is made with its parents if need be.
    fn directory(&mut self, start: u32, path: &[u8]) -> Result<u32, Refusal> {
        if path.is_empty() {
            return Ok(ROOT);
        }
        let known = self.find_exact(path, name::folded_hash(path));
        if let Some(node) = known.filter(|&node| self.nodes[node as usize].kind == Kind::Directory) {
            return Ok(node);
        }
        let mut node = ROOT;
        for end in memchr::memchr_iter(b'/', path).chain([path.len()]) {
            node = self.find_or_append(Span { start, len: end as u16 }, &path[..end], Kind::Directory, node)?;
        }
        Ok(node)
    }

    /// The node that has this path, or else a new one. A file that is in the way of a directory becomes one.
    #[inline]
    fn find_or_append(&mut self, span: Span, path: &[u8], kind: Kind, parent: u32) -> Result<u32, Refusal> {
        let hash = name::folded_hash(path);
        let mut twins = 0;
        let known = self.table.find(hash, |&node| {
            twins += 1;
            self.is_named(node, path)
        });
        let Some(&node) = known else {
            if twins > MOST_TWINS {
                return Err(Refusal::Skipped("too many names differ from it only in case"));
            }
            return self.append(Node::new(span, kind), hash, parent);
        };
        let known = &mut self.nodes[node as usize];
        if kind == Kind::Directory && known.kind != Kind::Directory {
            known.kind = Kind::Directory;
            known.item = NONE;
            self.skip(path, "a directory has the same name");
        }
        Ok(node)
    }

    /// Makes a node the last child of `parent`.
    #[inline]
    fn append(&mut self, new: Node, hash: u64, parent: u32) -> Result<u32, Refusal> {
        let node = self.nodes.len() as u32;
        self.nodes.try_reserve(1)?;
        self.nodes.push(Node { next_sibling: node, ..new });
        self.index(node, hash)?;
        let previous = std::mem::replace(&mut self.nodes[parent as usize].last_child, node);
        if previous != NONE {
            let first = std::mem::replace(&mut self.nodes[previous as usize].next_sibling, node);
            self.nodes[node as usize].next_sibling = first;
        }
        Ok(node)
    }

    #[inline]
    fn index(&mut self, node: u32, hash: u64) -> Result<(), Refusal> {
        let hash_of = |&node: &u32| name::folded_hash(self.nodes[node as usize].path.of(&self.names));
        self.table.try_reserve(1, hash_of).map_err(|_| Refusal::OutOfMemory)?;
        self.table.insert_unique(hash, node, hash_of);
        Ok(())
    }

    /// Deals with the file `earlier`, whose path is added again, and gives the node for the later one.
    #[cold]
    fn displace(&mut self, earlier: u32, span: Span, path: &[u8]) -> Result<u32, Refusal> {
        match self.duplicates {
            Duplicates::Replaced => return Ok(earlier),
            Duplicates::Reported => {
                self.skip(path, "a later member has the same name, and hides this one");
                return Ok(earlier);
            }
            Duplicates::Numbered => {}
        }
        let mut number = self.duplicate_numbers.remove(&earlier).unwrap_or(0);
        let numbered = loop {
            number += 1;
            let numbered = [self.path(earlier.into()), format!("~{number}").as_bytes()].concat();
            if self.find_exact(&numbered, name::folded_hash(&numbered)).is_none() {
                break numbered;
            }
        };
        let numbered_span = self.store(&numbered)?;
        let hash = name::folded_hash(path);
        if let Ok(entry) = self.table.find_entry(hash, |&node| node == earlier) {
            entry.remove();
        }
        self.nodes[earlier as usize].path = numbered_span;
        self.index(earlier, name::folded_hash(&numbered))?;
        let later = self.append(Node::new(span, Kind::File), hash, self.last_parent)?;
        self.duplicate_numbers.try_reserve(1).map_err(|_| Refusal::OutOfMemory)?;
        self.duplicate_numbers.insert(later, number);
        Ok(later)
    }
}
