//! A member as a true `FILE *`.

/// cbindgen:ignore
#[cfg_attr(unix, path = "cookie.rs")]
#[cfg_attr(windows, path = "copy.rs")]
pub mod member;

use super::boundary::{bytes, c_str, call};
use super::handle::{open_with, parse_mode};
use crate::os::cfile;
use crate::vfs::Served;
use libc::{FILE, c_char};
use std::ptr::null_mut;

/// `ppfopen`, but a true `FILE *` for code that is already compiled. Close it with `fclose`.
///
/// For a real file this is plain `fopen`. On Windows a member is first copied to a temporary file that has no name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_open_stdio(path: *const c_char, mode: *const c_char) -> *mut FILE {
    call(null_mut(), || {
        // SAFETY: the caller's strings.
        let (path, letters) = unsafe { (bytes(path)?, c_str(mode)?) };
        match open_with(path, parse_mode(path, letters)?.access, |path| cfile::open(path, letters))? {
            Served::Real(file) => Ok(file),
            Served::Packed(reader) => member::open(path, reader, letters),
        }
    })
}
