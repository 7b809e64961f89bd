//! Paths that are relative to a directory's descriptor, as `openat` takes them.

use crate::name;
use crate::os::{self, placeholder};
use std::os::fd::{AsRawFd, BorrowedFd};

/// A path in the merged tree.
pub struct Joined {
    /// The path, absolute or relative to the real working directory.
    pub path: Vec<u8>,
    /// Whether the system takes the descriptor and the original path to mean the same as `path`.
    pub is_equivalent: bool,
}

/// Joins `path` to `directory`. `None` if the directory has no path, so that only the system can answer.
pub fn join(directory: BorrowedFd, path: &[u8]) -> Option<Joined> {
    if os::is_absolute(path) {
        return Some(Joined { path: path.into(), is_equivalent: true });
    }
    if let Some(packed) = packed_directory(directory) {
        return Some(Joined { path: name::join(&packed, path).into(), is_equivalent: false });
    }
    if directory.as_raw_fd() == libc::AT_FDCWD {
        return Some(Joined { path: path.into(), is_equivalent: true });
    }
    Some(Joined { path: name::join(&real_path(directory)?, path).into(), is_equivalent: true })
}

/// The path of the packed directory that `directory` stands in for, if it does.
pub fn packed_directory(directory: BorrowedFd) -> Option<Vec<u8>> {
    match directory.as_raw_fd() {
        libc::AT_FDCWD => placeholder::packed_working_directory(),
        #[cfg(target_os = "linux")]
        _ => placeholder::packed_directory(directory),
        #[cfg(not(target_os = "linux"))]
        _ => None,
    }
}

/// The absolute path of an open directory, as the system gives it.
#[cfg(target_os = "linux")]
pub fn real_path(directory: BorrowedFd) -> Option<Vec<u8>> {
    placeholder::path_of_descriptor(directory).filter(|path| os::is_absolute(path))
}

/// The absolute path of an open directory, as the system gives it.
#[cfg(target_vendor = "apple")]
pub fn real_path(directory: BorrowedFd) -> Option<Vec<u8>> {
    Some(rustix::fs::getpath(directory).ok()?.into_bytes())
}

/// The absolute path of an open directory, which this system does not give.
#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub fn real_path(_directory: BorrowedFd) -> Option<Vec<u8>> {
    None
}
