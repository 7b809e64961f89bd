//! What `ppfile_stdio.h` puts in place of the C library's calls. They take and give the C library's own types.

use super::boundary::{bytes, c_str, call, status};
#[cfg(unix)]
use super::bridge::member;
use super::directories::{Listing, dirent};
use super::handle::{Window, open_with, parse_mode};
use super::registry::Registry;
use super::status::ppStat;
use crate::os::{self, cfile};
use crate::stream::Access;
use crate::vfs::{self, Served};
use crate::{Error, Result};
use libc::{FILE, c_char, c_int, c_long, c_void};
use parking_lot::Mutex;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

/// `getc`. glibc locks a custom stream on every call; with one thread there is no need, as it knows for its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_getc(file: *mut FILE) -> c_int {
    // SAFETY: the caller's stream. In glibc its read pointers follow its flags, where the getc macro finds them.
    unsafe {
        if cfg!(all(target_os = "linux", target_env = "gnu"))
            && os::single_threaded()
            && let Some(byte) = (*file.cast::<usize>().add(1).cast::<Window>()).take()
        {
            return byte.into();
        }
        libc::fgetc(file)
    }
}

/// `fileno`. A member gets a descriptor only now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_fileno(file: *mut FILE) -> c_int {
    #[cfg(unix)]
    if member::is_bridge(file) {
        // SAFETY: the caller's stream.
        return call(-1, || unsafe { member::descriptor(file) }.unwrap_or(Ok(-1)));
    }
    // SAFETY: the caller's stream.
    unsafe { libc::fileno(file) }
}

/// `freopen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_freopen(path: *const c_char, mode: *const c_char, file: *mut FILE) -> *mut FILE {
    // SAFETY: the caller's strings and stream.
    call(null_mut(), || unsafe {
        let (path, letters) = (bytes(path).ok(), c_str(mode)?);
        #[cfg(unix)]
        if member::is_bridge(file) {
            return reopen_bridge(path, letters, file);
        }
        let Some(path) = path else { return cfile::reopen(None, letters, file) };
        // A failed freopen closes the stream, so it is tried only on a path that is known to be the one.
        let mode = parse_mode(path, letters)?;
        let probe = |path: &[u8]| match os::status(path) {
            Err(error) if mode.access == Access::Read || os::status(crate::name::split_leaf(path).0).is_err() => {
                Err(Error::io(path, error))
            }
            _ => Ok(path.to_vec()),
        };
        match open_with(path, mode.access, probe) {
            Ok(Served::Real(path)) => cfile::reopen(Some(&path), letters, file),
            Ok(Served::Packed(reader)) => {
                let copy = vfs::nameless_copy(&mut reader?, path)?;
                let descriptor = cfile::into_descriptor(copy, if mode.text { 0 } else { cfile::BINARY })?;
                let moved = cfile::reopen(Some(cfile::NULL_DEVICE), letters, file)
                    .map(|file| libc::dup2(descriptor, libc::fileno(file)));
                libc::close(descriptor);
                if moved? < 0 { Err(Error::os(libc::EBADF, path)) } else { Ok(file) }
            }
            Err(error) => cfile::reopen(Some(b""), letters, file).and(Ok(())).map_or(Err(error), |()| Ok(file)),
        }
    })
}

/// The C library's `freopen` crashes on a custom stream.
#[cfg(unix)]
unsafe fn reopen_bridge(path: Option<&[u8]>, letters: &CStr, file: *mut FILE) -> Result<*mut FILE> {
    use crate::error::Context;
    let access = parse_mode(path.unwrap_or_default(), letters)?.access;
    // SAFETY: the caller's stream.
    unsafe {
        let Some(path) = path else {
            return if access == Access::Read {
                member::restart(file, None).map(|()| file)
            } else {
                Err(Error::os(libc::EROFS, ""))
            };
        };
        member::restart(
            file,
            Some((path, Served::Packed(Err(Error::new(libc::EBADF, path, "the stream is closed"))))),
        )?;
        if access != Access::Read {
            // A custom stream cannot become writable. The old one stays, closed, for a caller that ignores the result.
            return vfs::create_with(path, access, |path| cfile::open(path, letters));
        }
        let content = vfs::open_with(path, |path| std::fs::File::open(os::path_of(path)).about(path))?;
        member::restart(file, Some((path, content))).map(|()| file)
    }
}

