//! Windows. Paths are UTF-8, and reach this module with forward slashes.

use super::{Kind, Status, Times};
use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::{Path, PathBuf};
use windows_sys::Win32::Storage::FileSystem as win;

unsafe extern "C" {
    #[link_name = "_errno"]
    pub(super) fn errno_location() -> *mut i32;
}

/// The path that `bytes` spell.
pub fn path_of(bytes: &[u8]) -> Cow<'_, Path> {
    PathBuf::from(String::from_utf8_lossy(bytes).replace('/', "\\")).into()
}

/// The bytes that spell `path`.
pub fn bytes_of(path: &Path) -> Cow<'_, [u8]> {
    crate::name::forward_slashes(path.as_os_str().as_encoded_bytes())
}

/// How many leading bytes name the root (`C:/`, `C:`, `/`, `//host/share/`): 0 in a relative path.
pub fn root_len(path: &[u8]) -> usize {
    match path {
        [b'/', b'/', ..] => memchr::memchr_iter(b'/', path).nth(3).map_or(path.len(), |at| at + 1),
        [b'/', ..] => 1,
        [drive, b':', rest @ ..] if drive.is_ascii_alphabetic() => 2 + usize::from(rest.starts_with(b"/")),
        _ => 0,
    }
}

/// Whether a directory entry of this name would be exactly that: no separator, stream, device or dropped ending.
pub fn is_plain_name(name: &[u8]) -> bool {
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or(name).trim_ascii_end().to_ascii_uppercase();
    let device = matches!(&stem[..], b"CON" | b"PRN" | b"AUX" | b"NUL" | b"CONIN$" | b"CONOUT$")
        || matches!(&stem[..], [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']);
    let forbidden = name.iter().any(|byte| *byte < b' ' || b"\\/:*?\"<>|".contains(byte));
    !(device || forbidden || matches!(name.last(), None | Some(b'.' | b' ')))
}

/// The C runtime's `errno` for an I/O error.
pub fn errno_of(error: &io::Error) -> i32 {
    const ERROR_TOO_MANY_OPEN_FILES: i32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::NotFound | ErrorKind::InvalidFilename, _) => libc::ENOENT,
        (ErrorKind::PermissionDenied, _) | (_, Some(ERROR_SHARING_VIOLATION)) => libc::EACCES,
        (ErrorKind::AlreadyExists, _) => libc::EEXIST,
        (ErrorKind::NotADirectory, _) => libc::ENOTDIR,
        (ErrorKind::IsADirectory, _) => libc::EISDIR,
        (ErrorKind::DirectoryNotEmpty, _) => libc::ENOTEMPTY,
        (ErrorKind::InvalidInput, _) => libc::EINVAL,
        (ErrorKind::StorageFull, _) => libc::ENOSPC,
        (ErrorKind::OutOfMemory, _) => libc::ENOMEM,
        (_, Some(ERROR_TOO_MANY_OPEN_FILES)) => libc::EMFILE,
        _ => libc::EIO,
    }
}

/// `stat`.
pub fn status(path: &[u8]) -> io::Result<Status> {
    let path = path_of(if path.is_empty() { b"." } else { path });
    file_status(&OpenOptions::new().access_mode(0).custom_flags(win::FILE_FLAG_BACKUP_SEMANTICS).open(path)?)
}

/// `lstat`.
pub fn link_status(path: &[u8]) -> io::Result<Status> {
    let is_link = std::fs::symlink_metadata(path_of(path))?.is_symlink();
    status(path).map(|status| Status { kind: if is_link { Kind::Link } else { status.kind }, ..status })
}

/// `fstat`.
pub fn file_status(file: &File) -> io::Result<Status> {
    let (mut info, mut basic) = (win::BY_HANDLE_FILE_INFORMATION::default(), win::FILE_BASIC_INFO::default());
    let (handle, size) = (file.as_raw_handle(), size_of_val(&basic) as u32);
    // SAFETY: the handle is open, and each call gets the structure that it fills.
    let filled = unsafe {
        win::GetFileInformationByHandle(handle, &mut info) != 0
            && win::GetFileInformationByHandleEx(handle, win::FileBasicInfo, (&raw mut basic).cast(), size) != 0
    };
    if !filled {
        return Err(io::Error::last_os_error());
    }
    let wide = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    // FAT has no change time and reports 0, which must stay 0: it means that the times vouch for nothing.
    let moment = |ticks: i64| if ticks == 0 { 0 } else { (ticks - 116_444_736_000_000_000).saturating_mul(100) };
    let is_dir = info.dwFileAttributes & win::FILE_ATTRIBUTE_DIRECTORY != 0;
    let write = if info.dwFileAttributes & win::FILE_ATTRIBUTE_READONLY == 0 { 0o222 } else { 0 };
    Ok(Status {
        id: (info.dwVolumeSerialNumber.into(), wide(info.nFileIndexHigh, info.nFileIndexLow)),
        kind: if is_dir { Kind::Directory } else { Kind::File },
        size: wide(info.nFileSizeHigh, info.nFileSizeLow),
        mode: write | if is_dir { 0o040555 } else { 0o100444 },
        owner: 0,
        links: info.nNumberOfLinks.into(),
        times: Times {
            changed: moment(basic.ChangeTime),
            accessed: moment(basic.LastAccessTime),
            modified: moment(basic.LastWriteTime),
        },
    })
}

