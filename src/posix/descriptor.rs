//! `open`, and an `fopen` that gives a true `FILE *`.

use super::names::Target;
use crate::Result;
use crate::error::Context;
use crate::os::{self, Kind};
use crate::stdio::{self, cfile};
use crate::vfs::{self, Access, Served};
use libc::c_int;
use std::ffi::CStr;

/// How `open` goes on.
pub enum Opening {
    /// The C library is to open this path with these flags. That is left to the caller, since it may wait for a FIFO.
    Real(Vec<u8>, c_int),
    /// A descriptor of something packed.
    Packed(c_int),
}

/// Finds what `open` means by `target`, and opens it if it is packed.
pub fn open(target: Target, flags: c_int) -> Result<Opening> {
    let has = |flag| flags & flag == flag;
    #[cfg(target_os = "linux")]
    if has(libc::O_TMPFILE) {
        let inside = vfs::real_for_writing(&crate::name::join(target.path, b"nameless"))?;
        return Ok(Opening::Real(crate::name::split_leaf(&inside).0.into(), flags));
    }
    let writes = has(libc::O_WRONLY) || has(libc::O_RDWR);
    let (access, flags) = match (writes, has(libc::O_CREAT)) {
        (false, false) => return open_to_read(target, flags),
        (_, true) if has(libc::O_EXCL) => (Access::Create, flags),
        (_, true) if has(libc::O_TRUNC) => (Access::Replace, flags),
        (false, true) if target.for_looking().is_ok() => return open_to_read(target, flags & !libc::O_CREAT),
        (_, true) => (Access::Append, flags),
        // `cp` empties a file that it has seen exist. If that is packed, a real one has to be made.
        (true, false) if has(libc::O_TRUNC) && is_file(target.path) => (Access::Replace, flags | libc::O_CREAT),
        (true, false) => (Access::Update, flags),
    };
    let real = match access {
        Access::Update => vfs::create_with(target.path, access, |real| target.probe(real))?,
        _ => vfs::create_with(target.path, access, parent_exists)?,
    };
    Ok(Opening::Real(real, flags))
}

/// `fopen`, with a true `FILE *` for what is packed.
#[inline]
pub fn open_stream(path: &[u8], letters: &CStr) -> Result<*mut libc::FILE> {
    match stdio::open::open(path, stdio::open::parse_mode(path, letters)?, letters)? {
        Served::Real(file) => Ok(file),
        Served::Packed(reader) => {
            // Programs tell a directory by the `fstat` of its stream.
            if reader.as_ref().is_err_and(|error| error.errno() == libc::EISDIR)
                && let Ok(directory) = super::working_directory::canonical_directory(path)
                && let Ok(placeholder) = open_placeholder(&directory)
            {
                return cfile::from_file(placeholder, letters);
            }
            stdio::bridge::open(path, reader, letters)
        }
    }
}

/// Gives `real` back if a file could be created there.
fn parent_exists(real: &[u8]) -> Result<Vec<u8>> {
    let parent = crate::name::split_leaf(real).0;
    if !parent.is_empty() {
        os::status(parent).about(real)?;
    }
    Ok(real.into())
}

fn is_file(path: &[u8]) -> bool {
    vfs::info(path).is_ok_and(|info| info.status.kind == Kind::File)
}

fn open_to_read(target: Target, flags: c_int) -> Result<Opening> {
    let path = target.path;
    #[cfg(unix)]
    if flags & libc::O_DIRECTORY != 0 {
        target.for_looking()?;
        return open_directory(path, flags);
    }
    match vfs::open_with(path, |real| target.probe(real))? {
        // The directory may be a mounted one, which other layers add to.
        Served::Real(real) if cfg!(target_os = "linux") && is_real_directory(&real) => open_directory(path, flags),
        Served::Real(real) => Ok(Opening::Real(real, flags)),
        Served::Packed(Ok(mut reader)) => {
            let copy = vfs::nameless_copy(&mut reader, path)?;
            #[cfg(unix)]
            if flags & libc::O_NONBLOCK != 0 {
                rustix::io::ioctl_fionbio(&copy, true).map_err(|errno| crate::Error::io(path, errno.into()))?;
            }
            cfile::into_descriptor(copy, flags).map(Opening::Packed)
        }
        Served::Packed(Err(error)) if error.errno() == libc::EISDIR => open_directory(path, flags),
        Served::Packed(Err(error)) => Err(error),
    }
}

/// Whether the system has a directory at `path`.
pub fn is_real_directory(path: &[u8]) -> bool {
    os::status(path).is_ok_and(|status| status.kind == Kind::Directory)
}

fn open_directory(path: &[u8], flags: c_int) -> Result<Opening> {
    let directory = super::working_directory::canonical_directory(path)?;
    if is_real_directory(&directory) {
        return Ok(Opening::Real(directory, flags));
    }
    cfile::into_descriptor(open_placeholder(&directory).about(path)?, flags).map(Opening::Packed)
}

#[cfg(target_os = "linux")]
use os::placeholder::open as open_placeholder;

/// Other systems cannot tell what a placeholder's descriptor stands for.
#[cfg(not(target_os = "linux"))]
fn open_placeholder(directory: &[u8]) -> std::io::Result<std::fs::File> {
    Err(crate::Error::new(libc::ENOTSUP, directory, "a packed directory has a descriptor only on Linux").into())
}

/// What `stat` says of the packed file or directory that `descriptor` was opened for, if it was.
#[cfg(target_os = "linux")]
pub fn describe(descriptor: std::os::fd::BorrowedFd) -> Option<vfs::Info> {
    let link = os::placeholder::path_of_descriptor(descriptor)?;
    match super::member_copy::Label::parse(&link) {
        Some(label) => label.describe(descriptor),
        None => vfs::info(os::placeholder::packed_in_link(&link)?).ok(),
    }
}

/// The packed path behind the text of a link in `/proc`, such as `/proc/self/exe` or `/proc/self/cwd`.
#[cfg(target_os = "linux")]
pub fn packed_in_link(link: &[u8]) -> Option<&[u8]> {
    match super::member_copy::Label::parse(link) {
        Some(label) => label.path,
        None => os::placeholder::packed_in_link(link),
    }
}
