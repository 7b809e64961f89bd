//! Writing to a stream. A member refuses as a read-only file does: EBADF, and the error flag.

use super::boundary::{c_str, guard};
use super::handle::{dispatch, ppFile};
use super::reading::length;
use crate::stream::Stdio;
use libc::{EOF, c_char, c_int, c_void};

/// `fwrite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfwrite(buffer: *const c_void, size: usize, count: usize, stream: *mut ppFile) -> usize {
    match length(buffer, size, count) {
        // SAFETY: the caller's stream and buffer.
        Ok(1..) => unsafe {
            dispatch(stream, 0, |file| libc::fwrite(buffer, size, count, file), |stdio| Err(stdio.refuse_write()))
        },
        other => guard(0, || other),
    }
}

/// `fputc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfputc(byte: c_int, stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, EOF, |file| libc::fputc(byte, file), |stdio| Err(stdio.refuse_write())) }
}

/// `fputs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfputs(text: *const c_char, stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream and string.
    unsafe {
        match c_str(text) {
            Ok(own) => dispatch(
                stream,
                EOF,
                |file| libc::fputs(text, file),
                |stdio| if own.is_empty() { Ok(1) } else { Err(stdio.refuse_write()) },
            ),
            Err(error) => guard(EOF, || Err(error)),
        }
    }
}

/// `fflush`. NULL flushes every real file of the process, as it does there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfflush(stream: *mut ppFile) -> c_int {
    let packed = |stdio: &mut Stdio| {
        stdio.flush();
        Ok(0)
    };
    // SAFETY: the caller's stream.
    unsafe {
        if stream.is_null() {
            libc::fflush(std::ptr::null_mut())
        } else {
            dispatch(stream, EOF, |file| libc::fflush(file), packed)
        }
    }
}
