//! The `FILE *` of a member where the C library has no custom streams: that of a temporary copy.

use crate::formats::Reader;
use crate::stdio::cfile::{self, CFile};
use crate::stdio::open::reopen_real;
use crate::{Result, vfs};
use libc::{FILE, c_int};
use std::ffi::CStr;

/// A stream that reads the member at `path`, for the caller to `fclose`.
pub fn open(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut FILE> {
    cfile::from_file(vfs::nameless_copy(&mut reader?, path)?, letters).map_err(|error| error.or_of(path))
}

/// `fileno`.
pub fn descriptor(file: CFile) -> Result<c_int> {
    file.descriptor()
}

/// `freopen`.
pub fn reopen(path: Option<&[u8]>, letters: &CStr, file: CFile) -> Result<*mut FILE> {
    match path {
        Some(path) => reopen_real(path, letters, file)?,
        None => file.reopen(None, letters)?,
    }
    Ok(file.as_ptr())
}
