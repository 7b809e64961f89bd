//! Linux, macOS and Emscripten.

use super::{Kind, SECOND, Status, Times};
use rustix::fs::{self as rfs, AtFlags, FileType, Mode, OFlags};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::IntoRawFd;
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
    error.raw_os_error().unwrap_or(if error.kind() == io::ErrorKind::InvalidInput { libc::EINVAL } else { libc::EIO })
}

#[inline(always)]
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
fn convert(stat: rfs::Stat) -> Status {
    let moment = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
    Status {
        id: (stat.st_dev as u64, stat.st_ino as u64),
        kind: match FileType::from_raw_mode(stat.st_mode as _) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Directory,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        },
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
#[inline(always)]
pub fn status(path: &[u8]) -> io::Result<Status> {
    Ok(convert(match path {
        // This form skips the path walk.
        #[cfg(target_os = "linux")]
        [] => rfs::statat(rfs::CWD, c"", AtFlags::EMPTY_PATH)?,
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
#[inline(always)]
pub fn file_status(file: &File) -> io::Result<Status> {
    Ok(convert(rfs::fstat(file)?))
}

pub(super) fn inode_of(entry: &std::fs::DirEntry) -> u64 {
    std::os::unix::fs::DirEntryExt::ino(entry)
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

/// Closes a file that was kept open, unless the host has closed it for us and the number is now another file's.
pub(crate) fn close_if_ours(file: File, id: (u64, u64)) {
    if !file_status(&file).is_ok_and(|status| status.id == id) {
        let _ = file.into_raw_fd();
    }
}

/// `pread`.
#[inline(always)]
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    Ok(rustix::io::retry_on_intr(|| rustix::io::pread(file, &mut *into, offset))?)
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

/// Whether anyone may have put `file` into `dir`, and someone else did.
pub fn is_planted(dir: &Status, file: &Status) -> bool {
    dir.mode & 0o1002 == 0o1002 && !is_ours(file)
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

/// Whether the environment is the user's to set: not so in a set-user-ID or set-group-ID program.
pub fn trusts_environment() -> bool {
    use rustix::process::{getegid, geteuid, getgid, getuid};
    getuid() == geteuid() && getgid() == getegid()
}

/// Whether [`nameless_file`] lives in memory rather than on a disk.
pub const NAMELESS_FILES_STAY_IN_MEMORY: bool = cfg!(target_os = "linux");

/// A file that has no name and vanishes when closed. `fill` writes it; the result is read-only where that can be had.
#[cfg(target_os = "linux")]
pub fn nameless_file(fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    use rfs::{MemfdFlags, SealFlags};
    let mut file = File::from(rfs::memfd_create(c"ppfile", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    fill(&mut file)?;
    rfs::fcntl_add_seals(&file, SealFlags::SEAL | SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE)?;
    io::Seek::rewind(&mut file)?;
    // Older kernels refuse a shared mapping of a sealed file unless the descriptor is read-only.
    let Ok(reopened) = File::open(descriptor_path(&file)) else { return Ok(file) };
    Ok(reopened)
}

/// A file that has no name and vanishes when closed. `fill` writes it.
#[cfg(not(target_os = "linux"))]
pub fn nameless_file(fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    fill(&mut file)?;
    io::Seek::rewind(&mut file)?;
    Ok(file)
}

#[cfg(target_os = "linux")]
fn descriptor_path(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(file))
}

/// Makes `name` lead to a nameless file for as long as that stays open.
#[cfg(target_os = "linux")]
pub fn name_nameless_file(file: &File, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(descriptor_path(file), name)
}
