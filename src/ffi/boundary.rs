//! Where C meets Rust: pointers become references, and errors and panics become `errno` and a message.

#[allow(unused_imports, reason = "only the preload library asks")]
pub use crate::stdio::guard::is_inside;
pub use crate::stdio::guard::{guard, report};

use crate::stdio::guard::take_last_error;
use crate::{Error, Result, os};
use libc::{c_char, c_int};
use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString};

/// As [`guard`], for a call that tries several things: those that fail on the way leave no trace in `errno`.
#[inline]
pub fn call<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    guard(failure, || {
        let before = os::errno();
        let result = work()?;
        os::set_errno(before);
        Ok(result)
    })
}

/// As [`call`], for one that gives 0 or -1.
#[inline]
pub fn status(work: impl FnOnce() -> Result<()>) -> c_int {
    call(-1, || work().map(|()| 0))
}

/// As [`call`], for one that gives a string or null.
#[inline]
pub fn string<'a>(work: impl FnOnce() -> Result<&'a CStr>) -> *const c_char {
    call(std::ptr::null(), || work().map(CStr::as_ptr))
}

#[cold]
pub fn null_argument() -> Error {
    Error::invalid("", "a pointer that must not be NULL is NULL")
}

#[inline]
pub unsafe fn borrow<'a, T>(pointer: *const T) -> Result<&'a T> {
    // SAFETY: the caller's pointer is null or valid.
    unsafe { pointer.as_ref() }.ok_or_else(null_argument)
}

#[inline]
pub unsafe fn c_str<'a>(text: *const c_char) -> Result<&'a CStr> {
    // SAFETY: the caller's string is null or terminated.
    if text.is_null() { Err(null_argument()) } else { Ok(unsafe { CStr::from_ptr(text) }) }
}

#[inline]
pub unsafe fn bytes<'a>(text: *const c_char) -> Result<&'a [u8]> {
    // SAFETY: as in `c_str`.
    unsafe { c_str(text) }.map(CStr::to_bytes)
}

/// A string for which null means empty.
pub unsafe fn optional<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: as in `c_str`.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

/// Text that must be UTF-8.
#[cfg(any(feature = "pack", feature = "blorb", feature = "tads", feature = "tetragon"))]
pub fn utf8(text: &[u8]) -> Result<&str> {
    str::from_utf8(text).map_err(|_| Error::new(libc::EILSEQ, text, "not UTF-8"))
}

/// The most bytes that a slice can have.
pub const MOST_BYTES: usize = isize::MAX as usize;

/// Stores a result through a pointer that may be null.
#[inline]
pub unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller's pointer is valid for a write.
        unsafe { place.write(value) }
    }
}

/// Text for C. A NUL in it would end it early, so it is spelled out.
pub fn owned_string<'a>(text: impl Into<Cow<'a, str>>) -> CString {
    CString::new(text.into().replace('\0', "\\0")).unwrap_or_default()
}

/// Describes this thread's last failure: the file, and the cause. It is empty if there has been none.
///
/// The text lasts until this thread calls this again. Like `errno`, it is not cleared by a success.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_last_error() -> *const c_char {
    thread_local!(static TEXT: RefCell<CString> = RefCell::default());
    let describe = |text: &RefCell<CString>| {
        if let Some(error) = take_last_error() {
            text.replace(owned_string(error.to_string()));
        }
        text.borrow().as_ptr()
    };
    call(c"".as_ptr(), || Ok(TEXT.try_with(describe).unwrap_or(c"".as_ptr())))
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn ppf_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
