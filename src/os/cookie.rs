//! A read-only `FILE` whose bytes come from Rust: `fopencookie`, or `funopen` on macOS.

use libc::{FILE, c_int, c_void};

/// What a stream reads. A failure is -1, with `errno` set. Neither call may unwind.
pub trait Cookie {
    fn read(&mut self, into: &mut [u8]) -> isize;
    fn seek(&mut self, offset: i64, whence: c_int) -> i64;
}

/// Starts as `struct callbacks` in `portable.c` does.
#[repr(C)]
struct Jar<T> {
    read: unsafe extern "C" fn(*mut Self, *mut u8, usize) -> isize,
    seek: unsafe extern "C" fn(*mut Self, i64, c_int) -> i64,
    close: unsafe extern "C" fn(*mut Self) -> c_int,
    cookie: T,
}

impl<T: Cookie> Jar<T> {
    unsafe extern "C" fn read(jar: *mut Self, into: *mut u8, len: usize) -> isize {
        // SAFETY: the C library passes our jar, with the stream locked, and a buffer of that length.
        unsafe { if len == 0 { 0 } else { (*jar).cookie.read(std::slice::from_raw_parts_mut(into, len)) } }
    }

    unsafe extern "C" fn seek(jar: *mut Self, offset: i64, whence: c_int) -> i64 {
        // SAFETY: as in `read`.
        unsafe { (*jar).cookie.seek(offset, whence) }
    }

    unsafe extern "C" fn close(jar: *mut Self) -> c_int {
        // SAFETY: the C library passes our jar, for the last time.
        drop(unsafe { Box::from_raw(jar) });
        0
    }
}

unsafe extern "C" {
    fn ppf_c_open_cookie(jar: *mut c_void) -> *mut FILE;
    /// Makes a stream forget what it has buffered and its flags. Gives how many of the `total` bytes it got were unread.
    #[link_name = "ppf_c_forget"]
    pub fn forget(file: *mut FILE, total: i64) -> usize;
}

/// A stream that owns `cookie` until `fclose`, and where the cookie lives until then.
pub fn open<T: Cookie>(cookie: T) -> crate::Result<(*mut FILE, *mut T)> {
    let jar = Box::into_raw(Box::new(Jar { read: Jar::read, seek: Jar::seek, close: Jar::close, cookie }));
    // SAFETY: the jar starts with the callbacks, and is ours again if no stream has taken it.
    unsafe {
        let file = ppf_c_open_cookie(jar.cast());
        if file.is_null() {
            drop(Box::from_raw(jar));
            return Err(crate::Error::os(libc::ENOMEM, ""));
        }
        Ok((file, &raw mut (*jar).cookie))
    }
}
