//! The C library's `FILE` and descriptors.

use crate::{Error, Result};
use libc::{FILE, c_char, c_int, c_void};
use std::ffi::CStr;
use std::fs::File;

unsafe extern "C" {
    pub fn clearerr(file: *mut FILE);
    #[link_name = "ppf_c_seek"]
    pub fn seek(file: *mut FILE, offset: i64, whence: c_int) -> c_int;
    #[link_name = "ppf_c_tell"]
    pub fn tell(file: *mut FILE) -> i64;
    #[link_name = "ppf_c_lock"]
    pub fn lock(file: *mut FILE);
    #[link_name = "ppf_c_unlock"]
    pub fn unlock(file: *mut FILE);
    #[link_name = "ppf_c_getc_unlocked"]
    pub fn getc_unlocked(file: *mut FILE) -> c_int;
    /// The stream's own read pointer and its limit, or null where those are private.
    #[link_name = "ppf_c_window"]
    pub fn window(file: *mut FILE) -> *mut c_void;
    #[cfg(unix)]
    fn ppf_c_fopen(path: *const c_char, mode: *const c_char) -> *mut FILE;
    #[cfg(windows)]
    fn _wfopen(path: *const u16, mode: *const u16) -> *mut FILE;
    #[cfg(windows)]
    fn _wfreopen(path: *const u16, mode: *const u16, file: *mut FILE) -> *mut FILE;
    fn ppf_c_freopen(path: *const c_char, mode: *const c_char, file: *mut FILE) -> *mut FILE;
}

/// The device that can always be opened.
pub const NULL_DEVICE: &[u8] = if cfg!(windows) { b"NUL" } else { b"/dev/null" };

/// Lends `path` with a NUL after it.
#[inline]
pub fn terminated<T>(path: &[u8], work: impl FnOnce(*const c_char) -> T) -> T {
    let mut short = [0; 256];
    if path.len() < short.len() {
        short[..path.len()].copy_from_slice(path);
        return work(short.as_ptr().cast());
    }
    work([path, &[0]].concat().as_ptr().cast())
}

#[cfg(windows)]
fn wide(text: &[u8]) -> Vec<u16> {
    String::from_utf8_lossy(text).encode_utf16().chain([0]).collect()
}

/// msvcrt does not know the letter `x`, and would empty a file that exists. This does that letter's work, and drops it.
#[cfg(windows)]
fn without_exclusive(path: &[u8], mode: &CStr) -> Result<Vec<u16>> {
    let (letters, rest) = mode.to_bytes().split_at(memchr::memchr(b',', mode.to_bytes()).unwrap_or(mode.count_bytes()));
    if letters.contains(&b'x') && !letters.starts_with(b"r") {
        File::create_new(super::path_of(path)).map_err(|error| Error::io(path, error))?;
    }
    Ok(wide(&letters.iter().filter(|&&letter| letter != b'x').chain(rest).copied().collect::<Vec<_>>()))
}

fn opened(file: *mut FILE, path: &[u8]) -> Result<*mut FILE> {
    if file.is_null() { Err(Error::os(super::errno(), path)) } else { Ok(file) }
}

/// `fopen`, with large files and, on Windows, UTF-8 names.
#[inline]
pub fn open(path: &[u8], mode: &CStr) -> Result<*mut FILE> {
    // SAFETY: both strings are terminated.
    #[cfg(unix)]
    let file = terminated(path, |path| unsafe { ppf_c_fopen(path, mode.as_ptr()) });
    // SAFETY: both strings are terminated.
    #[cfg(windows)]
    let file = unsafe { _wfopen(wide(path).as_ptr(), without_exclusive(path, mode)?.as_ptr()) };
    opened(file, path)
}

/// `freopen`. Without a path, only the mode changes.
///
/// # Safety
/// `file` is a stream that the C library opened on a descriptor.
pub unsafe fn reopen(path: Option<&[u8]>, mode: &CStr, file: *mut FILE) -> Result<*mut FILE> {
    // SAFETY: the strings are terminated, and the caller vouches for the stream.
    let file = unsafe {
        match path {
            #[cfg(unix)]
            Some(path) => terminated(path, |path| ppf_c_freopen(path, mode.as_ptr(), file)),
            #[cfg(windows)]
            Some(path) => _wfreopen(wide(path).as_ptr(), without_exclusive(path, mode)?.as_ptr(), file),
            None => ppf_c_freopen(std::ptr::null(), mode.as_ptr(), file),
        }
    };
    opened(file, path.unwrap_or_default())
}

