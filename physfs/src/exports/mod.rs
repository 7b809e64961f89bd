//! The C functions.

mod directories;
mod files;
mod integers;
mod library;
mod mounts;
mod names;
mod unicode;

use crate::error::{Code, Result};
use std::ffi::{CStr, c_char};

/// A string that must not be NULL.
unsafe fn c_str<'a>(text: *const c_char) -> Result<&'a CStr> {
    if text.is_null() { Err(Code::INVALID_ARGUMENT) } else { Ok(unsafe { CStr::from_ptr(text) }) }
}

/// The bytes of a string that must not be NULL.
unsafe fn bytes<'a>(text: *const c_char) -> Result<&'a [u8]> {
    unsafe { c_str(text) }.map(CStr::to_bytes)
}

/// The bytes of a string for which NULL means empty.
unsafe fn optional<'a>(text: *const c_char) -> &'a [u8] {
    unsafe { bytes(text) }.unwrap_or_default()
}
