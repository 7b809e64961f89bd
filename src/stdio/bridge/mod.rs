//! A member as a true `FILE *`, and the calls on a `FILE *` that must know about that.

#[cfg_attr(unix, path = "cookie.rs")]
#[cfg_attr(windows, path = "copy.rs")]
mod platform;

use super::cfile;
use crate::formats::Reader;
use crate::{Result, vfs};
pub use platform::{descriptor, open, reopen};
use std::ffi::CStr;

/// An ordinary stream on a temporary copy of the member at `path`, for the caller to `fclose`.
fn open_copy(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut libc::FILE> {
    cfile::from_file(vfs::nameless_copy(&mut reader?, path)?, letters).map_err(|error| error.or_of(path))
}
