//! A read-only `FILE` whose bytes come from Rust. `cookie.c` is the other half.
#![allow(unsafe_code)]

use super::guard::{guard, take_last_error};
use super::seek_from;
use crate::{Error, Result};
use libc::{FILE, c_int, c_void};
use std::fs::File;
use std::io::SeekFrom;
use std::os::fd::IntoRawFd;

/// What a stream reads. The C library calls it with the stream locked.
pub trait Cookie {
    /// Gives the next bytes, and passes up to `most` of them. They stay as they are until the next call.
    fn lend(&self, most: usize) -> Result<*const [u8]>;

    /// Moves, and gives the new position.
    fn seek(&self, to: SeekFrom) -> Result<u64>;

    /// A real file with the same bytes, at the same position.
    fn real_copy(&self) -> Result<File> {
        Err(Error::os(libc::EBADF, ""))
    }
}

/// `struct callbacks` in `cookie.c`, and then the cookie. A failure is -1, with `errno` set.
#[repr(C)]
struct Callbacks<T> {
    lend: extern "C" fn(&Self, &mut *const u8, usize) -> isize,
    seek: extern "C" fn(&Self, i64, c_int) -> i64,
    real_copy: extern "C" fn(&Self) -> c_int,
    close: extern "C" fn(Box<Self>) -> c_int,
    /// For the C side.
    file: *mut FILE,
    cookie: T,
}

impl<T: Cookie> Callbacks<T> {
    extern "C" fn lend(&self, start: &mut *const u8, most: usize) -> isize {
        guard(-1, || {
            let bytes = self.cookie.lend(most)?;
            *start = bytes.cast();
            Ok(bytes.len() as isize)
        })
    }

    extern "C" fn seek(&self, offset: i64, whence: c_int) -> i64 {
        guard(-1, || Ok(self.cookie.seek(seek_from(offset, whence)?)? as i64))
    }

    extern "C" fn real_copy(&self) -> c_int {
        guard(-1, || Ok(self.cookie.real_copy()?.into_raw_fd()))
    }

    extern "C" fn close(self: Box<Self>) -> c_int {
        guard(-1, || {
            drop(self);
            Ok(0)
        })
    }
}

unsafe extern "C" {
    fn ppf_c_open_cookie(callbacks: *mut c_void) -> *mut FILE;
    fn ppf_c_open_wide_cookie(callbacks: *mut c_void, may_peek: c_int) -> *mut FILE;
    fn ppf_c_callbacks_of(file: *mut FILE) -> *const c_void;
    /// Makes a stream of glibc's read `len` bytes at `start` before it asks its cookie.
    #[link_name = "ppf_c_lend"]
    pub fn lend(file: *mut FILE, start: *const u8, len: usize);
    /// Makes a stream forget what it has buffered and its flags. Gives how many of the `total` bytes it got were unread.
    #[link_name = "ppf_c_forget"]
    pub fn forget(file: *mut FILE, total: i64) -> usize;
    /// Drops the cookie of a stream from [`open_wide`] on glibc, and leaves an ordinary stream that is closed.
    #[link_name = "ppf_c_detach"]
    pub fn detach(file: *mut FILE);
    fn ppf_c_give_descriptor(file: *mut FILE) -> c_int;
}

fn open_with<T: Cookie>(cookie: T, open: impl FnOnce(*mut c_void) -> *mut FILE) -> Result<(*mut FILE, *const T)> {
    let callbacks = Box::into_raw(Box::new(Callbacks {
        lend: Callbacks::lend,
        seek: Callbacks::seek,
        real_copy: Callbacks::real_copy,
        close: Callbacks::close,
        file: std::ptr::null_mut(),
        cookie,
    }));
    let file = open(callbacks.cast());
    if file.is_null() {
        // SAFETY: no stream has taken them.
        drop(unsafe { Box::from_raw(callbacks) });
        return Err(Error::os(libc::ENOMEM, ""));
    }
    Ok((file, callbacks.wrapping_byte_add(std::mem::offset_of!(Callbacks<T>, cookie)).cast_const().cast()))
}

/// A stream of bytes that owns `cookie` until `fclose`, and where the cookie lives until then.
pub fn open<T: Cookie>(cookie: T) -> Result<(*mut FILE, *const T)> {
    // SAFETY: the structure starts as the C side expects.
    open_with(cookie, |callbacks| unsafe { ppf_c_open_cookie(callbacks) })
}

/// Like [`open`], for a stream that may be read as wide characters.
///
/// On glibc it then swaps the cookie for its [real copy](Cookie::real_copy), so only [`of`] can say where the cookie
/// is. With `may_peek` it reads ahead to see whether it must do that early.
pub fn open_wide<T: Cookie>(cookie: T, may_peek: bool) -> Result<(*mut FILE, *const T)> {
    // SAFETY: as in `open`.
    open_with(cookie, |callbacks| unsafe { ppf_c_open_wide_cookie(callbacks, may_peek.into()) })
}

/// On glibc, the cookie of a stream that came from [`open_wide`] and still has one.
///
/// # Safety
/// `file` is open, and all streams from `open_wide` have cookies of type `T`.
pub unsafe fn of<T>(file: *mut FILE) -> Option<*const T> {
    // SAFETY: the caller vouches for the stream and the type.
    unsafe { ppf_c_callbacks_of(file).cast::<Callbacks<T>>().as_ref().map(|callbacks| &raw const callbacks.cookie) }
}

/// On glibc, makes a stream an ordinary one on its cookie's [real copy](Cookie::real_copy), and gives the descriptor.
///
/// # Safety
/// `file` came from [`open_wide`], is locked, and still has its cookie, which is dropped on success.
pub unsafe fn give_descriptor(file: *mut FILE) -> Result<c_int> {
    // SAFETY: the caller vouches for the stream.
    let descriptor = unsafe { ppf_c_give_descriptor(file) };
    if descriptor < 0 {
        // The cookie has left its own message.
        return Err(take_last_error().unwrap_or_else(|| Error::os(libc::EIO, "")));
    }
    Ok(descriptor)
}
