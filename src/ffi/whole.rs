//! A file as a whole: its bytes, or a real path to them.

use super::boundary::{bytes, call, guard, status};
use super::registry::Registry;
use crate::Error;
use crate::source::Bytes;
use crate::vfs::{self, RealPath};
use libc::{c_char, c_int};
use std::ptr::null;

/// A file's bytes, from `ppf_load`.
#[repr(C)]
pub struct ppData {
    /// Read-only, with no NUL added.
    pub bytes: *const u8,
    /// How many there are.
    pub size: usize,
}

/// cbindgen:no-export
#[repr(C)]
struct Owned(ppData, Bytes);

/// Hands `content` to C, until `ppf_unload`.
pub fn into_data(content: Bytes) -> *const ppData {
    let data = ppData { bytes: content.as_ptr(), size: content.len() };
    Box::into_raw(Box::new(Owned(data, content))).cast()
}

/// All of a file, checked, until `ppf_unload`. NULL on failure.
///
/// A member of 64 KiB or more that is stored as it is gets mapped, not copied. Until it is unloaded, its archive may be
/// replaced by a rename, but must not be truncated or overwritten in place. No other call maps a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_load(path: *const c_char) -> *const ppData {
    call(null(), || {
        // SAFETY: the caller's string.
        let content = vfs::load(unsafe { bytes(path) }?)?;
        Ok(into_data(content))
    })
}

/// Frees what `ppf_load` gave. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_unload(data: *const ppData) {
    // SAFETY: it came from `ppf_load`, and the caller gives it up.
    guard(None, || Ok((!data.is_null()).then(|| drop(unsafe { Box::from_raw(data.cast_mut().cast::<Owned>()) }))));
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
    status(|| {
        PATHS.remove(real_path.addr()).map(drop).ok_or_else(|| Error::invalid("", "not a path from ppf_real_path"))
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
