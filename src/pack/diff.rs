//! Writing a patch: the files that differ between two trees, and the paths that are gone.

use super::input::{Input, Item, file_name};
use super::packer::{Packer, Target};
use super::tree::{Digests, Tree};
use super::{Observer, Options, Totals};
use crate::formats::Patch;
use crate::{Error, Result, name};
use std::collections::HashSet;

/// Writes a patch at `path` that gives `new` when it is mounted over `old`.
pub fn diff(old: &Input, new: &Input, path: &[u8], options: &Options, observer: &dyn Observer) -> Result<Totals> {
    let inputs = [old.clone(), new.clone()];
    for input in &inputs {
        if input.patch().is_some() {
            return Err(Error::invalid(input.name(), "it is a patch: merge it with its base by ppak pack first"));
        }
        if input.source().is_some_and(|source| source.lies_in(path)) {
            return Err(Error::invalid(path, "the patch must go into another file than those that are compared"));
        }
    }
    let target = Target::new(path, options, observer)?;
    let old_tree = Tree::of(old, 0, &target.filter())?;
    let new_tree = Tree::of(new, 1, &target.filter())?;
    let old_side = Side { digests: old_tree.digests(&inputs)?, tree: &old_tree };
    let new_side = Side { digests: new_tree.digests(&inputs)?, tree: &new_tree };

    let mut settings = options.settings(&inputs, &inputs[1..]).map_err(|error| error.or_of(path))?;
    for (input, tree) in [(old, &old_tree), (new, &new_tree)] {
        if settings.cipher.is_none() && tree.items().any(|(_, item)| item.encrypted == Some(true)) {
            target.allow_plain(&format!("{} is encrypted", name::Shown(input.name())))?;
        }
    }
    let result = new.identity().unwrap_or(new_side.digests.identity);
    settings.identity = Some(result);
    settings.patch =
        Some(Patch { base: old.identity().unwrap_or(old_side.digests.identity), result, base_name: describe(old) });
    let mut packer = Packer::new(target, settings, new.tre().or(old.tre()))?;
    packer.add_tree(&changes(&old_side, &new_side))?;
    packer.write(&inputs)
}

/// One of the two trees that are compared.
struct Side<'a> {
    tree: &'a Tree,
    digests: Digests<'a>,
}

/// What messages call the base: its file name, and its version if it has one.
fn describe(base: &Input) -> String {
    let file_name = String::from_utf8_lossy(&file_name(base.name())).into_owned();
    match base.tre().map(|tre| &tre.metadata().version) {
        Some(version) if !version.is_empty() => format!("{file_name} (version {version})"),
        _ => file_name,
    }
}

fn changes(old: &Side, new: &Side) -> Tree {
    let mut patch = Tree::default();
    let mut folded_deletions = HashSet::new();
    for (path, old_item) in old.tree.items() {
        let survives = new.tree.get(path).is_some_and(|new_item| new_item.is_dir == old_item.is_dir);
        // A directory's marker also deletes all that it holds.
        if !survives && new.tree.has_parent_of(path) {
            insert_with_parents(&mut patch, new.tree, path, Item::deletion());
            folded_deletions.insert(name::fold(path));
        }
    }
    for (path, new_item) in new.tree.items() {
        let is_unchanged = old.tree.get(path).is_some_and(|old_item| {
            old_item.is_dir == new_item.is_dir
                && old_item.executable == new_item.executable
                && old.digests.files.get(path) == new.digests.files.get(path)
        });
        // Where case is ignored, a deletion also hides the names that differ from it only in case.
        let is_hidden = ancestors(&name::fold(path)).any(|path| folded_deletions.contains(path));
        if path.is_empty() || !is_unchanged || is_hidden {
            insert_with_parents(&mut patch, new.tree, path, *new_item);
        }
    }
    patch
}

/// `path`, and then each directory above it but the root.
pub(super) fn ancestors(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(path), |path| Some(name::split_last(path).0)).take_while(|path| !path.is_empty())
}

fn insert_with_parents(patch: &mut Tree, new: &Tree, path: &[u8], item: Item) {
    patch.insert(path, item);
    for parent in ancestors(path).skip(1) {
        if let (None, Some(dir)) = (patch.get(parent), new.get(parent)) {
            patch.insert(parent, *dir);
        }
    }
}
