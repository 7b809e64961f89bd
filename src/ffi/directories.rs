//! Listing a directory.

use super::boundary::{borrow, bytes, call, put, status};
use super::native::ppf_c_fill_dirent;
use crate::Result;
use crate::os::Kind;
use crate::vfs::{self, DirEntry};
use libc::{c_char, c_int, c_void};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

/// cbindgen:no-export
pub struct dirent;

/// An open directory. Its names were all read when it was opened.
pub struct ppDir {
    pub(super) state: Mutex<Listing>,
}

pub struct Listing {
    entries: Vec<DirEntry>,
    pub next: usize,
    /// What the last call returned: a `struct dirent`, or a name.
    current: Vec<u64>,
}

/// More than any platform's `struct dirent` takes.
const DIRENT: usize = 1100;

impl Listing {
    pub fn read(path: &[u8]) -> Result<Self> {
        vfs::read_dir(path).map(Self::of)
    }

    fn of(mut entries: Vec<DirEntry>) -> Self {
        let dots = [&b"."[..], b".."].map(|name| DirEntry { name: name.into(), kind: Kind::Directory, inode: 1 });
        entries.splice(..0, dots);
        Self { entries, next: 0, current: Vec::new() }
    }

    /// The next entry, and room for a copy of it.
    fn advance(&mut self) -> Option<(&DirEntry, *mut c_void)> {
        let entry = self.entries.get(self.next)?;
        self.next += 1;
        self.current.resize(self.current.len().max((DIRENT + entry.name.len()) / 8 + 1), 0);
        Some((entry, self.current.as_mut_ptr().cast()))
    }

    /// The next entry as a `struct dirent`, or as a `struct dirent64` if `large`.
    pub fn next_dirent(&mut self, large: bool) -> *mut dirent {
        let Some((entry, room)) = self.advance() else { return null_mut() };
        // SAFETY: there is room for the structure and the name.
        unsafe {
            ppf_c_fill_dirent(
                room,
                large.into(),
                entry.name.as_ptr(),
                entry.name.len(),
                entry.kind as c_int,
                entry.inode,
            )
        };
        room.cast()
    }
}

/// An open directory that lists `entries`, after "." and "..".
pub(super) fn from_entries(entries: Vec<DirEntry>) -> *mut ppDir {
    Box::into_raw(Box::new(ppDir { state: Listing::of(entries).into() }))
}

/// `opendir`, in the tree that `ppfopen` sees: each name once, whichever layers have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppopendir(path: *const c_char) -> *mut ppDir {
    // SAFETY: the caller's string.
    call(null_mut(), || vfs::read_dir(unsafe { bytes(path) }?).map(from_entries))
}

/// `readdir`: the platform's own `struct dirent`, "." and ".." included. It lasts until the next call on `dir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppreaddir(dir: *mut ppDir) -> *mut dirent {
    // SAFETY: the caller's directory.
    call(null_mut(), || Ok(unsafe { borrow(dir) }?.state.lock().next_dirent(false)))
}

/// `ppreaddir` for glibc with `_FILE_OFFSET_BITS=64`. This header chooses it when that is due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppreaddir64(dir: *mut ppDir) -> *mut dirent {
    // SAFETY: the caller's directory.
    call(null_mut(), || Ok(unsafe { borrow(dir) }?.state.lock().next_dirent(true)))
}

/// `ppreaddir` for languages that do not know `struct dirent`: the next name, or NULL. `is_directory` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_next_name(dir: *mut ppDir, is_directory: *mut c_int) -> *const c_char {
    // SAFETY: the caller's directory and flag. There is room for the name and its NUL.
    call(null(), || unsafe {
        let mut listing = borrow(dir)?.state.lock();
        let Some((entry, room)) = listing.advance() else { return Ok(null()) };
        put(is_directory, (entry.kind == Kind::Directory).into());
        room.cast::<u8>().copy_from_nonoverlapping(entry.name.as_ptr(), entry.name.len());
        *room.cast::<u8>().add(entry.name.len()) = 0;
        Ok(room.cast())
    })
}

/// `closedir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppclosedir(dir: *mut ppDir) -> c_int {
    // SAFETY: the caller's directory, which it gives up.
    status(|| unsafe { borrow(dir).map(drop).map(|()| drop(Box::from_raw(dir))) })
}
