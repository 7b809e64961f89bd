//! What `ppfile_stdio.h` puts in place of the C library's calls on a `FILE *`.
#![allow(unsafe_op_in_unsafe_fn, reason = "all that is unsafe here is to trust the caller's stream and strings")]

use crate::ffi::boundary::{bytes, c_str, call, null_argument};
use crate::ffi::handle::refuse_null;
use crate::stdio::bridge;
use crate::stdio::cfile::CFile;
use libc::{EOF, FILE, c_char, c_int};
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
