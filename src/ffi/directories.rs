//! Listing a directory.

use super::boundary::{borrow, bytes, call, guard, null_argument, put, status};
use super::native::DirentBuffer;
use crate::os::Kind;
use crate::posix::listing::Listing;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
use crate::posix::raw_listing::RawListing;
use crate::vfs::DirEntry;
use libc::{c_char, c_int};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

/// cbindgen:no-export
pub struct dirent;

/// An open directory. Its names were all read when it was opened.
pub struct ppDir(Entries);

enum Entries {
    Merged(Mutex<(Listing, DirentBuffer)>),
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    Raw(RawListing),
}

fn new_directory(entries: Entries) -> *mut ppDir {
    Box::into_raw(Box::new(ppDir(entries)))
}

fn merged(listing: Listing) -> Entries {
    Entries::Merged(Mutex::new((listing, DirentBuffer::default())))
}

/// An open directory that lists `entries`, after "." and "..".
#[allow(dead_code, reason = "only private trees need it")]
pub(super) fn from_entries(entries: Vec<DirEntry>) -> crate::Result<*mut ppDir> {
    Ok(new_directory(merged(Listing::with_dots(&entries)?)))
}

/// The next entry as a `struct dirent`, or as a `struct dirent64` if `large`.
#[inline]
unsafe fn next_dirent(dir: *mut ppDir, large: bool) -> *mut dirent {
    // SAFETY: the caller's directory.
    match unsafe { dir.as_ref() } {
        #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
        Some(ppDir(Entries::Raw(raw))) => {
            raw.advance().map_or(null_mut(), |record| std::ptr::from_ref(record.as_dirent()).cast_mut().cast())
        }
        Some(ppDir(Entries::Merged(state))) => guard(null_mut(), || {
            let (listing, buffer) = &mut *state.lock();
            Ok(listing.advance().map_or(null_mut(), |entry| buffer.fill(&entry, large).cast()))
        }),
        None => guard(null_mut(), || Err(null_argument())),
    }
}

/// `opendir`, in the tree that `ppfopen` sees: each name once, whichever layers have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppopendir(path: *const c_char) -> *mut ppDir {
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
        if let Some(raw) = RawListing::read(path) {
            return Ok(new_directory(Entries::Raw(raw)));
        }
        Ok(new_directory(merged(Listing::read(path)?)))
    })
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
        let next = match &unsafe { borrow(dir) }?.0 {
            #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
            Entries::Raw(raw) => {
                raw.advance().map(|record| (record.name().as_ptr(), record.as_dirent().d_type == libc::DT_DIR))
            }
            Entries::Merged(state) => {
                let (listing, buffer) = &mut *state.lock();
                listing.advance().map(|entry| (buffer.fill_name(entry.name), entry.kind == Kind::Directory))
            }
        };
        let Some((name, is_a_directory)) = next else { return Ok(null()) };
        // SAFETY: the caller's flag.
        unsafe { put(is_directory, is_a_directory.into()) };
        Ok(name)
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
