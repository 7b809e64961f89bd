//! Adding files to an archive and removing them.

use super::diff::ancestors;
use super::input::{Input, Item};
use super::packer::{Packer, Target};
use super::tree::Tree;
use super::{Observer, Options, Totals};
use crate::formats::tre::Effect;
use crate::os::is_same_file;
use crate::{Error, Result, name};

/// Changes to an archive. The removals come first.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    /// Paths in the archive, each with the real file or directory to put there.
    pub add: Vec<(Vec<u8>, Vec<u8>)>,
    /// Paths in the archive. A directory goes with all that it holds.
    pub remove: Vec<Vec<u8>>,
}

/// Writes the `.tre` at `path` anew with these changes, and with its header, compression, cipher and parity.
pub fn edit(path: &[u8], changes: &Edit, options: &Options, observer: &dyn Observer) -> Result<Totals> {
    let target = Target::new(path, options, observer)?;
    let source = target.old()?.ok_or_else(|| Error::os(libc::ENOENT, path))?;
    let archive = Input::of_archive(&source, false)?;
    let tre = archive.tre().ok_or_else(|| Error::invalid(path, "not a .tre archive"))?;
    if tre.volume().extent().start != 0 {
        return Err(Error::invalid(path, "the archive is appended to a program: edit the .tre, and append it again"));
    }

    // The options exclude only among what is added.
    let mut filter = target.filter();
    let nothing = Default::default();
    let exclude = std::mem::replace(&mut filter.exclude, &nothing);
    let mut tree = Tree::of(&archive, 0, &filter)?;
    filter.exclude = exclude;

    remove(&mut tree, &changes.remove).map_err(|(member, errno)| Error::os(errno, path).in_member(&member))?;
    let mut inputs = vec![archive.clone()];
    for (member, real) in &changes.add {
        if filter.never.iter().any(|never| is_same_file(never, real)) {
            return Err(Error::invalid(real, "an archive cannot hold itself or its key"));
        }
        let input = Input::real(real, &member_path(member)?);
        input.list(inputs.len(), &filter, &mut |member, item| {
            add(&mut tree, member, item).map_err(|(member, errno)| Error::os(errno, path).in_member(&member))
        })?;
        inputs.push(input);
    }

    let mut settings = options.settings(&inputs, &inputs).map_err(|error| error.or_of(path))?;
    settings.patch = archive.patch().cloned();
    // A key that is given only to open the archive must not become its new key.
    settings.cipher = tre.cipher();
    let mut packer = Packer::new(target, settings, Some(tre))?;
    packer.add_tree(&tree)?;
    packer.write(&inputs)
}

/// The member that is in the way or missing, and the `errno` that says which.
type Refusal = (Vec<u8>, i32);

/// `member` as the archive would spell it. It is empty for the root.
fn member_path(member: &[u8]) -> Result<Vec<u8>> {
    let path = name::without_dots(member);
    if path.is_empty() || name::is_clean(&path) {
        return Ok(path);
    }
    Err(Error::invalid(member, "a path in an archive cannot hold \"..\""))
}

fn remove(tree: &mut Tree, members: &[Vec<u8>]) -> std::result::Result<(), Refusal> {
    let paths: Vec<_> = members.iter().map(|member| name::without_dots(member)).collect();
    // All are looked up first, because one may lie inside another.
    for (path, member) in paths.iter().zip(members) {
        if path.is_empty() {
            return Err((member.clone(), libc::EINVAL));
        }
        if tree.get(path).is_none() {
            return Err((member.clone(), libc::ENOENT));
        }
    }
    for path in paths {
        tree.remove(&path);
    }
    Ok(())
}

/// Adds an item with the directories above it. A file never takes a directory's place, or the reverse.
fn add(tree: &mut Tree, path: &[u8], mut item: Item) -> std::result::Result<(), Refusal> {
    let visible = |tree: &Tree, path: &[u8]| tree.get(path).copied().filter(|old| old.effect != Effect::Deletes);
    for parent in ancestors(path).skip(1) {
        match visible(tree, parent) {
            Some(old) if old.is_dir => break,
            Some(_) => return Err((parent.to_vec(), libc::ENOTDIR)),
            None => tree.insert(parent, Item::directory(item.times)),
        }
    }
    match visible(tree, path) {
        Some(old) if old.is_dir && item.is_dir => return Ok(()),
        Some(old) if old.is_dir => return Err((path.to_vec(), libc::EISDIR)),
        Some(_) if item.is_dir => return Err((path.to_vec(), libc::ENOTDIR)),
        Some(old) => item.encrypted = old.encrypted,
        None => {}
    }
    tree.insert(path, item);
    Ok(())
}
