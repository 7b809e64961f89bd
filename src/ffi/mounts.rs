//! Mounts, and how paths are spelled.

use super::boundary::{bytes, call, null_argument, optional, status};
use crate::error::Context;
use crate::source::{Bytes, FileSource, MemorySource};
use crate::{os, vfs};
use libc::{c_char, c_int, c_void};
use std::sync::Arc;

/// Makes an archive, a Ruby script's assets or a directory appear at `dir`; NULL is the working directory. 0 or -1.
///
/// Later mounts win, and real files win over all. Both paths are taken from the working directory as it is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_mount(archive: *const c_char, dir: *const c_char) -> c_int {
    // SAFETY: the caller's strings.
    status(|| unsafe { vfs::mount(bytes(archive)?, optional(dir)) })
}

/// Undoes every mount of `archive`. Streams that are open stay readable. 0, or -1 and ENOENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_unmount(archive: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| vfs::unmount(unsafe { bytes(archive) }?))
}

struct Borrowed {
    bytes: &'static [u8],
    release: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl AsRef<[u8]> for Borrowed {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // SAFETY: the caller's function, given the caller's block.
        self.release.inspect(|release| unsafe { release(self.bytes.as_ptr().cast_mut().cast()) });
    }
}

/// Mounts the archive in a block of memory, which is not copied. `name` is for messages and `ppf_unmount`. 0 or -1.
///
/// The block must stay as it is until it is unmounted and nothing of it is open. Then, or when mounting fails,
/// `release` is given the block, unless it is NULL: `free` will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_mount_memory(
    name: *const c_char,
    block: *const c_void,
    size: usize,
    dir: *const c_char,
    release: Option<unsafe extern "C" fn(block: *mut c_void)>,
) -> c_int {
    // SAFETY: the caller's strings, and its block for as long as it has promised.
    status(|| unsafe {
        let start = Some(block.cast::<u8>()).filter(|start| !start.is_null()).ok_or_else(null_argument)?;
        let block = Borrowed { bytes: std::slice::from_raw_parts(start, size), release };
        vfs::mount_source(Arc::new(MemorySource::new(bytes(name)?, Bytes::new(block))), optional(dir))
    })
}

/// Mounts the archive that `ppak append` has added to the running program. 0 or -1. Unmount it as "self".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_mount_self(dir: *const c_char) -> c_int {
    status(|| {
        let program = os::executable().and_then(|path| os::open_positional(&path)).about("self")?;
        // SAFETY: the caller's string.
        vfs::mount_source(Arc::new(FileSource::new(program, b"self")?), unsafe { optional(dir) })
    })
}

/// Turns DOS-path mode on or off, and says what it was: case is ignored, and a backslash separates.
///
/// It starts off, unless `PPFILE_DOS_PATHS=1` is in the environment. On Windows it is always on.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_set_dos_paths(on: c_int) -> c_int {
    call(0, || {
        let was = vfs::dos_paths();
        vfs::set_dos_paths(on != 0);
        Ok(was.into())
    })
}
