//! What `ppfile_stdio.h` puts in place of the C library's calls on a `FILE *`.
#![allow(unsafe_op_in_unsafe_fn, reason = "all that is unsafe here is to trust the caller's stream and strings")]

use crate::Error;
use crate::ffi::boundary::{bytes, c_str, call, null_argument};
use crate::ffi::handle::refuse_null;
use crate::ffi::status::ppStat;
use crate::os;
use crate::stream::cfile::{self, CFile};
use crate::stream::open::open_with;
use crate::stream::{Access, bridge};
use crate::vfs::{self, Served};
use libc::{EOF, FILE, c_char, c_int, c_void};
use std::ptr::null_mut;

/// `getc`. glibc locks a custom stream on every call; with one thread there is no need, as it knows for its own.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppf_libc_getc(file: *mut FILE) -> c_int {
    CFile::new(file).map_or_else(|| refuse_null(EOF), CFile::get_buffered_byte)
}

/// `fileno`. A member gets a descriptor only now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_fileno(file: *mut FILE) -> c_int {
    call(-1, || bridge::descriptor(CFile::new(file).ok_or_else(null_argument)?))
}

/// `freopen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_freopen(path: *const c_char, mode: *const c_char, file: *mut FILE) -> *mut FILE {
    call(null_mut(), || {
        let path = if path.is_null() { None } else { Some(bytes(path)?) };
        bridge::reopen(path, c_str(mode)?, CFile::new(file).ok_or_else(null_argument)?)
    })
}

/// `open`, for `native.c`, which has taken `mode` from the variable arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    let has = |flag| flags & flag != 0;
    let access = match (has(libc::O_WRONLY | libc::O_RDWR), has(libc::O_CREAT)) {
        (_, true) if has(libc::O_EXCL) => Access::Create,
        (_, true) if has(libc::O_TRUNC) => Access::Replace,
        (_, true) => Access::Append,
        (true, false) => Access::Update,
        (false, false) => Access::Read,
    };
    call(-1, || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        match open_with(path, access, |path| cfile::open_descriptor(path, flags, mode))? {
            Served::Real(descriptor) => Ok(descriptor),
            #[cfg(unix)]
            Served::Packed(Ok(_)) if has(libc::O_DIRECTORY) => Err(Error::os(libc::ENOTDIR, path)),
            Served::Packed(reader) => cfile::into_descriptor(vfs::nameless_copy(&mut reader?, path)?, flags),
        }
    })
}

/// `stat`, for `native.c`: 0 once `real` has filled `out`, 1 once `packed` has been filled, or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_stat(
    path: *const c_char,
    real: unsafe extern "C" fn(*const c_char, *mut c_void) -> c_int,
    out: *mut c_void,
    packed: *mut ppStat,
) -> c_int {
    // SAFETY: the caller's string, function and structures.
    call(-1, || unsafe {
        let real = |path: &[u8]| {
            if cfile::terminated(path, |path| real(path, out)) == 0 {
                Ok(())
            } else {
                Err(Error::os(os::errno(), path))
            }
        };
        let Served::Packed(info) = vfs::info_with(bytes(path)?, real)? else { return Ok(0) };
        packed.write(info.into());
        Ok(1)
    })
}
