//! Reading from a stream. Each call first looks in the stream's window, which serves most small reads.
#![allow(unsafe_op_in_unsafe_fn, reason = "all that is unsafe here is to trust the caller's pointers: see `Stream`")]

use super::boundary::{MOST_BYTES, guard, null_argument, report};
use super::handle::{Stream, ppFile, refuse_null};
use crate::os::Output;
use crate::stdio::Stdio;
use crate::stdio::cfile::{self, CFile};
use crate::stdio::handle::Locked;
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

/// The caller's buffer, which is not null.
#[inline]
unsafe fn room<'a>(buffer: *mut c_void, len: usize) -> &'a mut Output {
    Output::uninitialised(std::slice::from_raw_parts_mut(buffer.cast(), len))
}

/// `fread`. Every byte has passed its checksum; a damaged block ends the read with EIO and the error flag.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfread(buffer: *mut c_void, size: usize, count: usize, stream: *mut ppFile) -> usize {
    let len = match length(buffer, size, count) {
        Ok(len @ 1..) => len,
        nothing_to_read => return guard(0, || nothing_to_read),
    };
    Stream::new(stream).locked(0, |stream| {
        if let Some(bytes) = stream.window().take(len) {
            room(buffer, len).copy_from(bytes);
            return count;
        }
        let packed = |stdio: &mut Stdio| {
            let (done, outcome) = stdio.read(room(buffer, len));
            if let Err(error) = outcome {
                report(error.or_of(&stream.name()));
            }
            Ok(if size == 1 { done } else { done / size })
        };
        stream.run(0, |file| file.read(room(buffer, len), size, count), packed)
    })
}

#[inline]
fn get_byte(stream: &Locked) -> c_int {
    stream.window().take_byte().map_or_else(|| get_unbuffered_byte(stream), c_int::from)
}

#[inline(never)]
fn get_unbuffered_byte(stream: &Locked) -> c_int {
    stream.run(EOF, CFile::get_byte, |stdio| Ok(stdio.get()?.map_or(EOF, c_int::from)))
}

/// `fgetc`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfgetc(stream: *mut ppFile) -> c_int {
    Stream::new(stream).locked(EOF, get_byte)
}

/// `getc_unlocked`: for a thread that holds `ppflockfile`, or has the stream to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfgetc_unlocked(stream: *mut ppFile) -> c_int {
    match Stream::new(stream).handle() {
        Ok(handle) => get_byte(&handle.assume_locked()),
        Err(_) => refuse_null(EOF),
    }
}

/// `ungetc`. A member takes any number of bytes back.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppungetc(byte: c_int, stream: *mut ppFile) -> c_int {
    let packed = |stdio: &mut Stdio| {
        if byte == EOF {
            return Ok(EOF);
        }
        stdio.unget(byte as u8)?;
        Ok(c_int::from(byte as u8))
    };
    Stream::new(stream).run(EOF, |file| file.unget_byte(byte), packed)
}

/// `fgets`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfgets(line: *mut c_char, size: c_int, stream: *mut ppFile) -> *mut c_char {
    if line.is_null() {
        return refuse_null(null_mut());
    }
    let Ok(size @ 1..) = usize::try_from(size) else { return null_mut() };
    let has_line = Stream::new(stream).locked(false, |stream| {
        let Some(len) = stream.window().take_line(room(line.cast(), size - 1)) else {
            return get_unbuffered_line(stream, line, size);
        };
        line.add(len).write(0);
        true
    });
    if has_line { line } else { null_mut() }
}

#[inline(never)]
unsafe fn get_unbuffered_line(stream: &Locked, line: *mut c_char, size: usize) -> bool {
    let packed = |stdio: &mut Stdio| {
        let len = stdio.read_line(size - 1, |at, piece| {
            room(line.cast(), size)[at..][..piece.len()].copy_from(piece);
            Ok(())
        })?;
        if len > 0 {
            line.add(len).write(0);
        }
        Ok(len > 0)
    };
    stream.run(false, |file| file.get_line(room(line.cast(), size)), packed)
}

/// `getline`. The line comes from `malloc`, and is the caller's to `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppgetline(line: *mut *mut c_char, capacity: *mut usize, stream: *mut ppFile) -> isize {
    if line.is_null() || capacity.is_null() {
        return refuse_null(-1);
    }
    // At the end of the file the line keeps its old content.
    let append =
        |at, piece: &[u8]| if piece.is_empty() { Ok(()) } else { cfile::append_to_line(line, capacity, at, piece) };
    let packed = |stdio: &mut Stdio| {
        if stdio.failed {
            return Ok(-1);
        }
        let len = stdio.read_line(MOST_BYTES - 1, append)?;
        Ok(if len == 0 { -1 } else { len as isize })
    };
    Stream::new(stream).run(-1, |file| file.get_allocated_line(line, capacity), packed)
}
