//! A directory tree in memory, for formats whose index is a flat list of names.

use super::{Entry, Visit};
use crate::formats::Prefetch;
use crate::name::{self, Case, MAX_PATH, Query};
use crate::os::{Kind, prefetch};
use crate::{Error, Result};
use hashbrown::HashTable;
use std::borrow::Cow;

/// Past this many names that differ only in case, further ones are refused, because each is compared with all.
const MOST_TWINS: usize = 256;
const NONE: u32 = u32::MAX;

struct Node {
    /// Its path in `names`. A directory that only its contents imply shares their bytes.
    start: u32,
    len: u16,
    is_dir: bool,
    hash: u32,
    /// The format's number for it, or `NONE` for an implied directory.
    item: u32,
    first_child: u32,
    next_sibling: u32,
}

/// Maps paths to the format's item numbers. An [`Entry`]'s `id` is the number of a node here.
pub struct Catalog {
    archive: Vec<u8>,
    names: Vec<u8>,
    nodes: Vec<Node>,
    table: HashTable<u32>,
    /// Whether names that differ only in ASCII case are one name.
    ignores_ascii_case: bool,
    last_parent: u32,
    pub skipped: Vec<Error>,
}

/// The table takes its tags from the top bits and its slots from the bottom ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Catalog {
    pub fn new(archive: &[u8], expected: usize, ignores_ascii_case: bool) -> Self {
        let mut nodes = Vec::with_capacity(expected + 1);
        nodes.push(Node { start: 0, len: 0, is_dir: true, hash: 0, item: NONE, first_child: NONE, next_sibling: NONE });
        let table = HashTable::with_capacity(expected);
        Self {
            archive: archive.into(),
            names: Vec::new(),
            nodes,
            table,
            ignores_ascii_case,
            last_parent: 0,
            skipped: Vec::new(),
        }
    }

    /// Adds a name, less any `.` and spare slashes. The last of two wins, but a directory wins over a file.
    pub fn add(&mut self, stored: &[u8], is_dir: bool, item: usize) {
        let mut path = Cow::Borrowed(stored);
        if !name::is_clean(&path) {
            path = Cow::Owned(name::without_dots(&path));
            if path.is_empty() && is_dir {
                return;
            } else if !name::is_clean(&path) {
                return self.skip(stored, "the name is empty, holds a NUL or climbs out with ..");
            }
        }
        if path.len() > MAX_PATH || self.names.len() + path.len() >= NONE as usize || item >= NONE as usize {
            return self.skip(stored, "the name is longer than 4,095 bytes, or all names together pass 4 GiB");
        }
        let start = self.names.len() as u32;
        self.names.extend_from_slice(&path);
        match self
            .directory(start, name::split_last(&path).0)
            .and_then(|parent| self.place(start, &path, parent, is_dir))
        {
            Some(node) if self.nodes[node].is_dir == is_dir => {
                (self.nodes[node].item, self.nodes[node].start) = (item as u32, start);
            }
            Some(_) => self.skip(stored, "a directory has the same name"),
            None => self.skip(stored, "too many names differ from it only in case"),
        }
    }

    pub fn skip(&mut self, stored: &[u8], cause: &'static str) {
        self.skipped.push(Error::invalid(&self.archive, cause).in_member(stored));
    }

    /// The node of the directory `path`, whose bytes are at `start`, made with its parents if need be.
    fn directory(&mut self, start: u32, path: &[u8]) -> Option<u32> {
        if self.path(self.last_parent.into()) != path {
            let known = self.find(&Query::new(path, Case::Exact)).filter(|&node| self.nodes[node as usize].is_dir);
            self.last_parent = match known {
                Some(node) => node as u32,
                None => memchr::memchr_iter(b'/', path)
                    .chain([path.len()])
                    .try_fold(0, |parent, end| self.place(start, &path[..end], parent, true).map(|node| node as u32))?,
            };
        }
        Some(self.last_parent)
    }

    fn place(&mut self, start: u32, path: &[u8], parent: u32, is_dir: bool) -> Option<usize> {
        let (hash, mut twins) = (name::folded_hash(path) as u32, 0);
        let known = self.table.find(spread(hash), |&node| {
            twins += 1;
            self.nodes[node as usize].hash == hash && self.is_named(node, path)
        });
        if let Some(node) = known.map(|&node| node as usize) {
            if is_dir && !self.nodes[node].is_dir {
                self.skip(path, "a directory has the same name");
                (self.nodes[node].is_dir, self.nodes[node].item) = (true, NONE);
            }
            return Some(node);
        }
        if twins > MOST_TWINS {
            return None;
        }
        let node = self.nodes.len() as u32;
        let next_sibling = std::mem::replace(&mut self.nodes[parent as usize].first_child, node);
        self.nodes.push(Node {
            start,
            len: path.len() as u16,
            is_dir,
            hash,
            item: NONE,
            first_child: NONE,
            next_sibling,
        });
        self.table.insert_unique(spread(hash), node, |&node| spread(self.nodes[node as usize].hash));
        Some(node as usize)
    }

    #[inline(always)]
    fn is_named(&self, node: u32, path: &[u8]) -> bool {
        let own = self.path(node.into());
        own == path || (self.ignores_ascii_case && own.eq_ignore_ascii_case(path))
    }

    #[inline(always)]
    pub fn path(&self, node: u64) -> &[u8] {
        let node = &self.nodes[node as usize];
        &self.names[node.start as usize..][..node.len.into()]
    }

    /// The format's number for a node; `None` for an implied directory.
    pub fn item(&self, node: u64) -> Option<usize> {
        Some(self.nodes.get(node as usize)?.item).filter(|&item| item != NONE).map(|item| item as usize)
    }

    #[inline]
    pub fn find(&self, &Query { path, hash, case }: &Query) -> Option<u64> {
        if path.is_empty() {
            return Some(0);
        }
        let hash = spread(hash as u32);
        let folded = || self.table.find(hash, |&node| case == Case::Folded && case.same(self.path(node.into()), path));
        self.table.find(hash, |&node| self.is_named(node, path)).or_else(folded).map(|&node| node.into())
    }

    /// Serves [`Archive::prefetch`](super::Archive::prefetch), for a format whose items are `items`.
    pub fn prefetch<T>(&self, hash: u64, step: Prefetch, items: &[T]) {
        let Some(node) = self.table.find(spread(hash as u32), |_| true).map(|&node| &self.nodes[node as usize]) else {
            return;
        };
        if step == Prefetch::Record {
            self.names.get(node.start as usize).inspect(|thing| prefetch(*thing));
            items.get(node.item as usize).inspect(|thing| prefetch(*thing));
        } else {
            prefetch(node);
        }
    }

    /// A node's entry. `size` gives a file's length by its item number.
    pub fn entry(&self, node: u64, size: impl FnOnce(usize) -> u64) -> Entry {
        match self.item(node).filter(|_| !self.nodes[node as usize].is_dir) {
            Some(item) => Entry::plain(Kind::File, size(item), node),
            None => Entry::plain(Kind::Directory, 0, node),
        }
    }

    pub fn list(&self, dir: &Entry, entry_of: impl Fn(u64) -> Entry, visit: Visit) -> Result<()> {
        let mut node = self.nodes[dir.id as usize].first_child;
        while node != NONE {
            visit(name::split_last(self.path(node.into())).1, &entry_of(node.into()))?;
            node = self.nodes[node as usize].next_sibling;
        }
        Ok(())
    }
}
