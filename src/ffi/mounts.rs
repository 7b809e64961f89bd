//! Mounts, sealing, and how paths are spelled.

use super::boundary::{bytes, call, null_argument, optional, status};
use crate::source::{Bytes, MemorySource, Source};
use crate::{Result, vfs};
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
    status(|| unsafe { vfs::mount_source(memory_source(name, block, size, release)?, optional(dir)) })
}

/// The caller's block as a source. `release` is given the block once nothing needs it.
pub(super) unsafe fn memory_source(
    name: *const c_char,
    block: *const c_void,
    size: usize,
    release: Option<unsafe extern "C" fn(block: *mut c_void)>,
) -> Result<Arc<dyn Source>> {
    if block.is_null() {
        return Err(null_argument());
    }
    // SAFETY: the caller's string, and its block for as long as it has promised.
    unsafe {
        let block = Borrowed { bytes: std::slice::from_raw_parts(block.cast(), size), release };
        Ok(Arc::new(MemorySource::new(bytes(name)?, Bytes::new(block))))
    }
}

/// Mounts the archive that `ppak append` has added to the running program. 0 or -1. Unmount it as "self".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_mount_self(dir: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| vfs::mount_self(unsafe { optional(dir) }))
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

/// With 1, trusts what has been seen of the disk and of the working directory, until `ppf_refresh` or `ppf_seal(0)`.
///
/// Opening a member then takes no system call. Real files still win, and what the program writes through this library
/// still shows. `PPFILE_SEAL=1` in the environment seals from the start.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_seal(sealed: c_int) {
    call((), || {
        vfs::seal(sealed != 0);
        Ok(())
    });
}

/// Makes a sealed tree look at the disk again: after `chdir`, say, or after a mod has been installed.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_refresh() {
    call((), || {
        vfs::refresh();
        Ok(())
    });
}
