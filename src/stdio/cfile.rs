//! The C library's `FILE` and descriptors. `cfile.c` is the other half.
#![allow(unsafe_code)]

use super::mode::{Mode, has_letter, without_letter};
use super::window::Window;
use crate::error::Context;
use crate::os::{self, Kind, Output};
use crate::vfs::Access;
use crate::{Error, Result};
use libc::{FILE, c_char, c_int, c_void};
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// Whether the C library is glibc, whose `FILE` has a layout that is part of its ABI.
pub const IS_GLIBC: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

// These may wait, and glibc unwinds the stack of a thread that is cancelled meanwhile. They go by names of
// our own, because the optimiser assumes that stdio's never unwind, and would drop the code that unlocks the handle.
unsafe extern "C-unwind" {
    #[link_name = "ppf_c_fread"]
    fn fread(into: *mut c_void, size: usize, count: usize, file: *mut FILE) -> usize;
    #[link_name = "ppf_c_fwrite"]
    fn fwrite(from: *const c_void, size: usize, count: usize, file: *mut FILE) -> usize;
    #[link_name = "ppf_c_fgetc"]
    fn fgetc(file: *mut FILE) -> c_int;
    #[link_name = "ppf_c_fputc"]
    fn fputc(byte: c_int, file: *mut FILE) -> c_int;
    #[link_name = "ppf_c_fgets"]
    fn fgets(line: *mut c_char, size: c_int, file: *mut FILE) -> *mut c_char;
    #[link_name = "ppf_c_fputs"]
    fn fputs(text: *const c_char, file: *mut FILE) -> c_int;
    #[link_name = "ppf_c_setvbuf"]
    fn setvbuf(file: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int;
    #[link_name = "ppf_c_rewind"]
    fn rewind(file: *mut FILE);
    #[link_name = "ppf_c_fflush"]
    fn fflush(file: *mut FILE) -> c_int;
    #[link_name = "ppf_c_ungetc"]
    fn ungetc(byte: c_int, file: *mut FILE) -> c_int;
    #[cfg(unix)]
    #[link_name = "ppf_c_getline"]
    fn getline(line: *mut *mut c_char, capacity: *mut usize, file: *mut FILE) -> isize;
    fn ppf_c_seek(file: *mut FILE, offset: i64, whence: c_int) -> c_int;
    fn ppf_c_tell(file: *mut FILE) -> i64;
}

unsafe extern "C" {
    fn clearerr(file: *mut FILE);
    fn ppf_c_lock(file: *mut FILE);
    fn ppf_c_unlock(file: *mut FILE);
    fn ppf_c_is_write_only(file: *mut FILE) -> c_int;
    fn ppf_c_disable_locking(file: *mut FILE);
    fn ppf_c_descriptor(file: *mut FILE) -> c_int;
    #[cfg(unix)]
    fn ppf_c_forget_orientation(file: *mut FILE);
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
#[cfg(unix)]
#[inline]
fn terminated<T>(path: &[u8], work: impl FnOnce(*const c_char) -> T) -> T {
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
    if has_letter(mode.to_bytes(), b'x') && !mode.to_bytes().starts_with(b"r") {
        File::create_new(os::path_of(path)).map_err(|error| Error::io(path, error))?;
    }
    Ok(wide(without_letter(mode, b'x').to_bytes()))
}

fn opened(file: *mut FILE, path: &[u8]) -> Result<*mut FILE> {
    if file.is_null() { Err(Error::os(os::errno(), path)) } else { Ok(file) }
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

/// `open`, with a UTF-8 name.
#[cfg(windows)]
pub fn open_descriptor(path: &[u8], flags: c_int, mode: c_int) -> Result<c_int> {
    // SAFETY: the string is terminated.
    let descriptor = unsafe { libc::wopen(wide(path).as_ptr(), flags, mode) };
    if descriptor < 0 { Err(Error::os(os::errno(), path)) } else { Ok(descriptor) }
}

/// Hands a file over to the C library, as if `open` had been given `flags`.
#[cfg(unix)]
pub fn into_descriptor(file: File, flags: c_int) -> Result<c_int> {
    if flags & libc::O_CLOEXEC == 0 {
        keep_across_exec(&file)?;
    }
    Ok(std::os::fd::IntoRawFd::into_raw_fd(file))
}

/// Lets another program inherit `file`, as it would one that the C library has opened.
#[cfg(unix)]
pub fn keep_across_exec(file: &File) -> Result<()> {
    rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty()).map_err(|errno| Error::io("", errno.into()))
}

/// Hands a file over to the C library, as if `open` had been given `flags`.
#[cfg(windows)]
pub fn into_descriptor(file: File, flags: c_int) -> Result<c_int> {
    use std::os::windows::io::{AsRawHandle, IntoRawHandle};
    let translation = if flags & libc::O_BINARY == 0 { libc::O_TEXT } else { 0 };
    // SAFETY: the handle is open, and the C library takes it over only on success.
    let descriptor = unsafe { libc::open_osfhandle(file.as_raw_handle() as _, flags & libc::O_APPEND | translation) };
    if descriptor < 0 {
        return Err(Error::os(os::errno(), ""));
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

/// `fdopen`: a stream that owns `file`. That must have been opened for what the mode asks.
pub fn from_file(file: File, letters: &CStr) -> Result<*mut FILE> {
    let mode = super::open::parse_mode(b"", letters)?;
    // `x` has had its effect when the file was opened, and Windows does not take it here.
    let letters = &without_letter(letters, b'x');
    if opens_wide(letters) {
        return from_file_wide(file, letters, mode);
    }
    let descriptor = into_descriptor(file, flags_of(mode, letters))?;
    // SAFETY: the string is terminated. The descriptor is ours, and the stream takes it over only on success.
    unsafe {
        let outcome = opened(libc::fdopen(descriptor, letters.as_ptr()), b"");
        if outcome.is_err() {
            libc::close(descriptor);
        }
        outcome
    }
}

/// Whether a mode names a character set, for which glibc makes the stream a wide one at once.
#[inline]
pub fn opens_wide(letters: &CStr) -> bool {
    IS_GLIBC && letters.to_bytes().windows(5).any(|part| part == b",ccs=")
}

/// `fdopen` ignores a character set, so this opens another file with the mode, and puts `file` in its place.
fn from_file_wide(file: File, letters: &CStr, mode: Mode) -> Result<*mut FILE> {
    let stream = open(NULL_DEVICE, letters)?;
    // SAFETY: the stream is open until the line that closes it.
    let lent = unsafe { CFile::new(stream) }.expect("an open stream is not null");
    if let Err(error) = lent.replace_descriptor(file, flags_of(mode, letters)) {
        // SAFETY: nobody else has the stream.
        let _ = unsafe { lent.close() };
        return Err(error);
    }
    Ok(stream)
}

/// Whether a mode asks for a descriptor that `exec` closes.
#[cfg(unix)]
#[inline]
pub fn closes_on_exec(letters: &CStr) -> bool {
    has_letter(letters.to_bytes(), b'e')
}

/// The flags for [`into_descriptor`] that a mode stands for.
fn flags_of(mode: Mode, letters: &CStr) -> c_int {
    #[cfg(unix)]
    if closes_on_exec(letters) {
        return libc::O_CLOEXEC;
    }
    let translation = if mode.text { 0 } else { BINARY };
    let appends = mode.access == Access::Append || letters.to_bytes().starts_with(b"a");
    translation | if appends { libc::O_APPEND } else { 0 }
}

/// `fflush(NULL)`.
pub fn flush_all() -> c_int {
    // SAFETY: null means every stream.
    unsafe { fflush(std::ptr::null_mut()) }
}

/// A stream of the C library's. Its methods have the results and `errno` of the calls that they are named for.
///
/// It is open for as long as this is used, which is all that the calls below need of it.
#[derive(Clone, Copy)]
pub struct CFile(NonNull<FILE>);

impl CFile {
    /// Whether a stream can still be locked and closed after `freopen` has failed on it. Other C libraries free it.
    pub const OUTLIVES_FAILED_REOPEN: bool = IS_GLIBC || cfg!(windows);

    /// `None` for null.
    ///
    /// # Safety
    /// `file` stays open for as long as the result or a copy of it is used.
    #[inline]
    pub unsafe fn new(file: *mut FILE) -> Option<Self> {
        NonNull::new(file).map(Self)
    }

    #[inline]
    pub fn as_ptr(self) -> *mut FILE {
        self.0.as_ptr()
    }

    /// The stream's own buffer pointers, unless those are private.
    #[inline]
    pub fn window(self) -> Option<*const Window> {
        // In glibc they follow the flags, where its own `getc` and `putc` macros find them. `cfile.c` checks that.
        if IS_GLIBC { Some(self.as_ptr().cast::<usize>().wrapping_add(1).cast()) } else { None }
    }

    /// `fread`. `into` has room for exactly `count` elements of `size` bytes.
    #[inline]
    pub fn read(self, into: &mut Output, size: usize, count: usize) -> usize {
        assert!(size.checked_mul(count) == Some(into.len()));
        unsafe { fread(into.as_uninitialised().as_mut_ptr().cast(), size, count, self.as_ptr()) }
    }

    /// `fwrite`.
    ///
    /// # Safety
    /// `from` has `size` times `count` bytes.
    #[inline]
    pub unsafe fn write(self, from: *const c_void, size: usize, count: usize) -> usize {
        unsafe { fwrite(from, size, count, self.as_ptr()) }
    }

    #[inline]
    pub fn get_byte(self) -> c_int {
        unsafe { fgetc(self.as_ptr()) }
    }

    /// Like [`get_byte`](Self::get_byte), but takes no lock while the process has one thread.
    #[inline]
    pub fn get_buffered_byte(self) -> c_int {
        if os::single_threaded()
            && let Some(window) = self.window()
            && let Some(byte) = unsafe { &*window }.take_byte()
        {
            return byte.into();
        }
        self.get_byte()
    }

    #[inline]
    pub fn put_byte(self, byte: c_int) -> c_int {
        unsafe { fputc(byte, self.as_ptr()) }
    }

    /// Like [`put_byte`](Self::put_byte), but quicker.
    ///
    /// # Safety
    /// This thread holds the stream's lock.
    #[inline]
    pub unsafe fn put_byte_unlocked(self, byte: c_int) -> c_int {
        match self.window() {
            Some(window) if unsafe { &*window }.put_byte(byte as u8) => c_int::from(byte as u8),
            _ => self.put_byte(byte),
        }
    }

    pub fn unget_byte(self, byte: c_int) -> c_int {
        unsafe { ungetc(byte, self.as_ptr()) }
    }

    /// `fgets`. Says whether it has put a line into `room`.
    #[inline]
    pub fn get_line(self, room: &mut Output) -> bool {
        let size = c_int::try_from(room.len()).unwrap_or(c_int::MAX);
        !unsafe { fgets(room.as_uninitialised().as_mut_ptr().cast(), size, self.as_ptr()) }.is_null()
    }

    /// `getline`.
    ///
    /// # Safety
    /// `*line` is null or comes from `malloc` with `*capacity` bytes.
    #[cfg(unix)]
    pub unsafe fn get_allocated_line(self, line: *mut *mut c_char, capacity: *mut usize) -> isize {
        unsafe { getline(line, capacity, self.as_ptr()) }
    }

    /// `getline`, which Windows lacks.
    ///
    /// # Safety
    /// `*line` is null or comes from `malloc` with `*capacity` bytes.
    #[cfg(windows)]
    pub unsafe fn get_allocated_line(self, line: *mut *mut c_char, capacity: *mut usize) -> isize {
        let _locked = self.hold();
        let mut len = 0;
        while let Ok(byte) = u8::try_from(self.get_byte()) {
            if unsafe { append_to_line(line, capacity, len, &[byte]) }.is_err() {
                return -1;
            }
            len += 1;
            if byte == b'\n' {
                break;
            }
        }
        if len == 0 { -1 } else { len as isize }
    }

    #[inline]
    pub fn put_text(self, text: &CStr) -> c_int {
        unsafe { fputs(text.as_ptr(), self.as_ptr()) }
    }

    pub fn flush(self) -> c_int {
        unsafe { fflush(self.as_ptr()) }
    }

    /// `setvbuf`.
    ///
    /// # Safety
    /// `buffer` is null, or has `size` bytes that outlive the stream.
    pub unsafe fn set_buffer(self, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
        unsafe { setvbuf(self.as_ptr(), buffer, mode, size) }
    }

    pub fn seek(self, offset: i64, whence: c_int) -> c_int {
        unsafe { ppf_c_seek(self.as_ptr(), offset, whence) }
    }

    pub fn tell(self) -> i64 {
        unsafe { ppf_c_tell(self.as_ptr()) }
    }

    pub fn rewind(self) {
        unsafe { rewind(self.as_ptr()) }
    }

    pub fn is_at_end(self) -> bool {
        unsafe { libc::feof(self.as_ptr()) != 0 }
    }

    pub fn has_failed(self) -> bool {
        unsafe { libc::ferror(self.as_ptr()) != 0 }
    }

    pub fn clear_flags(self) {
        unsafe { clearerr(self.as_ptr()) }
    }

    /// Lets a custom stream be read as bytes or as wide characters again, as `freopen` does.
    #[cfg(unix)]
    pub fn forget_orientation(self) {
        unsafe { ppf_c_forget_orientation(self.as_ptr()) }
    }

    /// On glibc, whether the stream cannot be read.
    pub fn is_write_only(self) -> bool {
        unsafe { ppf_c_is_write_only(self.as_ptr()) != 0 }
    }

    /// On glibc, makes the C library's calls skip the stream's lock.
    pub fn disable_locking(self) {
        unsafe { ppf_c_disable_locking(self.as_ptr()) }
    }

    /// Holds the stream's lock until the result is dropped.
    #[inline]
    pub fn hold(self) -> impl Drop {
        struct Held(CFile);
        impl Drop for Held {
            fn drop(&mut self) {
                unsafe { ppf_c_unlock(self.0.as_ptr()) }
            }
        }
        unsafe { ppf_c_lock(self.as_ptr()) };
        Held(self)
    }

    /// `fileno`.
    pub fn descriptor(self) -> Result<c_int> {
        match unsafe { ppf_c_descriptor(self.as_ptr()) } {
            ..0 => Err(Error::os(libc::EBADF, "")),
            descriptor => Ok(descriptor),
        }
    }

    /// Lends the file underneath.
    pub fn with_file<T>(self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let descriptor = self.descriptor()?;
        #[cfg(unix)]
        let file = unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) };
        #[cfg(windows)]
        let file =
            unsafe { std::os::windows::io::FromRawHandle::from_raw_handle(libc::get_osfhandle(descriptor) as _) };
        work(&ManuallyDrop::<File>::new(file))
    }

    /// The file's length, with what has been written and not yet flushed.
    pub fn size(self) -> Result<u64> {
        let status = self.with_file(os::file_status).about("")?;
        match status.kind {
            Kind::File => {}
            Kind::Directory => return Err(Error::os(libc::EISDIR, "")),
            _ => return Err(Error::new(libc::ESPIPE, "", "only a regular file has a length")),
        }
        // Bytes that wait in the buffer end at the position. A needless flush would drop what was pushed back.
        if self.tell() <= status.size as i64 {
            return Ok(status.size);
        }
        if self.flush() != 0 {
            return Err(Error::os(os::errno(), ""));
        }
        Ok(self.with_file(os::file_status).about("")?.size)
    }

    /// `freopen` of a real path. Without one, only the mode changes. The stream must not be a custom one.
    pub fn reopen(self, path: Option<&[u8]>, mode: &CStr) -> Result<()> {
        let file = self.as_ptr();
        let file = match path {
            #[cfg(unix)]
            Some(path) => terminated(path, |path| unsafe { ppf_c_freopen(path, mode.as_ptr(), file) }),
            #[cfg(windows)]
            Some(path) => unsafe { _wfreopen(wide(path).as_ptr(), without_exclusive(path, mode)?.as_ptr(), file) },
            None => unsafe { ppf_c_freopen(std::ptr::null(), mode.as_ptr(), file) },
        };
        opened(file, path.unwrap_or_default()).map(drop)
    }

    /// Makes the stream read `file`, under the descriptor number that it has now.
    pub fn reopen_on(self, file: File, letters: &CStr, mode: Mode) -> Result<()> {
        self.reopen(Some(NULL_DEVICE), letters)?;
        self.replace_descriptor(file, flags_of(mode, letters))
    }

    /// Puts `file` under the stream's descriptor number, as if `open` had been given `flags`.
    fn replace_descriptor(self, file: File, flags: c_int) -> Result<()> {
        let own = self.descriptor()?;
        let new = into_descriptor(file, flags)?;
        let outcome = if unsafe { libc::dup2(new, own) } < 0 { Err(Error::os(os::errno(), "")) } else { Ok(()) };
        unsafe { libc::close(new) };
        // `dup2` does not carry this flag over.
        #[cfg(unix)]
        if flags & libc::O_CLOEXEC != 0 {
            unsafe { libc::fcntl(own, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        outcome
    }

    /// `fclose`.
    ///
    /// # Safety
    /// No copy of `self` is used afterwards.
    pub unsafe fn close(self) -> Result<()> {
        if unsafe { libc::fclose(self.as_ptr()) } == 0 { Ok(()) } else { Err(Error::os(os::errno(), "")) }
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
            *line = grown.cast();
            *capacity = size;
        }
        (*line).add(at).cast::<u8>().copy_from_nonoverlapping(piece.as_ptr(), piece.len());
        *(*line).add(at + piece.len()) = 0;
    }
    Ok(())
}
