//! Writing to a real file under the `FILE`'s own lock alone.
//!
//! A write must take that lock, since `fflush(NULL)` knows no other. With the handle's lock as well, a small write from
//! a program with threads would take half as long again as in stdio.
#![allow(unsafe_code)]

use super::cfile::{CFile, IS_GLIBC};
use crate::os;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The file that a handle was opened on, if that is write-only and can be closed without being freed.
pub struct Shortcut {
    /// It stays allocated as long as the handle, because a writer may be about to lock it.
    file: Option<CFile>,
    /// It changes only under the file's lock.
    is_open: AtomicBool,
}

impl Shortcut {
    #[inline]
    pub fn new(real: Option<CFile>) -> Self {
        let file = real.filter(|file| IS_GLIBC && file.is_write_only());
        Self { file, is_open: AtomicBool::new(file.is_some()) }
    }

    /// Runs `write` with the file locked, unless the caller must take the handle's lock.
    #[inline]
    pub fn write<T>(&self, write: impl FnOnce(CFile) -> T) -> Option<T> {
        if !self.is_open.load(Relaxed) || os::single_threaded() {
            return None;
        }
        let file = self.file?;
        let _locked = file.hold();
        if self.is_open.load(Relaxed) { Some(write(file)) } else { None }
    }

    /// Makes all later writes take the handle's lock, which the caller holds. It waits for a write that is under way.
    #[inline]
    pub fn end(&self) {
        if let Some(file) = self.file
            && self.is_open.load(Relaxed)
        {
            let _locked = file.hold();
            self.is_open.store(false, Relaxed);
        }
    }

    /// Whether `file` is the one that must stay allocated.
    #[inline]
    pub fn keeps(&self, file: CFile) -> bool {
        self.file.is_some_and(|kept| kept.as_ptr() == file.as_ptr())
    }

    /// Closes the file and leaves it allocated. The shortcut has ended.
    pub fn retire(&self) {
        if let Some(file) = self.file {
            // No file has the empty name, and glibc's `freopen` does not free a stream when it fails.
            let _ = file.reopen(Some(b""), c"r");
            file.disable_locking();
        }
    }

    /// Frees the file, if it has been retired.
    ///
    /// # Safety
    /// No thread uses the handle any more, and the file is not its real file.
    #[inline]
    pub unsafe fn free_retired(&self) {
        if let Some(file) = self.file {
            let errno = os::errno();
            // SAFETY: nothing uses the file after this. It is closed already, so the call only frees it.
            let _ = unsafe { file.close() };
            os::set_errno(errno);
        }
    }
}
