//! Private trees. Each export checks its pointers and calls [`Tree`].

// The header declares things in this order, which blank lines keep rustfmt from sorting.
pub(super) mod mounts;

pub(super) mod files;
pub(super) mod settings;

mod formats;

use super::boundary::{borrow, call, guard};
use crate::{Error, Result, Tree};

/// A tree of mounts with its own write directory, keys and settings. Any thread may use it.
///
/// Wherever a call takes one, NULL means the default tree, which is the one that `ppfopen` uses.
pub struct ppTree(Tree);

/// # Safety
/// `tree` is NULL, or came from `ppf_tree_new` and has not been freed.
unsafe fn tree_of<'a>(tree: *const ppTree) -> &'a Tree {
    // SAFETY: the caller vouches for it.
    unsafe { tree.as_ref() }.map_or(Tree::global(), |tree| &tree.0)
}

/// Copies a table of callbacks. Every version of a table starts with its version, which says how long it is.
///
/// # Safety
/// `table` is NULL, or leads to a table of the version that it states.
unsafe fn copy_table<T: Copy>(table: *const T, known_version: u32) -> Result<T> {
    // SAFETY: the caller vouches for the version, and the rest is read only if the version is that of `T`.
    unsafe {
        match *borrow(table.cast::<u32>())? {
            version if version == known_version => Ok(*table),
            version => Err(Error::invalid("", format!("the table has version {version}, and not {known_version}"))),
        }
    }
}

/// Makes an empty private tree. It holds only what is mounted, and no name leaves it.
///
/// Names are taken from its root, with or without a leading slash. One that would leave the tree, by "..", a drive or
/// a link, fails with EACCES.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_tree_new() -> *mut ppTree {
    call(std::ptr::null_mut(), || Ok(Box::into_raw(Box::new(ppTree(Tree::new())))))
}

/// Frees a tree. NULL is ignored. Its streams and directories that are open stay usable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_free(tree: *mut ppTree) {
    guard((), || {
        if !tree.is_null() {
            // SAFETY: it came from `ppf_tree_new`, and the caller gives it up.
            drop(unsafe { Box::from_raw(tree) });
        }
        Ok(())
    });
}