/// Calls `visit` with the name and kind of all in a directory but `.` and `..`, and with 0 for an inode number.
pub fn read_dir(path: &[u8], mut visit: impl FnMut(&[u8], Kind, u64) -> crate::Result<()>) -> io::Result<()> {
    for entry in std::fs::read_dir(path_of(if path.is_empty() { b"." } else { path }))? {
        let entry = entry?;
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_file() => Kind::File,
            Ok(kind) if kind.is_dir() => Kind::Directory,
            Ok(kind) if kind.is_symlink() => Kind::Link,
            _ => Kind::Special,
        };
        visit(entry.file_name().as_encoded_bytes(), kind, 0)?;
    }
    Ok(())
}

/// The target of a symbolic link, if `path` is one.
pub fn read_link(path: &[u8]) -> Option<Vec<u8>> {
    std::fs::read_link(path_of(path)).ok().map(|target| bytes_of(&target).into_owned())
}

/// The other path to which `path` leads, if it is a link, a junction, or a directory's short name such as `PROGRA~1`.
pub fn link_target(path: &[u8], status: &Status) -> Option<Vec<u8>> {
    let may_be_short = status.kind == Kind::Directory && crate::name::split_last(path).1.contains(&b'~');
    if status.kind != Kind::Link && !may_be_short {
        return None;
    }
    real_path(path).ok().filter(|real| !real.eq_ignore_ascii_case(path))
}

/// Gives `look` the absolute path of the working directory.
pub fn with_working_directory<R>(look: impl FnOnce(Option<&[u8]>) -> R) -> R {
    look(std::env::current_dir().ok().as_deref().map(bytes_of).as_deref())
}

/// `access`.
pub fn access(path: &[u8], mode: i32) -> io::Result<()> {
    let status = status(path)?;
    let refused = mode & 2 != 0 && status.kind == Kind::File && status.mode & 0o200 == 0;
    if refused { Err(ErrorKind::PermissionDenied.into()) } else { Ok(()) }
}

/// Opens a file for positional reads. Others may still write, rename and delete it.
pub fn open_positional(path: &[u8]) -> io::Result<File> {
    File::open(path_of(path))
}

/// `pread`.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(into, offset)
}

/// Writes all of `bytes` at `offset`.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        done += file.seek_write(&bytes[done..], offset + done as u64)?;
    }
    Ok(())
}

/// `realpath`, in the everyday spelling.
pub fn real_path(path: &[u8]) -> io::Result<Vec<u8>> {
    let real = std::fs::canonicalize(path_of(if path.is_empty() { b"." } else { path }))?;
    let real = bytes_of(&real);
    Ok(match real.strip_prefix(b"//?/UNC/") {
        Some(share) => [b"//", share].concat(),
        None => real.strip_prefix(b"//?/").unwrap_or(&real).to_vec(),
    })
}

/// Whether `file` belongs to the user. It is asked only of the temporary directory, which is the user's own.
pub fn is_ours(_file: &Status) -> bool {
    true
}

/// Windows has no sticky directories.
pub fn is_open_to_all(_dir: &Status) -> bool {
    false
}

/// Renames `from` over `to`, which others may hold open.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    match std::fs::rename(from, to) {
        // Before Windows 10, and on FAT, an open file cannot be renamed over, but it can be moved aside.
        Err(error) if error.kind() == ErrorKind::PermissionDenied && to.is_file() => {
            let aside = from.with_added_extension("old");
            std::fs::rename(to, &aside)?;
            if let Err(error) = std::fs::rename(from, to) {
                return std::fs::rename(&aside, to).and(Err(error));
            }
            std::fs::remove_file(aside)
        }
        other => other,
    }
}

/// New files inherit their directory's access list; there are no bits to set.
pub fn create_with_mode(_builder: &mut tempfile::Builder, _mode: u32) {}

/// The path of the running program.
pub fn executable() -> io::Result<Vec<u8>> {
    Ok(bytes_of(&std::env::current_exe()?).into())
}

/// Whether the environment is the user's to set.
pub fn trusts_environment() -> bool {
    true
}

/// A read-only file that vanishes when closed, even by a crash. `fill` writes it.
pub fn nameless_file(fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    use windows_sys::Win32::Foundation::{DuplicateHandle, INVALID_HANDLE_VALUE as THIS_PROCESS};
    let (mut file, mut read_only) = (tempfile::tempfile()?, std::ptr::null_mut());
    fill(&mut file)?;
    io::Seek::rewind(&mut file)?;
    // SAFETY: the handle is open, and its duplicate is nobody else's.
    unsafe {
        match DuplicateHandle(
            THIS_PROCESS,
            file.as_raw_handle(),
            THIS_PROCESS,
            &mut read_only,
            win::FILE_GENERIC_READ,
            0,
            0,
        ) {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(File::from_raw_handle(read_only)),
        }
    }
}

/// Windows sets a process no limit on the size of its files.
pub fn check_size_limit(_size: u64) -> io::Result<()> {
    Ok(())
}
