//! Listing a directory.

use super::boundary::{borrow, bytes, call, guard, put, status};
use super::native::DirentBuffer;
use crate::os::Kind;
use crate::posix::listing::Listing;
use crate::vfs::DirEntry;
use libc::{c_char, c_int};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

/// cbindgen:no-export
pub struct dirent;

/// An open directory. Its names were all read when it was opened.
pub struct ppDir(Mutex<(Listing, DirentBuffer)>);

fn new_directory(listing: Listing) -> *mut ppDir {
    Box::into_raw(Box::new(ppDir(Mutex::new((listing, DirentBuffer::default())))))
}

/// An open directory that lists `entries`, after "." and "..".
#[allow(dead_code, reason = "only private trees need it")]
pub(super) fn from_entries(entries: Vec<DirEntry>) -> *mut ppDir {
    new_directory(Listing::with_dots(&entries))
}

/// The next entry as a `struct dirent`, or as a `struct dirent64` if `large`.
#[inline]
unsafe fn next_dirent(dir: *mut ppDir, large: bool) -> *mut dirent {
    guard(null_mut(), || {
        // SAFETY: the caller's directory.
        let (listing, buffer) = &mut *unsafe { borrow(dir) }?.0.lock();
        Ok(listing.advance().map_or(null_mut(), |entry| buffer.fill(&entry, large).cast()))
    })
}

/// `opendir`, in the tree that `ppfopen` sees: each name once, whichever layers have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppopendir(path: *const c_char) -> *mut ppDir {
    // SAFETY: the caller's string.
    call(null_mut(), || Listing::read(unsafe { bytes(path) }?).map(new_directory))
}

/// `readdir`: the platform's own `struct dirent`, "." and ".." included. It lasts until the next call on `dir`.
///
/// MSVC has no such structure; use `ppf_next_name` there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppreaddir(dir: *mut ppDir) -> *mut dirent {
    // SAFETY: the caller's directory.
    unsafe { next_dirent(dir, false) }
}

/// `ppreaddir` for glibc with `_FILE_OFFSET_BITS=64`. This header chooses it when that is due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppreaddir64(dir: *mut ppDir) -> *mut dirent {
    // SAFETY: the caller's directory.
    unsafe { next_dirent(dir, true) }
}

/// `ppreaddir` for languages that do not know `struct dirent`: the next name, or NULL. `is_directory` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_next_name(dir: *mut ppDir, is_directory: *mut c_int) -> *const c_char {
    call(null(), || {
        // SAFETY: the caller's directory.
        let (listing, buffer) = &mut *unsafe { borrow(dir) }?.0.lock();
        let Some(entry) = listing.advance() else { return Ok(null()) };
        // SAFETY: the caller's flag.
        unsafe { put(is_directory, (entry.kind == Kind::Directory).into()) };
        Ok(buffer.fill_name(entry.name))
    })
}

/// `closedir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppclosedir(dir: *mut ppDir) -> c_int {
    // SAFETY: the caller's directory, which it gives up.
    status(|| unsafe {
        borrow(dir)?;
        drop(Box::from_raw(dir));
        Ok(())
    })
}
