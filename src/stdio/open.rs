//! `fopen` through the default tree.

use super::Mode;
use super::cfile::{self, CFile};
use crate::formats::Reader;
use crate::vfs::{self, Access, Served};
use crate::{Error, Result};
use std::ffi::CStr;

/// What opening a path gives. A packed directory opens, as a real one does, and gives the error that its reads have.
pub type Opened = Served<*mut libc::FILE, Result<Reader>>;

/// Parses the mode that `path` is being opened with.
#[inline]
pub fn parse_mode(path: &[u8], letters: &CStr) -> Result<Mode> {
    Mode::parse(letters.to_bytes()).ok_or_else(|| Error::invalid(path, "the mode must start with r, w or a"))
}

/// Opens `path`, with `real` for a real file.
#[inline]
pub fn open_with<R>(
    path: &[u8],
    access: Access,
    real: impl FnMut(&[u8]) -> Result<R>,
) -> Result<Served<R, Result<Reader>>> {
    if access == Access::Read {
        vfs::open_with(path, real)
    } else {
        vfs::create_with(path, access, real).map(Served::Real)
    }
}

/// Opens `path`, with the C library's `fopen` for a real file.
#[inline]
pub fn open(path: &[u8], mode: Mode, letters: &CStr) -> Result<Opened> {
    open_with(path, mode.access, |path| cfile::open(path, letters))
}

/// The C library's `freopen`, with the default tree for the path. `file` has a descriptor, or is closed.
pub(super) fn reopen_real(path: &[u8], letters: &CStr, file: CFile) -> Result<()> {
    let mode = parse_mode(path, letters)?;
    let outcome = match open_with(path, mode.access, |path| confirm_real(path, mode.access)) {
        Ok(Served::Real(real_path)) => return file.reopen(Some(&real_path), letters),
        Ok(Served::Packed(reader)) => reader.and_then(|mut reader| vfs::nameless_copy(&mut reader, path)),
        Err(error) => Err(error),
    };
    match outcome {
        Ok(copy) => file.reopen_on(copy, letters, mode).map_err(|error| error.or_of(path)),
        Err(error) => {
            // No file has the empty name, so this closes the stream as any failed `freopen` does.
            let _ = file.reopen(Some(b""), letters);
            Err(error)
        }
    }
}

/// Fails if opening the real path is bound to. A failed `freopen` closes the stream, so it cannot be used to find out.
pub(super) fn confirm_real(path: &[u8], access: Access) -> Result<Vec<u8>> {
    let can_be_created = || access != Access::Read && crate::os::status(crate::name::split_leaf(path).0).is_ok();
    match crate::os::status(path) {
        Err(error) if !can_be_created() => Err(Error::io(path, error)),
        _ => Ok(path.to_vec()),
    }
}

/// The error of every call on a stream that `freopen` has closed and not opened again.
pub(super) fn closed() -> Error {
    Error::new(libc::EBADF, "", "the stream is closed")
}

/// The error of `freopen` without a path, when it asks to write to a member.
pub(super) fn read_only() -> Error {
    Error::new(libc::EROFS, "", "archives are read-only")
}
