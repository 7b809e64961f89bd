//! Making the writers of one file take turns.
//!
//! The target itself cannot carry the lock: it may not exist yet, and each writer renames a new file over it. So the
//! lock is on an empty file beside it, which exists only while someone writes.

use super::{PREFIX, SUFFIX};
use crate::{Error, name, os};
use std::cell::RefCell;
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A lock file refuses to be opened for a moment while it is made or deleted, so that is tried this many times more.
const RETRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(10);

/// The right to replace one file. The system releases it if the process dies.
pub struct WriteLock {
    #[cfg_attr(windows, expect(dead_code, reason = "to hold it open is to hold the lock"))]
    file: File,
    #[cfg(unix)]
    path: PathBuf,
    _claim: Claim,
}

/// What tells one lock from all others, however its path is spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
struct LockId {
    /// A child of `fork` holds none of its parent's locks.
    process: u32,
    directory: (u64, u64),
    name: u64,
}

thread_local!(static CLAIMED: RefCell<Vec<LockId>> = const { RefCell::new(Vec::new()) });

/// A note that this thread holds a lock, so that a callback on it does not wait for that lock for ever.
struct Claim(LockId);

impl Claim {
    fn new(target: &[u8]) -> io::Result<Self> {
        let (dir, leaf) = name::split_leaf(target);
        let directory = os::status(&[dir, b"."].concat())?.id;
        let id = LockId { process: std::process::id(), directory, name: name::folded_hash(leaf) };
        if CLAIMED.try_with(|claimed| claimed.borrow().contains(&id)) == Ok(true) {
            let cause = "this thread is already writing it, or a file whose name differs only in case";
            return Err(Error::new(libc::EDEADLK, "", cause).into());
        }
        // The list is gone only while the thread exits.
        let _ = CLAIMED.try_with(|claimed| claimed.borrow_mut().push(id));
        Ok(Self(id))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = CLAIMED.try_with(|claimed| claimed.borrow_mut().retain(|id| *id != self.0));
    }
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
        let claim = Claim::new(target)?;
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
                return Ok(Self { file, path, _claim: claim });
            }
        }
    }
}

/// Opens the lock file, or creates it.
#[cfg(unix)]
fn open(path: &Path) -> io::Result<File> {
    let mut denials_left = RETRIES;
    loop {
        match create(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created,
        }
        match open_existing(path) {
            Ok(file) => return Ok(file),
            // Its holder has just deleted it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && denials_left > 0 => {
                denials_left -= 1;
                std::thread::sleep(PAUSE);
            }
            Err(error) => {
                let failure = Error::io(os::bytes_of(path), error);
                let cause = format!("cannot open its lock file {failure}; delete that if no one is writing");
                return Err(Error::new(failure.errno(), "", cause).into());
            }
        }
    }
}

/// Creates a lock file that everyone can read, whatever the umask: after a kill, any user may be the next to need it.
#[cfg(unix)]
fn create(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::PermissionsExt;
    let file = File::create_new(path)?;
    let mode = file.metadata()?.permissions().mode();
    // Some file systems have no modes.
    let _ = file.set_permissions(PermissionsExt::from_mode(mode | 0o444));
    Ok(file)
}

#[cfg(unix)]
fn open_existing(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // NFS locks only a file that is open for writing, but another user's lock file can only be read.
    options.clone().write(true).open(path).or_else(|_| options.open(path))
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
        let claim = Claim::new(target)?;
        let path = lock_path(target);
        // A lock file that is just being deleted gives "access denied", as a directory that is read-only always does.
        let mut denials_left = RETRIES;
        loop {
            match open(&path) {
                Ok(file) => return Ok(Self { file, _claim: claim }),
                Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => {}
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && denials_left > 0 => denials_left -= 1,
                Err(error) => return Err(error),
            }
            std::thread::sleep(PAUSE);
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
