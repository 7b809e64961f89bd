//! Open files.

use super::bytes;
use crate::error::{Result, call, status};
use crate::handle::Handle;
use crate::stream::{Stream, buffer_to_fill, buffer_to_read};
use crate::{name, state};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_openRead(path: *const c_char) -> *mut Handle {
    call(null_mut(), || {
        let state = state::current()?;
        let (stream, mount) = state.open(unsafe { bytes(path) }?)?;
        Ok(Handle::create(stream, mount, false))
    })
}

fn create(path: &[u8], appends: bool) -> Result<*mut Handle> {
    let path = name::checked(path)?;
    let state = state::current()?;
    let mount = state.write_dir()?;
    Ok(Handle::create(mount.layer().create(&path, appends, state.permits_links)?, mount, true))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_openWrite(path: *const c_char) -> *mut Handle {
    call(null_mut(), || create(unsafe { bytes(path) }?, false))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_openAppend(path: *const c_char) -> *mut Handle {
    call(null_mut(), || create(unsafe { bytes(path) }?, true))
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_close(file: *mut Handle) -> c_int {
    status(|| Handle::close(file))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_readBytes(file: *mut Handle, buffer: *mut c_void, length: u64) -> i64 {
    call(-1, || unsafe { Ok(Handle::file(file)?.read(buffer_to_fill(buffer, length)?)? as i64) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn PHYSFS_writeBytes(file: *mut Handle, buffer: *const c_void, length: u64) -> i64 {
    call(-1, || unsafe { Ok(Handle::file(file)?.write(buffer_to_read(buffer, length)?)? as i64) })
}

/// How many whole objects of `size` bytes there are in what a read or a write has returned.
fn objects(bytes: i64, size: u32) -> i64 {
    if bytes > 0 { bytes / i64::from(size) } else { bytes }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_read(file: *mut Handle, buffer: *mut c_void, size: u32, count: u32) -> i64 {
    objects(unsafe { PHYSFS_readBytes(file, buffer, u64::from(size) * u64::from(count)) }, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_write(file: *mut Handle, buffer: *const c_void, size: u32, count: u32) -> i64 {
    objects(unsafe { PHYSFS_writeBytes(file, buffer, u64::from(size) * u64::from(count)) }, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_eof(file: *mut Handle) -> c_int {
    call(false, || unsafe { Handle::file(file) }?.is_at_end()).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_tell(file: *mut Handle) -> i64 {
    call(-1, || Ok(unsafe { Handle::file(file) }?.tell()? as i64))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_seek(file: *mut Handle, position: u64) -> c_int {
    status(|| unsafe { Handle::file(file) }?.seek(position))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_fileLength(file: *mut Handle) -> i64 {
    call(-1, || Ok(unsafe { Handle::file(file) }?.length()? as i64))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_setBuffer(file: *mut Handle, size: u64) -> c_int {
    status(|| unsafe { Handle::file(file) }?.set_buffer(size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_flush(file: *mut Handle) -> c_int {
    status(|| unsafe { Handle::file(file) }?.flush())
}
