//! All that differs by platform. Paths are bytes (UTF-8 on Windows), and the empty path is the working directory.
#![allow(unsafe_code)]

#[cfg(feature = "zip")]
pub(crate) mod inflate;
pub(crate) mod notifier;
mod output;
pub(crate) mod placeholder;
pub(crate) mod shared;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) mod stream_list;
#[cfg(unix)]
#[path = "unix.rs"]
mod sys;
#[cfg(windows)]
#[path = "windows.rs"]
mod sys;

pub use output::Output;
#[doc(hidden)]
pub use shared::Shared;
pub use shared::fork_count;
pub use sys::*;

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

/// Nanoseconds in a second.
pub const SECOND: i64 = 1_000_000_000;

/// How many symbolic links one path may lead through. Linux has the same limit.
pub const MOST_LINKS: usize = 40;

/// What a name in a directory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link.
    Link,
    /// A FIFO, socket or device.
    Special,
}

/// Nanoseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    /// The last change of status.
    pub changed: i64,
    /// The last read.
    pub accessed: i64,
    /// The last write.
    pub modified: i64,
}

impl Times {
    /// The same moment three times.
    pub fn all(moment: i64) -> Self {
        Self { changed: moment, accessed: moment, modified: moment }
    }
}

/// What `stat` says of a real file.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    /// Device and inode.
    pub id: (u64, u64),
    /// What it is.
    pub kind: Kind,
    /// Its length in bytes.
    pub size: u64,
    /// Type and permission bits.
    pub mode: u32,
    /// The owner's user ID.
    pub owner: u32,
    /// How many names it has.
    pub links: u64,
    /// Its times.
    pub times: Times,
}

impl Status {
    /// Whether `later` is the same file in the same state.
    #[inline]
    pub fn same_state(&self, later: &Self) -> bool {
        self.same_content(later) && self.times.changed == later.times.changed && self.links == later.links
    }

    /// Whether `later` is the same file, not written since. Renaming and unlinking do not count.
    #[inline]
    pub fn same_content(&self, later: &Self) -> bool {
        self.id == later.id && self.size == later.size && self.times.modified == later.times.modified
    }

    /// Whether any change after `moment` must show in the times.
    ///
    /// File systems stamp changes with a coarse clock, so a second change within one tick of the first leaves no
    /// trace. Whole seconds mean a coarse format. Some directories keep no useful time and never settle: those like
    /// `/proc`, which have size 0, the root of a FAT volume, and all of FAT's under Windows.
    pub fn settled_at(&self, moment: i64) -> bool {
        if self.kind == Kind::Directory && (self.times.changed == 0 || (cfg!(unix) && self.size == 0)) {
            return false;
        }
        // FAT under Windows has no change time, but a file's modification time does as well.
        let stamp = if self.times.changed == 0 { self.times.modified } else { self.times.changed };
        let tick = if stamp % SECOND == 0 { 2 * SECOND + SECOND / 10 } else { SECOND * 3 / 100 };
        moment.abs_diff(stamp) > tick as u64
    }
}

/// Whether two real paths lead to one file.
pub fn is_same_file(first: &[u8], second: &[u8]) -> bool {
    match (status(first), status(second)) {
        (Ok(first), Ok(second)) => first.id == second.id,
        _ => false,
    }
}

/// `time` in nanoseconds since 1970, held to what an `i64` can say.
pub fn nanoseconds(time: SystemTime) -> i64 {
    let clamp = |span: std::time::Duration| i64::try_from(span.as_nanos()).unwrap_or(i64::MAX);
    time.duration_since(UNIX_EPOCH).map_or_else(|before| -clamp(before.duration()), clamp)
}

/// The present moment, as in [`Times`].
pub fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

/// The moment that a date and time mean in the local time zone, in seconds since 1970.
#[cfg(any(feature = "zip", feature = "games"))]
pub(crate) fn local_seconds([year, month, day, hour, minute, second]: [i32; 6]) -> i64 {
    unsafe extern "C" {
        safe fn ppf_c_local_seconds(year: i32, month: i32, day: i32, hour: i32, minute: i32, second: i32) -> i64;
    }
    ppf_c_local_seconds(year, month, day, hour, minute, second)
}

/// Whether `errno` says no more than that nothing has the name.
pub fn is_absent(errno: i32) -> bool {
    matches!(errno, libc::ENOENT | libc::ENOTDIR)
}

/// Whether `path` does not depend on the working directory.
pub fn is_absolute(path: &[u8]) -> bool {
    root_len(path) > 0
}

/// The C library's words for `errno`.
pub fn describe(errno: i32) -> String {
    // SAFETY: strerror returns a terminated string, which is copied before this thread can call it again.
    unsafe { CStr::from_ptr(libc::strerror(errno)) }.to_string_lossy().into_owned()
}

/// This thread's `errno`.
#[inline]
pub fn errno() -> i32 {
    // SAFETY: the location is valid for as long as the thread lives.
    unsafe { *errno_location() }
}

/// Sets this thread's `errno`.
#[inline]
pub fn set_errno(value: i32) {
    // SAFETY: as in `errno`.
    unsafe { *errno_location() = value }
}

/// The absolute `/a/b` gives `/a` and `b`, and `/a` gives `/` and `a`. The root is its own parent.
pub fn split_parent(path: &[u8]) -> (&[u8], &[u8]) {
    let root_len = root_len(path);
    let (parent, name) = crate::name::split_last(&path[root_len..]);
    (&path[..root_len + parent.len()], name)
}

/// Maps part of a file. Reading the map after the file was cut short raises a signal, so only do this on request.
pub(crate) fn map(file: &File, offset: u64, len: usize) -> io::Result<memmap2::Mmap> {
    // SAFETY: the one caller, whole-file access, documents that the archive must not change while it is mapped.
    unsafe { memmap2::MmapOptions::new().offset(offset).len(len).map(file) }
}

/// Whether the process is known to have one thread, so that locks can be skipped as the C library skips its own.
#[inline]
pub(crate) fn single_threaded() -> bool {
    unsafe extern "C" {
        static ppf_c_single_threaded: &'static std::sync::atomic::AtomicU8;
    }
    // SAFETY: the pointer is a constant, aimed at a byte that lives as long as the process.
    unsafe { ppf_c_single_threaded }.load(std::sync::atomic::Ordering::Relaxed) != 0
}

/// Starts to fetch `thing` into the CPU's cache.
#[inline]
pub(crate) fn prefetch<T>(thing: &T) {
    // SAFETY: a prefetch has no effect but on time, and every x86-64 has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(thing).cast());
    }
    let _ = thing;
}

/// Runs `work` when the process exits or the library is unloaded.
pub(crate) fn at_exit(work: extern "C" fn()) {
    // SAFETY: `work` is a plain function of this library.
    unsafe { libc::atexit(work) };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(kind: Kind, changed: i64, modified: i64) -> Status {
        let times = Times { changed, accessed: 0, modified };
        Status { id: (1, 1), kind, size: 4096, mode: 0, owner: 0, links: 1, times }
    }

    #[test]
    fn the_root_of_a_fat_volume_never_settles() {
        assert!(!status(Kind::Directory, 0, 0).settled_at(1000 * SECOND));
        assert!(status(Kind::Directory, SECOND, SECOND).settled_at(1000 * SECOND));
    }

    #[test]
    fn a_file_without_a_change_time_settles_by_its_modification_time() {
        assert!(!status(Kind::File, 0, 998 * SECOND).settled_at(1000 * SECOND));
        assert!(status(Kind::File, 0, 996 * SECOND).settled_at(1000 * SECOND));
    }
}
