//! The POSIX calls that change directories and names.

use super::boundary::{bytes, call, status};
use crate::posix::{names, working_directory};
use crate::{Error, Result, vfs};
use libc::{c_char, c_int, c_uint};
use std::ptr::null_mut;

/// The size of the buffer that `realpath` may be given.
#[cfg(unix)]
const PATH_MAX: usize = libc::PATH_MAX as usize;
#[cfg(windows)]
const PATH_MAX: usize = 260;

/// A copy of `text` for C to `free`, in a block of at least `size` bytes.
pub(super) fn allocated(text: &[u8], size: usize) -> Result<*mut c_char> {
    // SAFETY: the block is checked, and has room for the text and its NUL.
    unsafe {
        let block = libc::malloc(size.max(text.len() + 1));
        if block.is_null() {
            return Err(Error::os(libc::ENOMEM, text));
        }
        Ok(copied(text, block.cast()))
    }
}

/// Puts `text` and a NUL into `buffer`, which has room for them.
pub(super) unsafe fn copied(text: &[u8], buffer: *mut c_char) -> *mut c_char {
    // SAFETY: the caller vouches for the room.
    unsafe {
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        buffer.add(text.len()).write(0);
    }
    buffer
}

/// `chdir`, also into a directory that exists only in an archive. Relative paths then start there.
///
/// On Linux the C library's own calls then find nothing by a relative path. Other systems get an empty real directory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppchdir(path: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| working_directory::set(unsafe { bytes(path) }?))
}

/// `getcwd`. If `buffer` is NULL, the result is to be given to `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppgetcwd(buffer: *mut c_char, size: usize) -> *mut c_char {
    call(null_mut(), || {
        let path = working_directory::get()?;
        match size {
            0 if buffer.is_null() => allocated(&path, 0),
            0 => Err(Error::invalid("", "the buffer's size is 0")),
            _ if size <= path.len() => Err(Error::new(libc::ERANGE, &path, "the buffer is too small for it")),
            _ if buffer.is_null() => allocated(&path, size),
            // SAFETY: the caller's buffer, whose size has been checked.
            _ => Ok(unsafe { copied(&path, buffer) }),
        }
    })
}

/// `realpath`: the absolute path in the merged tree, without links, "." or "..".
///
/// `buffer` has `PATH_MAX` bytes. If it is NULL, the result is to be given to `free`. For a path that any library can
/// open, see `ppf_real_path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pprealpath(path: *const c_char, buffer: *mut c_char) -> *mut c_char {
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        if path.is_empty() {
            return Err(Error::os(libc::ENOENT, path));
        }
        let canonical = vfs::canonical(path)?;
        if buffer.is_null() {
            return allocated(&canonical, 0);
        }
        if canonical.len() >= PATH_MAX {
            return Err(Error::os(libc::ENAMETOOLONG, path));
        }
        // SAFETY: the caller's buffer, which is long enough.
        Ok(unsafe { copied(&canonical, buffer) })
    })
}

/// `mkdir`. It also makes the parents that existed only in archives. A packed directory of that name is no obstacle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppmkdir(path: *const c_char, mode: c_uint) -> c_int {
    // SAFETY: the caller's string.
    status(|| names::make_directory(unsafe { bytes(path) }?, mode))
}

/// `rmdir`. A directory that is only packed gives EROFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pprmdir(path: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| names::remove_directory(unsafe { bytes(path) }?))
}

/// `unlink`. A file that is only packed gives EROFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppunlink(path: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| names::remove_file(unsafe { bytes(path) }?))
}

/// `remove`. What is only packed gives EROFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppremove(path: *const c_char) -> c_int {
    // SAFETY: the caller's string.
    status(|| names::remove(unsafe { bytes(path) }?))
}

/// `rename`. `to` may lie in a packed directory, and may hide a packed file. A `from` that is only packed gives EROFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pprename(from: *const c_char, to: *const c_char) -> c_int {
    // SAFETY: the caller's strings.
    status(|| unsafe { names::rename(bytes(from)?, bytes(to)?) })
}
