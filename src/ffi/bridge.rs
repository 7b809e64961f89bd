//! A member as a true `FILE *`.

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

/// cbindgen:ignore
#[cfg(unix)]
#[path = "bridge_cookie.rs"]
pub mod member;

/// cbindgen:ignore
#[cfg(windows)]
pub mod member {
    use crate::os::{self, cfile};
    use crate::stream::Reader;
    use crate::{Error, Result, vfs};
    use std::ffi::CStr;

    pub fn open(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut libc::FILE> {
        let flags = if super::parse_mode(path, letters)?.text { 0 } else { cfile::BINARY };
        let descriptor = cfile::into_descriptor(vfs::nameless_copy(&mut reader?, path)?, flags)?;
        // SAFETY: the descriptor is ours, and the stream takes it over only on success.
        unsafe {
            let file = libc::fdopen(descriptor, letters.as_ptr());
            let failure = file.is_null().then(|| Error::os(os::errno(), path));
            failure.inspect(|_| _ = libc::close(descriptor)).map_or(Ok(file), Err)
        }
    }
}
