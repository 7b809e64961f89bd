//! A stream as a `PHYSFS_Io`, for the program's archivers.
//!
//! Each function here is given an `Io` that [`export`] made, and a buffer of the length that it states.

use super::{Stream, buffer_to_fill, buffer_to_read};
use crate::abi::Io;
use crate::error::{call, status};
use std::ffi::{c_int, c_void};

/// The result lasts until its `destroy` is called.
pub fn export(stream: Box<dyn Stream>) -> *mut Io {
    Box::into_raw(Box::new(Io {
        version: 0,
        opaque: Box::into_raw(Box::new(stream)).cast(),
        read: Some(read),
        write: Some(write),
        seek: Some(seek),
        tell: Some(tell),
        length: Some(length),
        duplicate: Some(duplicate),
        flush: Some(flush),
        destroy: Some(destroy),
    }))
}

unsafe fn stream<'a>(io: *mut Io) -> &'a mut Box<dyn Stream> {
    unsafe { &mut *(*io).opaque.cast() }
}

unsafe extern "C" fn read(io: *mut Io, buffer: *mut c_void, length: u64) -> i64 {
    call(-1, || unsafe { Ok(stream(io).read(buffer_to_fill(buffer, length)?)? as i64) })
}

unsafe extern "C" fn write(io: *mut Io, buffer: *const c_void, length: u64) -> i64 {
    call(-1, || unsafe { Ok(stream(io).write(buffer_to_read(buffer, length)?)? as i64) })
}

unsafe extern "C" fn seek(io: *mut Io, position: u64) -> c_int {
    status(|| unsafe { stream(io) }.seek(position))
}

unsafe extern "C" fn tell(io: *mut Io) -> i64 {
    call(-1, || Ok(unsafe { stream(io) }.tell()? as i64))
}

unsafe extern "C" fn length(io: *mut Io) -> i64 {
    call(-1, || Ok(unsafe { stream(io) }.length()? as i64))
}

unsafe extern "C" fn duplicate(io: *mut Io) -> *mut Io {
    call(std::ptr::null_mut(), || unsafe { stream(io) }.duplicate().map(export))
}

unsafe extern "C" fn flush(io: *mut Io) -> c_int {
    status(|| unsafe { stream(io) }.sync())
}

unsafe extern "C" fn destroy(io: *mut Io) {
    let io = unsafe { Box::from_raw(io) };
    drop(unsafe { Box::from_raw(io.opaque.cast::<Box<dyn Stream>>()) });
}
