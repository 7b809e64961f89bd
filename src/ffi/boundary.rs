//! Where C meets Rust: pointers become references, and errors and panics become `errno` and a message.

use crate::{Error, Result, os};
use libc::{c_char, c_int};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    /// The last failure, and its text once that has been asked for.
    static LAST: RefCell<(Option<Error>, CString)> = RefCell::default();
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Makes `error` this thread's last, and sets `errno`.
#[cold]
pub fn report(error: Error) {
    let errno = error.errno();
    let _ = LAST.try_with(|last| last.borrow_mut().0 = Some(error));
    os::set_errno(errno);
}

/// Keeps panics inside our calls off standard error. Those of a Rust host still reach its own hook.
#[cold]
fn silence_panics() {
    let hosts = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !INSIDE.get() {
            hosts(panic);
        }
    }));
}

/// Whether this thread is inside one of our calls. It allocates nothing.
#[allow(dead_code)]
pub fn is_inside() -> bool {
    INSIDE.get()
}

/// Runs the body of an export. An error or a panic gives `failure`.
#[inline]
pub fn guard<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    static SILENCED: AtomicBool = AtomicBool::new(false);
    if !SILENCED.load(Relaxed) && !std::thread::panicking() && !SILENCED.swap(true, Relaxed) {
        silence_panics();
    }
    let outcome = INSIDE.with(|inside| {
        let was_inside = inside.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        inside.set(was_inside);
        outcome
    });
    outcome.unwrap_or_else(|panic| Err(internal(&*panic))).unwrap_or_else(|error| {
        report(error);
        failure
    })
}

#[cold]
fn internal(panic: &(dyn std::any::Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::damaged("", format!("internal error in ppfile: {}", text.unwrap_or("unknown")))
}

/// As [`guard`], for a call that tries several things: those that fail on the way leave no trace in `errno`.
#[inline]
pub fn call<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    guard(failure, || {
        let before = os::errno();
        work().inspect(|_| os::set_errno(before))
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
#[cfg(any(feature = "pack", feature = "tads", feature = "tetragon"))]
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
    let describe = |last: &RefCell<(Option<Error>, CString)>| {
        let (error, text) = &mut *last.borrow_mut();
        if let Some(error) = error.take() {
            *text = owned_string(error.to_string());
        }
        text.as_ptr()
    };
    call(c"".as_ptr(), || Ok(LAST.try_with(describe).unwrap_or(c"".as_ptr())))
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn ppf_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
