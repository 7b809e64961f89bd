//! A member as a true `FILE *`.

use super::boundary::{bytes, c_str, call};
use crate::stdio::bridge;
use crate::stdio::open::{open, parse_mode};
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
        match open(path, parse_mode(path, letters)?, letters)? {
            Served::Real(file) => Ok(file),
            Served::Packed(reader) => bridge::open(path, reader, letters),
        }
    })
}