/// `open`, with UTF-8 names on Windows.
pub fn open_descriptor(path: &[u8], flags: c_int, mode: c_int) -> Result<c_int> {
    // SAFETY: the string is terminated.
    #[cfg(unix)]
    let descriptor = terminated(path, |path| unsafe { libc::open(path, flags, mode) });
    // SAFETY: the string is terminated.
    #[cfg(windows)]
    let descriptor = unsafe { libc::wopen(wide(path).as_ptr(), flags, mode) };
    if descriptor < 0 { Err(Error::os(super::errno(), path)) } else { Ok(descriptor) }
}

/// Hands a file over to the C library, as if `open` had been given `flags`.
#[cfg(unix)]
pub fn into_descriptor(file: File, flags: c_int) -> Result<c_int> {
    if flags & libc::O_CLOEXEC == 0 {
        rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::empty()).map_err(|errno| Error::io("", errno.into()))?;
    }
    Ok(std::os::fd::IntoRawFd::into_raw_fd(file))
}

/// Hands a file over to the C library, as if `open` had been given `flags`.
#[cfg(windows)]
pub fn into_descriptor(file: File, flags: c_int) -> Result<c_int> {
    use std::os::windows::io::{AsRawHandle, IntoRawHandle};
    let translation = if flags & libc::O_BINARY == 0 { libc::O_TEXT } else { 0 };
    // SAFETY: the handle is open, and the C library takes it over only on success.
    let descriptor = unsafe { libc::open_osfhandle(file.as_raw_handle() as _, libc::O_RDONLY | translation) };
    if descriptor < 0 {
        return Err(Error::os(super::errno(), ""));
    }
    let _ = file.into_raw_handle();
    Ok(descriptor)
}

/// The flag for `open` that turns the translation of line ends off.
#[cfg(windows)]
pub const BINARY: c_int = libc::O_BINARY;
/// The flag for `open` that turns the translation of line ends off.
#[cfg(unix)]
pub const BINARY: c_int = 0;

/// `getline`.
///
/// # Safety
/// As for `getline`.
#[cfg(unix)]
pub unsafe fn getline(line: *mut *mut c_char, capacity: *mut usize, file: *mut FILE) -> isize {
    // SAFETY: the caller vouches for all three.
    unsafe { libc::getline(line, capacity, file) }
}

/// `getline`, which Windows lacks.
///
/// # Safety
/// As for `getline`.
#[cfg(windows)]
pub unsafe fn getline(line: *mut *mut c_char, capacity: *mut usize, file: *mut FILE) -> isize {
    // SAFETY: the caller vouches for all three.
    unsafe {
        lock(file);
        let (mut len, mut last) = (0, 0);
        while last != b'\n' {
            let Ok(byte) = u8::try_from(getc_unlocked(file)) else { break };
            if append_to_line(line, capacity, len, &[byte]).is_err() {
                len = 0;
                break;
            }
            (len, last) = (len + 1, byte);
        }
        unlock(file);
        if len == 0 { -1 } else { len as isize }
    }
}

/// Puts `piece` and a NUL at offset `at` of a line that `getline` is filling, growing it as need be.
///
/// # Safety
/// `*line` is null or comes from `malloc` with `*capacity` bytes.
pub unsafe fn append_to_line(line: *mut *mut c_char, capacity: *mut usize, at: usize, piece: &[u8]) -> Result<()> {
    let needed = at + piece.len() + 1;
    // SAFETY: the caller vouches for the line, and it has `needed` bytes before it is written.
    unsafe {
        if (*line).is_null() || *capacity < needed {
            let size = needed.max(120).max(at * 2);
            let grown = libc::realloc((*line).cast(), size);
            if grown.is_null() {
                return Err(Error::os(libc::ENOMEM, ""));
            }
            (*line, *capacity) = (grown.cast(), size);
        }
        (*line).add(at).cast::<u8>().copy_from_nonoverlapping(piece.as_ptr(), piece.len());
        *(*line).add(at + piece.len()) = 0;
    }
    Ok(())
}
