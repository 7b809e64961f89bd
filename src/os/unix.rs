//! Linux, macOS and Emscripten.

use super::{Kind, SECOND, Status, Times};
use rustix::fs::{self as rfs, AtFlags, FileType, Mode, OFlags};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

#[cfg(target_os = "android")]
pub(super) use libc::__errno as errno_location;
#[cfg(not(any(target_vendor = "apple", target_os = "freebsd", target_os = "android")))]
pub(super) use libc::__errno_location as errno_location;
#[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
pub(super) use libc::__error as errno_location;

/// The path that `bytes` spell.
pub fn path_of(bytes: &[u8]) -> Cow<'_, Path> {
    Path::new(OsStr::from_bytes(bytes)).into()
}

/// The bytes that spell `path`.
pub fn bytes_of(path: &Path) -> Cow<'_, [u8]> {
    path.as_os_str().as_bytes().into()
}

/// How many leading bytes name the root: 0 in a relative path.
pub fn root_len(path: &[u8]) -> usize {
    usize::from(path.starts_with(b"/"))
}

/// Whether a directory entry of this name would be exactly that on this platform.
pub fn is_plain_name(name: &[u8]) -> bool {
    crate::name::is_component(name)
}

/// The `errno` of an I/O error.
pub fn errno_of(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(match error.kind() {
        io::ErrorKind::InvalidInput => libc::EINVAL,
        io::ErrorKind::PermissionDenied => libc::EACCES,
        io::ErrorKind::OutOfMemory => libc::ENOMEM,
        _ => libc::EIO,
    })
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Link,
        _ => Kind::Special,
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
fn convert(stat: rfs::Stat) -> Status {
    let moment = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
    Status {
        id: (stat.st_dev as u64, stat.st_ino as u64),
        kind: kind_of(FileType::from_raw_mode(stat.st_mode as _)),
        size: stat.st_size as u64,
        mode: stat.st_mode as u32,
        owner: stat.st_uid,
        links: stat.st_nlink as u64,
        times: Times {
            changed: moment(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            accessed: moment(stat.st_atime as i64, stat.st_atime_nsec as i64),
            modified: moment(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        },
    }
}

/// `stat`.
pub fn status(path: &[u8]) -> io::Result<Status> {
    Ok(convert(match path {
        // This form skips the path walk.
        #[cfg(target_os = "linux")]
        [] | [b'.'] => rfs::statat(rfs::CWD, c"", AtFlags::EMPTY_PATH)?,
        #[cfg(not(target_os = "linux"))]
        [] => rfs::statat(rfs::CWD, c".", AtFlags::empty())?,
        _ => rfs::stat(path)?,
    }))
}

/// `lstat`.
pub fn link_status(path: &[u8]) -> io::Result<Status> {
    Ok(convert(rfs::lstat(path)?))
}

/// `fstat`.
pub fn file_status(file: &File) -> io::Result<Status> {
    Ok(convert(rfs::fstat(file)?))
}

/// Calls `visit` with the name, kind and inode number of all in a directory but `.` and `..`.
pub fn read_dir(path: &[u8], mut visit: impl FnMut(&[u8], Kind, u64) -> crate::Result<()>) -> io::Result<()> {
    let path = if path.is_empty() { b"." } else { path };
    let directory = rfs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let mut take = |name: &std::ffi::CStr, file_type: FileType, inode: u64| {
        let file_type = match file_type {
            // Some file systems keep no types in their directories.
            FileType::Unknown => rfs::statat(&directory, name, AtFlags::SYMLINK_NOFOLLOW)
                .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode as _)),
            known => known,
        };
        if !matches!(name.to_bytes(), b"." | b"..") {
            visit(name.to_bytes(), kind_of(file_type), inode)?;
        }
        io::Result::Ok(())
    };
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(32 << 10)?;
        let mut entries = rfs::RawDir::new(&directory, buffer.spare_capacity_mut());
        while let Some(entry) = entries.next() {
            let entry = entry?;
            take(entry.file_name(), entry.file_type(), entry.ino())?;
        }
    }
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    for entry in rfs::Dir::read_from(&directory)? {
        let entry = entry?;
        take(entry.file_name(), entry.file_type(), entry.ino())?;
    }
    Ok(())
}

/// The target of a symbolic link, if `path` is one.
pub fn read_link(path: &[u8]) -> Option<Vec<u8>> {
    rfs::readlink(path, Vec::new()).ok().map(std::ffi::CString::into_bytes)
}

