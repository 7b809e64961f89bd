//! A member as a true `FILE *`.

use super::boundary::{bytes, c_str, call};
use crate::posix::descriptor::open_stream;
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
        open_stream(path, letters)
    })
}
