//! Writing to a stream. A member refuses as a read-only file does: EBADF, and the error flag.
#![allow(unsafe_op_in_unsafe_fn, reason = "all that is unsafe here is to trust the caller's pointers: see `Stream`")]

use super::boundary::{c_str, guard};
use super::handle::{Stream, ppFile, refuse_null};
use super::reading::length;
use crate::stdio::Stdio;
use crate::stdio::cfile::{self, CFile};
use libc::{EOF, c_char, c_int, c_void};

/// `fwrite`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfwrite(
    buffer: *const c_void,
    size: usize,
    count: usize,
    stream: *mut ppFile,
) -> usize {
    match length(buffer, size, count) {
        Ok(1..) => Stream::new(stream).write(0, |file| file.write(buffer, size, count)),
        nothing_to_write => guard(0, || nothing_to_write),
    }
}

/// `fputc`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfputc(byte: c_int, stream: *mut ppFile) -> c_int {
    let stream = Stream::new(stream);
    stream.write_directly(EOF, |file| file.put_byte_unlocked(byte)).unwrap_or_else(|| put_byte(stream, byte))
}

#[inline(never)]
fn put_byte(stream: Stream, byte: c_int) -> c_int {
    stream.write(EOF, |file| file.put_byte(byte))
}

/// `fputs`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfputs(text: *const c_char, stream: *mut ppFile) -> c_int {
    let Ok(text) = c_str(text) else { return refuse_null(EOF) };
    if text.is_empty() {
        return Stream::new(stream).run(EOF, |file| file.put_text(text), |_| Ok(1));
    }
    Stream::new(stream).write(EOF, |file| file.put_text(text))
}

/// `fflush`. NULL flushes every real file of the process, as it does there.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfflush(stream: *mut ppFile) -> c_int {
    if stream.is_null() {
        return cfile::flush_all();
    }
    let packed = |stdio: &mut Stdio| {
        stdio.flush();
        Ok(0)
    };
    Stream::new(stream).run(EOF, CFile::flush, packed)
}
