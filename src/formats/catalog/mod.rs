//! A directory tree in memory, for formats whose index is a flat list of names.
//!
//! A format numbers its items, and adds each one's name. The catalog makes the directories that the names imply, and
//! lists each directory in the order in which its names were added.

mod building;
mod links;
mod stored_names;

use super::encoding::NameEncoding;
use super::{Entry, Prefetch, Visit, prefault};
use crate::name::{self, Case, Query};
use crate::os::{Kind, prefetch};
use crate::source::try_with_capacity;
use crate::{Error, Result};
use hashbrown::{HashMap, HashTable};
use stored_names::Alias;

/// The root directory's node.
const ROOT: u32 = 0;
/// No node, or no item.
const NONE: u32 = u32::MAX;

/// Where a path is in [`Catalog::names`].
#[derive(Clone, Copy)]
#[repr(Rust, packed(2))]
struct Span {
    start: u32,
    len: u16,
}

impl Span {
    #[inline]
    fn of(self, names: &[u8]) -> &[u8] {
        &names[self.start as usize..][..self.len.into()]
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// A directory that only its contents imply shares the bytes of their path.
    path: Span,
    kind: Kind,
    /// The format's number for it, or `NONE` for an implied directory.
    item: u32,
    last_child: u32,
    /// Siblings form a ring, so the one after the last is the first.
    next_sibling: u32,
}

impl Node {
    fn new(path: Span, kind: Kind) -> Self {
        Self { path, kind, item: NONE, last_child: NONE, next_sibling: NONE }
    }
}

/// What becomes of a file when a later one has the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Duplicates {
    Replaced,
    Reported,
    Numbered,
}

/// Maps paths to the format's item numbers. An [`Entry`]'s `id` is the number of a node here.
pub struct Catalog {
    archive: Vec<u8>,
    names: Vec<u8>,
    nodes: Vec<Node>,
    /// The nodes, by the folded hash of their paths.
    table: HashTable<u32>,
    /// Other spellings of the paths, by their folded hash.
    aliases: HashTable<Alias>,
    /// The entries that are never served, each with the reason.
    pub skipped: Vec<Error>,

    /// Whether names that differ only in ASCII case are one name.
    ignores_ascii_case: bool,
    backslash_separates: bool,
    encoding: NameEncoding,
    duplicates: Duplicates,

    has_links: bool,
    has_legacy_names: bool,
    ran_out_of_memory: bool,
    /// The directory of the name that was added last. The next name is usually in it too.
    last_parent: u32,
    last_added: u32,
    /// For each node that had duplicates, the number that the latest of them was given.
    duplicate_numbers: HashMap<u32, u32>,
}

impl Catalog {
    /// An empty catalog with room for `expected` names. Of two files with one name, the later one wins.
    pub fn new(archive: &[u8], expected: usize, ignores_ascii_case: bool) -> Self {
        // The room is a hint: where it cannot be had, the tables grow as names come.
        let room = expected.saturating_add(expected / 16 + 1);
        let mut table = HashTable::new();
        let _ = table.try_reserve(room, |_| 0);
        let mut nodes = prefault::with_capacity(room).unwrap_or_default();
        nodes.push(Node::new(Span { start: 0, len: 0 }, Kind::Directory));
        Self {
            archive: archive.into(),
            names: Vec::new(),
            nodes,
            table,
            aliases: HashTable::new(),
            skipped: Vec::new(),
            ignores_ascii_case,
            backslash_separates: false,
            encoding: NameEncoding::default(),
            duplicates: Duplicates::Replaced,
            has_links: false,
            has_legacy_names: false,
            ran_out_of_memory: false,
            last_parent: ROOT,
            last_added: ROOT,
            duplicate_numbers: HashMap::new(),
        }
    }

    /// Makes room in a new catalog for names of this many bytes in all.
    pub fn with_room_for_names(self, bytes: usize) -> Self {
        Self { names: try_with_capacity(bytes).unwrap_or_default(), ..self }
    }

    /// Keeps the earlier files of one name as `NAME~1`, `NAME~2` and so on. The last one is `NAME`.
    pub fn numbering_duplicates(self) -> Self {
        Self { duplicates: Duplicates::Numbered, ..self }
    }

    /// Puts each file that a later one hides into [`skipped`](Self::skipped).
    pub fn reporting_duplicates(self) -> Self {
        Self { duplicates: Duplicates::Reported, ..self }
    }

    /// Sets how [`add_stored`](Self::add_stored) decodes names that are not UTF-8.
    pub fn with_encoding(self, encoding: NameEncoding) -> Self {
        Self { encoding, ..self }
    }

    /// Makes [`add_stored`](Self::add_stored) take `\` as a separator.
    pub fn with_backslashes(self) -> Self {
        Self { backslash_separates: true, ..self }
    }