/// The other path to which `path` leads, if it is a link. `status` is what [`link_status`] has said of it.
pub fn link_target(path: &[u8], status: &Status) -> Option<Vec<u8>> {
    if status.kind == Kind::Link { read_link(path) } else { None }
}

/// Gives `look` the absolute path of the working directory, or `None` if it has been deleted or lies outside the root.
#[cfg(any(target_os = "linux", target_os = "android"))]
#[inline]
pub fn with_working_directory<R>(look: impl FnOnce(Option<&[u8]>) -> R) -> R {
    let mut buffer = [std::mem::MaybeUninit::<u8>::uninit(); libc::PATH_MAX as usize];
    // SAFETY: the kernel writes no more than the buffer holds, and says how much that was, with the NUL.
    let path = unsafe {
        let len = libc::syscall(libc::SYS_getcwd, buffer.as_mut_ptr(), buffer.len());
        std::slice::from_raw_parts(buffer.as_ptr().cast::<u8>(), len.max(1) as usize - 1)
    };
    look(path.starts_with(b"/").then_some(path))
}

/// Gives `look` the absolute path of the working directory, or `None` if it has been deleted.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub fn with_working_directory<R>(look: impl FnOnce(Option<&[u8]>) -> R) -> R {
    look(std::env::current_dir().ok().as_deref().map(bytes_of).as_deref())
}

/// `access`.
pub fn access(path: &[u8], mode: i32) -> io::Result<()> {
    Ok(rfs::access(path, rfs::Access::from_bits_retain(mode as _))?)
}

/// Opens a file for positional reads. It does not wait if the name has just become a FIFO.
pub fn open_positional(path: &[u8]) -> io::Result<File> {
    let open = |flags| {
        rfs::open(path, flags | OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty())
    };
    // Keeping the access time is a tenth of a small read. Only the file's owner may waive it.
    #[cfg(target_os = "linux")]
    match open(OFlags::NOATIME) {
        Err(rustix::io::Errno::PERM) => {}
        opened => return Ok(opened?.into()),
    }
    Ok(open(OFlags::empty())?.into())
}

/// Writes all of `bytes` at `offset`.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// `realpath`.
pub fn real_path(path: &[u8]) -> io::Result<Vec<u8>> {
    let real = if path.is_empty() { std::env::current_dir() } else { std::fs::canonicalize(path_of(path)) };
    Ok(bytes_of(&real?).into_owned())
}

/// Whether `file` belongs to the user who runs the process.
pub fn is_ours(file: &Status) -> bool {
    file.owner == rustix::process::geteuid().as_raw()
}

/// Whether `dir` is like `/tmp`, where anyone may put a file that we cannot remove.
pub fn is_open_to_all(dir: &Status) -> bool {
    dir.mode & 0o1002 == 0o1002
}

/// Renames `from` over `to`, which others may hold open.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Gives what `builder` creates these permission bits, less the umask.
pub fn create_with_mode(builder: &mut tempfile::Builder, mode: u32) {
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
}

/// The path of the running program.
pub fn executable() -> io::Result<Vec<u8>> {
    // On Linux this is the program that runs, even after an update has replaced the file.
    if cfg!(target_os = "linux") {
        Ok(b"/proc/self/exe".into())
    } else {
        Ok(bytes_of(&std::env::current_exe()?).into())
    }
}

/// Whether the environment is the user's to set: not so in a program that is set-user-ID, or has capabilities.
pub fn trusts_environment() -> bool {
    use rustix::process::{getegid, geteuid, getgid, getuid};
    // The kernel's flag stays set after such a program has made its IDs equal.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the call only reads what the kernel gave the process at its start.
    if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
        return false;
    }
    getuid() == geteuid() && getgid() == getegid()
}

/// A file that has no name and vanishes when closed. `fill` writes it.
#[cfg(not(target_os = "linux"))]
pub fn nameless_file(fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    fill(&mut file)?;
    io::Seek::rewind(&mut file)?;
    Ok(file)
}

/// Makes `name` lead to a nameless file for as long as that stays open.
#[cfg(target_os = "linux")]
pub fn name_nameless_file(file: &File, name: &Path) -> io::Result<()> {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    std::os::unix::fs::symlink(format!("/proc/{}/fd/{descriptor}", std::process::id()), name)
}

/// Fails with `EFBIG` if writing a file of this size would raise `SIGXFSZ`.
pub fn check_size_limit(size: u64) -> io::Result<()> {
    match rustix::process::getrlimit(rustix::process::Resource::Fsize).current {
        Some(limit) if size > limit => Err(io::Error::from_raw_os_error(libc::EFBIG)),
        _ => Ok(()),
    }
}
