//! Real directories that stand in for packed ones, which the system cannot enter or open.
//!
//! The placeholder of `/game/data` is `TEMPORARY/ppfile-XXXXXX/ppfile-packed/game/data`, deleted as soon as it is open.
//! Nothing stays behind, and the system finds and creates nothing in it. Linux still shows its path in `/proc`, so any
//! process that inherits it, as a descriptor or as its working directory, can tell what it stands for.

#[cfg(unix)]
pub use unix::open;

#[cfg(target_os = "linux")]
pub use linux::{enter, packed_directory, packed_in_link, packed_working_directory, path_of_descriptor};

/// The absolute path of the packed directory that is the working directory, if it is one.
#[cfg(not(target_os = "linux"))]
pub fn packed_working_directory() -> Option<Vec<u8>> {
    None
}

#[cfg(unix)]
mod unix {
    use crate::os;
    use std::fs::{self, DirBuilder, File, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    use std::path::{Path, PathBuf};

    /// The component after which a placeholder's path repeats the packed one.
    pub(super) const MARKER: &str = "ppfile-packed";

    /// Opens a placeholder for the absolute path `packed`.
    pub fn open(packed: &[u8]) -> io::Result<File> {
        open_below(0, packed)
    }

    /// As [`open`], with `extra_levels` more deleted directories above the placeholder.
    pub(super) fn open_below(extra_levels: usize, packed: &[u8]) -> io::Result<File> {
        let mut levels = vec![&b"_"[..]; extra_levels];
        levels.push(MARKER.as_bytes());
        levels.extend(crate::name::components(packed));

        let mut path = private_directory()?;
        let mut made = 0;
        let outcome = levels.iter().try_for_each(|level| {
            let below = path.join(os::path_of(level));
            DirBuilder::new().mode(0o700).create(&below)?;
            path = below;
            made += 1;
            Ok(())
        });
        let placeholder = outcome.and_then(|()| File::open(&path));

        for (height, directory) in path.ancestors().take(made + 1).enumerate() {
            // `..` still leads out of a deleted directory, unless its parent may not be searched.
            if height == 1 {
                let _ = fs::set_permissions(directory, Permissions::from_mode(0o000));
            }
            let _ = fs::remove_dir(directory);
        }
        placeholder
    }

    /// Makes a directory for this user alone, in memory if possible.
    fn private_directory() -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        os::create_with_mode(builder.prefix("ppfile-"), 0o700);
        let directory = builder.tempdir_in(Path::new("/dev/shm")).or_else(|_| builder.tempdir())?;
        Ok(directory.keep())
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use super::unix::{MARKER, open_below};
    use crate::os::{self, Shared};
    use rustix::fs::{AtFlags, CWD};
    use std::io;
    use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
    use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

    /// Permissions do not stop root, so its working directory gets this many more levels for `..` to get lost in.
    const LEVELS_FOR_ROOT: usize = 32;

    /// Whether the working directory may be a placeholder. It never goes back to `NO`: a child of `vfork` shares this
    /// variable with its parent, but not its working directory.
    static MAY_BE_PACKED: AtomicU8 = AtomicU8::new(UNKNOWN);
    const UNKNOWN: u8 = 0;
    const NO: u8 = 1;
    const YES: u8 = 2;

    /// A deleted directory's device, inode and time of deletion, which together name no other.
    type Identity = (u64, u64, i64, i64);

    /// The last placeholder that was recognised, which saves reading its link again.
    static LAST: Shared<Option<(Identity, Vec<u8>)>> = Shared::new(None);

    /// Makes a placeholder for the absolute path `packed` the working directory.
    pub fn enter(packed: &[u8]) -> io::Result<()> {
        let extra_levels = if rustix::process::geteuid().is_root() { LEVELS_FOR_ROOT } else { 0 };
        let placeholder = open_below(extra_levels, packed)?;
        if packed_directory(placeholder.as_fd()).is_none() {
            return Err(crate::Error::new(libc::ENOTSUP, packed, "entering a packed directory needs /proc").into());
        }
        MAY_BE_PACKED.store(YES, Relaxed);
        Ok(rustix::process::fchdir(placeholder)?)
    }

    /// The absolute path of the packed directory that is the working directory, if it is one.
    #[inline]
    pub fn packed_working_directory() -> Option<Vec<u8>> {
        if MAY_BE_PACKED.load(Relaxed) == NO {
            return None;
        }
        let packed = packed_directory(CWD);
        MAY_BE_PACKED.fetch_max(if packed.is_some() { YES } else { NO }, Relaxed);
        packed
    }

    /// The absolute path of the packed directory that `directory` stands in for, if it is a placeholder.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ by processor")]
    pub fn packed_directory(directory: BorrowedFd) -> Option<Vec<u8>> {
        let status = rustix::fs::statat(directory, c"", AtFlags::EMPTY_PATH).ok()?;
        if status.st_nlink != 0 {
            return None;
        }
        let identity =
            (status.st_dev as u64, status.st_ino as u64, status.st_ctime as i64, status.st_ctime_nsec as i64);
        if let Some((_, packed)) = LAST.read(|last| last.clone()).filter(|(known, _)| *known == identity) {
            return Some(packed);
        }
        // Whoever starts a set-user-ID program must not be able to redirect its relative paths.
        if status.st_uid != rustix::process::geteuid().as_raw() && !os::trusts_environment() {
            return None;
        }
        let packed = packed_in_link(&path_of_descriptor(directory)?)?.to_vec();
        let entry = (identity, packed.clone());
        LAST.write(|last| last.replace(entry));
        Some(packed)
    }

    /// What `/proc` gives as the path of a descriptor, or of the working directory.
    pub fn path_of_descriptor(descriptor: BorrowedFd) -> Option<Vec<u8>> {
        let link = match descriptor.as_raw_fd() {
            libc::AT_FDCWD => "/proc/thread-self/cwd".into(),
            number => format!("/proc/thread-self/fd/{number}"),
        };
        Some(rustix::fs::readlink(link, Vec::new()).ok()?.into_bytes())
    }

    /// The packed path in the text of a link in `/proc`, if that leads to a placeholder.
    pub fn packed_in_link(link: &[u8]) -> Option<&[u8]> {
        let path = link.strip_suffix(b" (deleted)")?;
        let packed = &path[memchr::memmem::find(path, MARKER.as_bytes())? + MARKER.len()..];
        packed.starts_with(b"/").then_some(packed)
    }
}
