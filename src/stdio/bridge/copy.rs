//! The `FILE *` of a member where the C library has no custom streams: that of a temporary copy.

use crate::Result;
use crate::formats::Reader;
use crate::stdio::cfile::CFile;
use crate::stdio::open::reopen_real;
use libc::{FILE, c_int};
use std::ffi::CStr;

/// A stream that reads the member at `path`, for the caller to `fclose`.
pub fn open(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut FILE> {
    super::open_copy(path, reader, letters)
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
