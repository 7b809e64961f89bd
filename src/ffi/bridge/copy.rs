//! The `FILE *` of a member where the C library has no custom streams: that of a temporary copy.

use crate::ffi::handle::parse_mode;
use crate::os::{self, cfile};
use crate::stream::Reader;
use crate::{Error, Result, vfs};
use std::ffi::CStr;

pub fn open(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut libc::FILE> {
    let flags = if parse_mode(path, letters)?.text { 0 } else { cfile::BINARY };
    let descriptor = cfile::into_descriptor(vfs::nameless_copy(&mut reader?, path)?, flags)?;
    // SAFETY: the descriptor is ours, and the stream takes it over only on success.
    unsafe {
        let file = libc::fdopen(descriptor, letters.as_ptr());
        let failure = file.is_null().then(|| Error::os(os::errno(), path));
        failure.inspect(|_| _ = libc::close(descriptor)).map_or(Ok(file), Err)
    }
}
