//! A plain real directory's entries, kept as Linux gives them.
//!
//! On a 64-bit system those records are the C library's `struct dirent`, so they are handed out without a copy.
#![allow(unsafe_code)]

use super::listing::{has_custom_formats, is_archive_name};
use crate::{os, vfs};
use rustix::fs::{Mode, OFlags};
use std::ffi::CStr;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// By how many bytes the room for records grows.
const BATCH: usize = 32 << 10;

const WORD: usize = size_of::<u64>();

/// Records, and a position among them.
pub struct RawListing {
    /// Each record starts at a word. A whole `struct dirent` of room follows the last, for callers that copy one.
    words: Vec<u64>,
    /// How many words the records take.
    end: usize,
    /// The word at which the next record starts.
    position: AtomicUsize,
}

/// One record of a [`RawListing`].
#[derive(Clone, Copy)]
pub struct Record<'a>(&'a [u64]);

impl<'a> Record<'a> {
    /// The record as a `struct dirent`.
    #[inline]
    pub fn as_dirent(self) -> &'a libc::dirent {
        // SAFETY: the words are aligned and initialised, and at least a whole structure of them is left.
        unsafe { &*self.0.as_ptr().cast() }
    }

    #[inline]
    pub fn name(self) -> &'a CStr {
        // SAFETY: Linux terminates the name inside the record.
        unsafe { CStr::from_ptr(self.0.as_ptr().byte_add(offset_of!(libc::dirent, d_name)).cast()) }
    }

    #[inline]
    fn words(self) -> usize {
        usize::from(self.as_dirent().d_reclen) / WORD
    }
}

impl RawListing {
    /// Reads a real directory to which no archive or mount adds anything. Any other gives `None`.
    pub fn read(path: &[u8]) -> Option<Self> {
        if !os::is_absolute(path) && os::placeholder::packed_working_directory().is_some() {
            return None;
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = rustix::fs::open(path, flags, Mode::empty()).ok()?;
        if has_custom_formats() || vfs::has_packed_layer(path).unwrap_or(true) {
            return None;
        }
        let mut words = read_records(&directory)?;
        let end = words.len();
        // This allocates nothing, because the last read left half a batch of room.
        words.resize(end + size_of::<libc::dirent>().div_ceil(WORD), 0);

        let mut start = 0;
        while start < end {
            let record = Record(&words[start..]);
            if record.as_dirent().d_type == libc::DT_UNKNOWN || is_archive_name(record.name().to_bytes()) {
                return None;
            }
            start += record.words();
        }
        Some(Self { words, end, position: AtomicUsize::new(0) })
    }

    /// The record at the position, which then moves on.
    #[inline]
    pub fn advance(&self) -> Option<Record<'_>> {
        let after = |start: usize| (start < self.end).then(|| start + Record(&self.words[start..]).words());
        let start = if os::single_threaded() {
            let start = self.position.load(Relaxed);
            self.position.store(after(start)?, Relaxed);
            start
        } else {
            self.position.fetch_update(Relaxed, Relaxed, after).ok()?
        };
        Some(Record(&self.words[start..]))
    }
}

fn read_records(directory: &OwnedFd) -> Option<Vec<u64>> {
    let mut words: Vec<u64> = Vec::new();
    let mut used = 0;
    loop {
        // Linux does not write the padding in a record, so the room is cleared first.
        if (words.len() - used) * WORD < BATCH / 2 {
            words.try_reserve(BATCH / WORD).ok()?;
            words.resize(words.len() + BATCH / WORD, 0);
        }
        let room = &mut words[used..];
        // SAFETY: the system writes no more than the size that it is given.
        let length =
            unsafe { libc::syscall(libc::SYS_getdents64, directory.as_raw_fd(), room.as_mut_ptr(), size_of_val(room)) };
        let length = usize::try_from(length).ok()?;
        if length == 0 {
            words.truncate(used);
            return Some(words);
        }
        used += length / WORD;
    }
}