    /// Fails if memory ran out while names were added. Call it after the last one.
    pub fn check_complete(&self) -> Result<()> {
        if self.ran_out_of_memory { Err(Error::os(libc::ENOMEM, &self.archive)) } else { Ok(()) }
    }

    /// A node's path.
    #[inline]
    pub fn path(&self, node: u64) -> &[u8] {
        self.nodes[node as usize].path.of(&self.names)
    }

    /// The format's number for a node; `None` for an implied directory.
    #[inline]
    pub fn item(&self, node: u64) -> Option<usize> {
        let item = self.nodes.get(node as usize)?.item;
        (item != NONE).then_some(item as usize)
    }

    /// The node with this path, or else with this stored name. It follows no links.
    #[inline]
    pub fn find(&self, query: &Query) -> Option<u64> {
        if query.path.is_empty() {
            return Some(ROOT.into());
        }
        let mut node = self.find_exact(query.path, query.hash);
        if node.is_none() && (query.case == Case::Folded || !self.aliases.is_empty()) {
            node = self.find_other_spelling(query);
        }
        node.map(u64::from)
    }

    #[inline]
    fn find_exact(&self, path: &[u8], hash: u64) -> Option<u32> {
        self.table.find(hash, |&node| self.is_named(node, path)).copied()
    }

    fn find_folded(&self, query: &Query) -> Option<u32> {
        self.table.find(query.hash, |&node| query.case.same(self.path(node.into()), query.path)).copied()
    }

    #[inline]
    fn is_named(&self, node: u32, path: &[u8]) -> bool {
        let own = self.path(node.into());
        own == path || (self.ignores_ascii_case && own.eq_ignore_ascii_case(path))
    }

    /// Serves [`Archive::prefetch`](super::Archive::prefetch), for a format whose items are `items`.
    pub fn prefetch<T>(&self, hash: u64, step: Prefetch, items: &[T]) {
        let Some(&node) = self.table.find(hash, |_| true) else { return };
        let node = &self.nodes[node as usize];
        if step == Prefetch::Slot {
            return prefetch(node);
        }
        prefetch(&self.names[node.path.start as usize]);
        if let Some(item) = items.get(node.item as usize) {
            prefetch(item);
        }
    }

    /// A node's entry. `size` gives a file's length by its item number.
    #[inline]
    pub fn entry(&self, node: u64, size: impl FnOnce(usize) -> u64) -> Entry {
        let Node { kind, item, .. } = self.nodes[node as usize];
        let size = if kind == Kind::File { size(item as usize) } else { 0 };
        Entry::plain(kind, size, node)
    }

    /// Visits what is in `dir`, in stored order.
    pub fn list(&self, dir: &Entry, entry_of: impl Fn(u64) -> Entry, visit: Visit) -> Result<()> {
        let last = self.nodes[dir.id as usize].last_child;
        if last == NONE {
            return Ok(());
        }
        let mut node = last;
        loop {
            node = self.nodes[node as usize].next_sibling;
            let (_, leaf) = name::split_last(self.path(node.into()));
            visit(leaf, &entry_of(node.into()))?;
            if node == last {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(catalog: &Catalog) -> Vec<(String, u64)> {
        let mut names = Vec::new();
        let entry_of = |node| catalog.entry(node, |item| item as u64);
        let mut visit = |name: &[u8], entry: &Entry| {
            names.push((String::from_utf8(name.into()).unwrap(), entry.size));
            Ok(())
        };
        catalog.list(&entry_of(0), entry_of, &mut visit).unwrap();
        names
    }

    #[test]
    fn numbered_duplicates_keep_their_places() {
        let mut catalog = Catalog::new(b"test", 0, false).numbering_duplicates();
        for (item, name) in ["Z", "THINGS~2", "THINGS", "A", "THINGS", "THINGS"].iter().enumerate() {
            catalog.add(name.as_bytes(), false, item);
        }
        let expected = ["Z", "THINGS~2", "THINGS~1", "A", "THINGS~3", "THINGS"];
        assert_eq!(listing(&catalog), expected.map(String::from).into_iter().zip(0..).collect::<Vec<_>>());
        for (item, name) in expected.iter().enumerate() {
            let node = catalog.find(&Query::new(name.as_bytes(), Case::Exact)).unwrap();
            assert_eq!(catalog.item(node), Some(item));
        }
    }

    #[test]
    fn a_directory_wins_over_a_file_in_either_order() {
        for names in [["a", "a/b"], ["a/b", "a"]] {
            let mut catalog = Catalog::new(b"test", 0, false);
            for (item, name) in names.iter().enumerate() {
                catalog.add(name.as_bytes(), false, item);
            }
            assert!(catalog.find(&Query::new(b"a/b", Case::Exact)).is_some());
            assert_eq!(listing(&catalog), [("a".into(), 0)]);
            assert_eq!(catalog.skipped.len(), 1);
        }
    }
}
