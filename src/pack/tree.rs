//! The items of one or more inputs, held in memory so that they can be combined and compared.

use super::input::{Filter, Input, Item};
use crate::error::Context;
use crate::formats::tre::{Effect, Identity};
use crate::{Result, name};
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use xxhash_rust::xxh3::Xxh3;

/// A path that sorts as an archive's index does: a directory, then all that it holds, then its next sibling.
#[derive(Clone, PartialEq, Eq)]
struct TreePath(Vec<u8>);

impl Ord for TreePath {
    fn cmp(&self, other: &Self) -> Ordering {
        name::components(&self.0).cmp(name::components(&other.0))
    }
}

impl PartialOrd for TreePath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Items by their paths. The root's is empty.
#[derive(Default)]
pub(super) struct Tree(BTreeMap<TreePath, Item>);

/// What reading every file of a tree shows.
pub(super) struct Digests<'a> {
    pub identity: [u8; 16],
    /// The hash of each file's content, by its path.
    pub files: HashMap<&'a [u8], u128>,
}

impl Tree {
    /// The items of `input`, with the markers of its deletions if it is a patch.
    pub fn of(input: &Input, number: usize, filter: &Filter) -> Result<Self> {
        let mut tree = Self::default();
        tree.lay_over(input, number, filter, true)?;
        Ok(tree)
    }

    /// Applies the deletions of `input`, and then puts its items over those that are here.
    ///
    /// A tree that `is_patch` also keeps the deletions, for the layers below it.
    pub fn lay_over(&mut self, input: &Input, number: usize, filter: &Filter, is_patch: bool) -> Result<()> {
        for path in input.deletions()? {
            self.remove(&path);
            if is_patch {
                self.insert(&path, Item::deletion());
            }
        }
        input.list(number, filter, &mut |path, item| {
            self.insert(path, item);
            Ok(())
        })
    }

    pub fn get(&self, path: &[u8]) -> Option<&Item> {
        self.0.get(&TreePath(path.to_vec()))
    }

    /// Whether the directory that `path` lies in is here.
    pub fn has_parent_of(&self, path: &[u8]) -> bool {
        let (parent, _) = name::split_last(path);
        self.get(parent).is_some_and(|item| item.is_dir)
    }

    /// Puts `item` in the place of what has that path. Only a directory keeps the content of a directory.
    pub fn insert(&mut self, path: &[u8], mut item: Item) {
        if let Some(old) = self.get(path).copied() {
            if old.effect != Effect::Adds && item.effect == Effect::Adds {
                item.effect = Effect::Replaces;
            }
            item.compressed = item.compressed.or(old.compressed);
            if old.is_dir && !item.is_dir {
                self.remove(path);
            }
        }
        self.0.insert(TreePath(path.to_vec()), item);
    }

    /// Removes what has that path, with all that it holds.
    pub fn remove(&mut self, path: &[u8]) {
        let from_path = self.0.range(TreePath(path.to_vec())..).map(|(key, _)| key);
        let inside = from_path.take_while(|key| name::Case::Exact.below(path, &key.0).is_some());
        for key in inside.cloned().collect::<Vec<_>>() {
            self.0.remove(&key);
        }
    }

    /// All paths and items, in the order of an archive's index.
    pub fn items(&self) -> impl Iterator<Item = (&[u8], &Item)> {
        self.0.iter().map(|(path, item)| (&path.0[..], item))
    }

    /// Reads every file from its input, in the order in which they are stored there.
    pub fn digests(&self, inputs: &[Input]) -> Result<Digests<'_>> {
        let is_file = |item: &Item| !item.is_dir && item.effect != Effect::Deletes;
        let mut in_stored_order: Vec<_> = self.items().filter(|(_, item)| is_file(item)).collect();
        in_stored_order.sort_by_key(|(_, item)| item.origin);

        let mut identity = Identity::default();
        let mut files = HashMap::new();
        let mut hashers = io::BufWriter::with_capacity(256 << 10, Hashers::default());
        for (path, item) in in_stored_order {
            let mut content = inputs[item.origin.input].open(path)?.reader;
            let size = io::copy(&mut content, &mut hashers).about(path)?;
            hashers.flush().about(path)?;
            let Hashers { crc32, xxh3 } = std::mem::take(hashers.get_mut());
            identity.add_file(path, size, crc32.finalize());
            files.insert(path, xxh3.digest128());
        }
        Ok(Digests { identity: identity.finish(), files })
    }
}

/// An identity is made from CRC-32s, which are too short to decide whether a file has changed.
#[derive(Default)]
struct Hashers {
    crc32: crc32fast::Hasher,
    xxh3: Xxh3,
}

impl Write for Hashers {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.crc32.update(bytes);
        self.xxh3.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