/// `open`, for `native.c`, which has taken `mode` from the variable arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    let has = |flag| flags & flag != 0;
    let access = match (has(libc::O_WRONLY | libc::O_RDWR), has(libc::O_CREAT)) {
        (_, true) if has(libc::O_EXCL) => Access::Create,
        (_, true) if has(libc::O_TRUNC) => Access::Replace,
        (_, true) => Access::Append,
        (true, false) => Access::Update,
        (false, false) => Access::Read,
    };
    call(-1, || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        match open_with(path, access, |path| cfile::open_descriptor(path, flags, mode))? {
            Served::Real(descriptor) => Ok(descriptor),
            #[cfg(unix)]
            Served::Packed(Ok(_)) if has(libc::O_DIRECTORY) => Err(Error::os(libc::ENOTDIR, path)),
            Served::Packed(reader) => cfile::into_descriptor(vfs::nameless_copy(&mut reader?, path)?, flags),
        }
    })
}

/// `stat`, for `native.c`: 0 once `real` has filled `out`, 1 once `packed` has been filled, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_stat(
    path: *const c_char,
    real: unsafe extern "C" fn(*const c_char, *mut c_void) -> c_int,
    out: *mut c_void,
    packed: *mut ppStat,
) -> c_int {
    // SAFETY: the caller's string, function and structures.
    call(-1, || unsafe {
        let real = |path: &[u8]| {
            if cfile::terminated(path, |path| real(path, out)) == 0 {
                Ok(())
            } else {
                Err(Error::os(os::errno(), path))
            }
        };
        let Served::Packed(info) = vfs::info_with(bytes(path)?, real)? else { return Ok(0) };
        packed.write(info.into());
        Ok(1)
    })
}

/// What our `opendir` gives as a `DIR *`.
struct Directory {
    path: Vec<u8>,
    listing: Listing,
    /// Opened when `dirfd` asks.
    #[cfg(unix)]
    real: Option<std::fs::File>,
}

/// By address. A `DIR *` that is not here is the C library's, from `fdopendir` or from code built without the header.
static DIRECTORIES: Registry<Arc<Mutex<Directory>>> = Registry::new();

/// What `native.c` asks of a directory.
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum Request {
    Read,
    ReadLarge,
    Rewind,
    Tell,
    Seek,
    Descriptor,
    Close,
}

/// `opendir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_opendir(path: *const c_char) -> *mut c_void {
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        let directory = Arc::new(Mutex::new(Directory {
            listing: Listing::read(path)?,
            path: vfs::absolute_file(path),
            #[cfg(unix)]
            real: None,
        }));
        let address = Arc::as_ptr(&directory).cast_mut().cast::<c_void>();
        DIRECTORIES.insert(address.addr(), directory);
        Ok(address)
    })
}

/// Serves the other calls on a `DIR *` for `native.c`, and gives 0 if it is not ours. `number` goes in and out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_directory(
    dir: *mut c_void,
    request: Request,
    number: &mut c_long,
    entry: &mut *mut dirent,
) -> c_int {
    let Some(directory) = DIRECTORIES.get(dir.addr()) else { return 0 };
    let failed = status(|| {
        let directory = &mut *directory.lock();
        match request {
            Request::Read | Request::ReadLarge => {
                *entry = directory.listing.next_dirent(matches!(request, Request::ReadLarge))
            }
            Request::Rewind => directory.listing = Listing::read(&directory.path)?,
            Request::Tell => *number = directory.listing.next as c_long,
            Request::Seek => directory.listing.next = *number as usize,
            #[cfg(unix)]
            Request::Descriptor => {
                let open = || {
                    std::fs::File::open(os::path_of(&directory.path))
                        .map_err(|_| Error::new(libc::ENOTSUP, &directory.path, "a packed directory has no descriptor"))
                };
                let real = directory.real.take().map_or_else(open, Ok)?;
                *number = std::os::fd::AsRawFd::as_raw_fd(directory.real.insert(real)) as c_long;
            }
            #[cfg(windows)]
            Request::Descriptor => return Err(Error::os(libc::ENOTSUP, &directory.path)),
            Request::Close => drop(DIRECTORIES.remove(dir.addr())),
        }
        Ok(())
    });
    *number |= c_long::from(failed);
    1
}
