//! Reading from a stream.

use super::boundary::{MOST_BYTES, guard, null_argument, report};
use super::handle::{Handle, Packed, dispatch, dispatch_with, ppFile};
use crate::os::cfile;
use crate::stream::Stdio;
use crate::{Error, Result};
use libc::{EOF, c_char, c_int, c_void};
use std::ptr::null_mut;

/// The length of `count` elements at `buffer`.
#[inline]
pub fn length(buffer: *const c_void, size: usize, count: usize) -> Result<usize> {
    match size.checked_mul(count) {
        Some(1..) if buffer.is_null() => Err(null_argument()),
        Some(len @ ..=MOST_BYTES) => Ok(len),
        _ => Err(Error::new(libc::EOVERFLOW, "", "size times count is more than memory can hold")),
    }
}

/// `fread`. Every byte has passed its checksum; a damaged block ends the read with EIO and the error flag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfread(buffer: *mut c_void, size: usize, count: usize, stream: *mut ppFile) -> usize {
    let len = match length(buffer, size, count) {
        Ok(len @ 1..) => len,
        other => return guard(0, || other),
    };
    let packed = |stdio: &mut Stdio| {
        // SAFETY: the caller has that many bytes there. They are written before they are read.
        let (done, outcome) = stdio.read(unsafe { std::slice::from_raw_parts_mut(buffer.cast(), len) });
        outcome.unwrap_or_else(report);
        Ok(if size == 1 { done } else { done / size })
    };
    // SAFETY: the caller's stream and buffer.
    unsafe { dispatch(stream, 0, |file| libc::fread(buffer, size, count, file), packed) }
}

#[inline]
unsafe fn get(stream: *mut ppFile, locked: bool) -> c_int {
    #[inline(never)]
    unsafe fn refill(stream: *mut ppFile, locked: bool) -> c_int {
        let packed = |own: &mut Packed| Ok(own.stdio.get()?.map_or(EOF, c_int::from));
        // SAFETY: the caller's stream.
        unsafe {
            dispatch_with(
                stream,
                locked,
                EOF,
                |file| if locked { libc::fgetc(file) } else { cfile::getc_unlocked(file) },
                packed,
            )
        }
    }
    // SAFETY: the caller's stream.
    unsafe {
        stream
            .cast::<Handle>()
            .as_ref()
            .and_then(|handle| handle.take_byte(locked))
            .map_or_else(|| refill(stream, locked), c_int::from)
    }
}

/// `fgetc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfgetc(stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { get(stream, true) }
}

/// `getc_unlocked`: for a thread that holds `ppflockfile`, or has the stream to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfgetc_unlocked(stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { get(stream, false) }
}

/// `ungetc`. A member takes any number of bytes back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppungetc(byte: c_int, stream: *mut ppFile) -> c_int {
    let packed = |stdio: &mut Stdio| Ok(if byte == EOF { EOF } else { stdio.unget(byte as u8).into() });
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, EOF, |file| libc::ungetc(byte, file), packed) }
}

/// `fgets`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfgets(line: *mut c_char, size: c_int, stream: *mut ppFile) -> *mut c_char {
    if line.is_null() {
        return guard(null_mut(), || Err(null_argument()));
    }
    let packed = |stdio: &mut Stdio| {
        let Ok(size @ 1..) = usize::try_from(size) else { return Ok(null_mut()) };
        // SAFETY: the caller has that many bytes there. They are only written.
        let room = unsafe { std::slice::from_raw_parts_mut(line.cast::<u8>(), size) };
        let len = stdio.read_line(size - 1, |at, piece| {
            room[at..][..piece.len()].copy_from_slice(piece);
            Ok(())
        })?;
        if len == 0 && size > 1 {
            return Ok(null_mut());
        }
        room[len] = 0;
        Ok(line)
    };
    // SAFETY: the caller's stream and buffer.
    unsafe { dispatch(stream, null_mut(), |file| libc::fgets(line, size, file), packed) }
}

/// `getline`. The line comes from `malloc`, and is the caller's to `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppgetline(line: *mut *mut c_char, capacity: *mut usize, stream: *mut ppFile) -> isize {
    if line.is_null() || capacity.is_null() {
        return guard(-1, || Err(null_argument()));
    }
    let packed = |stdio: &mut Stdio| {
        if stdio.failed {
            return Ok(-1);
        }
        // SAFETY: the caller's line. At the end of the file its old content stays.
        let append = |at, piece: &[u8]| {
            if piece.is_empty() { Ok(()) } else { unsafe { cfile::append_to_line(line, capacity, at, piece) } }
        };
        stdio.read_line(MOST_BYTES - 1, append).map(|len| if len == 0 { -1 } else { len as isize })
    };
    // SAFETY: the caller's stream and line.
    unsafe { dispatch(stream, -1, |file| cfile::getline(line, capacity, file), packed) }
}
