//! A file as a whole: its bytes, or a real path to them.

use super::boundary::{bytes, call, guard, status};
use super::registry::Registry;
use crate::Error;
use crate::source::Bytes;
use crate::vfs::{self, RealPath};
use libc::{c_char, c_int};
use std::ptr::null;

/// A file's bytes, from `ppf_load` or `ppf_map`.
#[repr(C)]
pub struct ppData {
    /// Read-only, with no NUL added.
    pub bytes: *const u8,
    /// How many there are.
    pub size: usize,
}

/// What C is given, followed by what keeps the bytes alive.
///
/// cbindgen:no-export
#[repr(C)]
struct OwnedData {
    data: ppData,
    content: Bytes,
}

/// Hands `content` to C, until `ppf_unload`.
pub fn into_data(content: Bytes) -> *const ppData {
    let data = ppData { bytes: content.as_ptr(), size: content.len() };
    Box::into_raw(Box::new(OwnedData { data, content })).cast()
}

/// A checked copy of all of a file, until `ppf_unload`. Nothing that happens to the file changes it. NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_load(path: *const c_char) -> *const ppData {
    // SAFETY: the caller's string.
    call(null(), || Ok(into_data(vfs::load(unsafe { bytes(path) }?)?)))
}

/// `ppf_load` without the copy, for a member of 64 KiB or more that is stored as it is. No other call maps a file.
///
/// Until `ppf_unload`, the archive may be deleted or replaced by a rename. As with any `mmap`, overwriting it in place
/// changes the bytes, and truncating it makes reading them raise SIGBUS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_map(path: *const c_char) -> *const ppData {
    // SAFETY: the caller's string.
    call(null(), || Ok(into_data(vfs::map(unsafe { bytes(path) }?)?)))
}

/// Frees what `ppf_load` or `ppf_map` gave. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_unload(data: *const ppData) {
    guard((), || {
        if !data.is_null() {
            // SAFETY: it came from `into_data`, and the caller gives it up.
            drop(unsafe { Box::from_raw(data.cast_mut().cast::<OwnedData>()) });
        }
        Ok(())
    });
}

/// The paths that have not been released, by the address of their text.
static PATHS: Registry<(Vec<u8>, RealPath)> = Registry::new();

/// An absolute path for a library that takes only file names, until `ppf_release_path`. NULL on failure.
///
/// A real file gives its own path. A member is copied under its own name into a directory that only this user can
/// enter. The copy goes when it is released or the process exits, and after a crash with the next such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_real_path(path: *const c_char) -> *const c_char {
    call(null(), || {
        // SAFETY: the caller's string.
        let real = RealPath::new(unsafe { bytes(path) }?)?;
        let text = [real.as_bytes(), &[0]].concat();
        let address = text.as_ptr();
        PATHS.insert(address.addr(), (text, real));
        Ok(address.cast())
    })
}

/// Releases the very pointer that `ppf_real_path` gave. 0 or -1.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_release_path(real_path: *const c_char) -> c_int {
    status(|| match PATHS.remove(real_path.addr()) {
        Some(_released) => Ok(()),
        None => Err(Error::invalid("", "not a path from ppf_real_path")),
    })
}

/// Lets encrypted members be copied to temporary files, which is refused with EACCES until this is called with 1.
///
/// It concerns `ppf_real_path` and descriptors outside Linux, and `ppf_open_stdio` on Windows. Linux keeps such copies
/// in memory.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_allow_decrypted_on_disk(allowed: c_int) {
    vfs::allow_decrypted_on_disk(allowed != 0);
}
