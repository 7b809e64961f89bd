//! Mounting in a tree. The `unsafe` blocks read the caller's tree, strings and tables.

use super::{copy_table, ppTree, tree_of};
use crate::ffi::boundary::{bytes, call, optional, status};
use crate::ffi::handle::{into_source, ppFile};
use crate::ffi::mounts::memory_source;
use crate::os::{self, Output, path_of};
use crate::private_tree::Mount;
use crate::source::Source;
use crate::{Error, Result};
use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

/// A mount's `flags`: it wins over the mounts that are there already.
pub const PPF_MOUNT_FRONT: u32 = 0;
/// A mount's `flags`: the mounts that are there already win over it.
pub const PPF_MOUNT_BEHIND: u32 = 1;

/// `ppSource.version`.
pub const PPF_SOURCE_VERSION: u32 = 1;

/// Bytes that the program reads by offset, such as an Android asset or a network cache. They must not change.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ppSource {
    /// `PPF_SOURCE_VERSION`.
    pub version: u32,
    /// How many bytes there are.
    pub size: u64,
    /// Passed to each function.
    pub user: *mut c_void,
    /// Fills all of `buffer` from `offset`, and returns 0. Any thread may call it, several at once.
    pub read: Option<unsafe extern "C" fn(user: *mut c_void, offset: u64, buffer: *mut c_void, size: usize) -> c_int>,
    /// Is called once it is unmounted and nothing of it is open, or when mounting fails. May be NULL.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

struct CallbackSource {
    table: ppSource,
    name: Vec<u8>,
}

// SAFETY: whoever mounts a source promises that any thread may call it.
unsafe impl Send for CallbackSource {}
// SAFETY: as above.
unsafe impl Sync for CallbackSource {}

impl Source for CallbackSource {
    fn name(&self) -> &[u8] {
        &self.name
    }

    fn size(&self) -> u64 {
        self.table.size
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let read = self.table.read.ok_or_else(|| Error::invalid(&self.name, "the source has no read function"))?;
        let buffer = into.zeroed();
        // SAFETY: the program's function is given a buffer of the size that it is told.
        if !buffer.is_empty() && unsafe { read(self.table.user, offset, buffer.as_mut_ptr().cast(), buffer.len()) } != 0
        {
            return Err(Error::damaged(&self.name, "the program's read function has failed"));
        }
        Ok(buffer)
    }
}

impl Drop for CallbackSource {
    fn drop(&mut self) {
        if let Some(release) = self.table.release {
            // SAFETY: the program's function is called once.
            unsafe { release(self.table.user) };
        }
    }
}

unsafe fn add(tree: *mut ppTree, mount: Mount, folder: *const c_char, point: *const c_char, flags: u32) -> Result<()> {
    let mount = unsafe { mount.folder(path_of(optional(folder))).at(path_of(optional(point))) };
    let mount = match flags {
        PPF_MOUNT_FRONT => mount,
        PPF_MOUNT_BEHIND => mount.behind(),
        _ => return Err(Error::invalid("", "the flags must be PPF_MOUNT_FRONT or PPF_MOUNT_BEHIND")),
    };
    unsafe { tree_of(tree) }.mount(mount)
}

/// Makes the archive or directory at `path` appear in a tree at `point`. 0 or -1.
///
/// `path` is a path of the process's own, and becomes the mount's name. `folder` is the folder inside it that is
/// mounted, or NULL for all of it. A `point` of NULL is a private tree's root, or the default tree's working directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_mount(
    tree: *mut ppTree,
    path: *const c_char,
    folder: *const c_char,
    point: *const c_char,
    flags: u32,
) -> c_int {
    status(|| unsafe { add(tree, Mount::path(path_of(bytes(path)?)), folder, point, flags) })
}

/// `ppf_tree_mount` for an archive in memory. The block and `release` are treated as by `ppf_mount_memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_mount_memory(
    tree: *mut ppTree,
    name: *const c_char,
    block: *const c_void,
    size: usize,
    release: Option<unsafe extern "C" fn(block: *mut c_void)>,
    folder: *const c_char,
    point: *const c_char,
    flags: u32,
) -> c_int {
    status(|| unsafe { add(tree, Mount::source(memory_source(name, block, size, release)?), folder, point, flags) })
}

/// `ppf_tree_mount` for an archive in a stream that is open for reading, from any tree.
///
/// The call takes the stream over, even if it fails: do not use or close it afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_mount_stream(
    tree: *mut ppTree,
    name: *const c_char,
    stream: *mut ppFile,
    folder: *const c_char,
    point: *const c_char,
    flags: u32,
) -> c_int {
    status(|| unsafe {
        let source = into_source(stream, optional(name))?;
        bytes(name)?;
        add(tree, Mount::source(source), folder, point, flags)
    })
}

/// `ppf_tree_mount` for an archive that the program's own function reads. The table is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_mount_source(
    tree: *mut ppTree,
    name: *const c_char,
    source: *const ppSource,
    folder: *const c_char,
    point: *const c_char,
    flags: u32,
) -> c_int {
    status(|| unsafe {
        let mut source = CallbackSource { table: copy_table(source, PPF_SOURCE_VERSION)?, name: Vec::new() };
        source.name = bytes(name)?.into();
        add(tree, Mount::source(Arc::new(source)), folder, point, flags)
    })
}

/// Undoes every mount with this name. Streams that are open stay readable. 0, or -1 and ENOENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_unmount(tree: *mut ppTree, name: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).unmount(path_of(bytes(name)?)) })
}

/// Stores the name of the mount that serves `path` as `snprintf` would, and gives its whole length, or -1.
///
/// The name is empty for something that exists without being in a mount, such as a real file of the default tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_which(tree: *mut ppTree, path: *const c_char, name: *mut c_char, size: usize) -> i64 {
    call(-1, || unsafe {
        let mount = tree_of(tree).which(path_of(bytes(path)?))?.unwrap_or_default();
        let mount = os::bytes_of(&mount);
        if size > 0 && !name.is_null() {
            let stored = mount.len().min(size - 1);
            name.copy_from_nonoverlapping(mount.as_ptr().cast(), stored);
            name.add(stored).write(0);
        }
        Ok(mount.len() as i64)
    })
}
