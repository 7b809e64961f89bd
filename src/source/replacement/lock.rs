//! Making the writers of one file take turns.
//!
//! The target itself cannot carry the lock: it may not exist yet, and each writer renames a new file over it. So the
//! lock is on an empty file beside it, which exists only while someone writes.

use super::{PREFIX, SUFFIX};
use crate::{name, os};
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

/// The right to replace one file. The system releases it if the process dies.
pub struct WriteLock {
    #[cfg_attr(windows, expect(dead_code, reason = "to hold it open is to hold the lock"))]
    file: File,
    #[cfg(unix)]
    path: PathBuf,
}

/// The name is a hash, so that it is never too long, and is the same for each spelling on a system that ignores case.
fn lock_path(target: &[u8]) -> PathBuf {
    let (dir, leaf) = name::split_leaf(target);
    let lock_name = format!("{PREFIX}lock-{:016x}{SUFFIX}", name::folded_hash(leaf));
    os::path_of(&[dir, lock_name.as_bytes()].concat()).into_owned()
}

#[cfg(unix)]
impl WriteLock {
    /// Waits for the lock of `target`.
    pub fn acquire(target: &[u8]) -> io::Result<Self> {
        let path = lock_path(target);
        loop {
            let file = open(&path)?;
            match file.lock() {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                // A file system without locks can still be written to.
                Err(error) if error.kind() == io::ErrorKind::Unsupported => {}
                Err(error) if error.raw_os_error() == Some(libc::ENOLCK) => {}
                Err(error) => return Err(error),
            }
            // The previous holder deletes the lock file, and a lock on a deleted file excludes no one.
            let locked = os::file_status(&file)?.id;
            if os::link_status(&os::bytes_of(&path)).is_ok_and(|status| status.id == locked) {
                return Ok(Self { file, path });
            }
        }
    }
}

#[cfg(unix)]
fn open(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // NFS locks only a file that is open for writing, but another user's lock file can only be read.
    options.clone().write(true).create(true).open(path).or_else(|error| options.open(path).map_err(|_| error))
}

#[cfg(unix)]
impl Drop for WriteLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        // Closing is not enough, since a child of `fork` may share the descriptor.
        let _ = self.file.unlock();
    }
}

#[cfg(windows)]
impl WriteLock {
    /// Waits for the lock of `target`.
    pub fn acquire(target: &[u8]) -> io::Result<Self> {
        use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
        let path = lock_path(target);
        // A lock file that is just being deleted gives "access denied", as a directory that is read-only always does.
        let mut denials_left = 20;
        loop {
            match open(&path) {
                Ok(file) => return Ok(Self { file }),
                Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => {}
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && denials_left > 0 => denials_left -= 1,
                Err(error) => return Err(error),
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}

/// Opens the lock file so that no one else can, and so that closing deletes it.
#[cfg(windows)]
fn open(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false);
    options.share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(path)
}
