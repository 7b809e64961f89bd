//! What only Linux has: recognising our descriptors through `/proc`, and loading members as programs and libraries.

use super::places::borrowed;
use crate::ffi::boundary::{self, bytes, call, status};
use crate::ffi::posix::allocated;
use crate::ffi::status::ppStat;
use crate::posix::names::Target;
use crate::posix::program::{self, Program};
use crate::posix::{at, descriptor};
use crate::{Error, Result};
use libc::{c_char, c_int};
use std::mem::MaybeUninit;
use std::os::fd::IntoRawFd;
use std::ptr::null_mut;

/// Whether this thread is inside one of our calls, so that the preload library is to stay out of the way.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_is_inside() -> c_int {
    boundary::is_inside().into()
}

/// Fills `out` and gives 1 if `descriptor` is that of something packed.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_describe(descriptor: c_int, out: &mut MaybeUninit<ppStat>) -> c_int {
    call(0, || {
        let Some(info) = borrowed(descriptor).and_then(descriptor::describe) else { return Ok(0) };
        out.write(info.into());
        Ok(1)
    })
}

/// The packed path that the text of a link in `/proc` stands for, to be freed, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_packed_in_link(text: *const u8, len: usize) -> *mut c_char {
    // SAFETY: the caller's text.
    let text = unsafe { std::slice::from_raw_parts(text, len) };
    call(null_mut(), || descriptor::packed_in_link(text).map_or(Ok(null_mut()), |packed| allocated(packed, 0)))
}

/// `struct program` in `internal.h`, which describes the fields.
#[repr(C)]
pub struct FoundProgram {
    path: *mut c_char,
    argument: *mut c_char,
    is_script: c_int,
    copy: c_int,
}

/// Runs `work` on what `path` means from the working directory.
unsafe fn with_target<T>(path: *const c_char, work: impl FnOnce(Target) -> Result<T>) -> Result<T> {
    // SAFETY: the caller's string.
    let path = unsafe { bytes(path) }?;
    let joined = at::join(rustix::fs::CWD, path).filter(|_| !path.is_empty());
    let joined = joined.ok_or_else(|| Error::os(libc::ENOENT, path))?;
    work(Target { path: &joined.path, follows_link: true, refusal: None })
}

/// Finds how to start the program at `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_program(path: *const c_char, found: &mut FoundProgram) -> c_int {
    status(|| {
        // SAFETY: the caller's string.
        match unsafe { with_target(path, program::find) }? {
            Program::Real(real) => found.path = allocated(&real, 0)?,
            Program::Copy(file) => found.copy = file.into_raw_fd(),
            Program::Script { interpreter, argument } => {
                found.is_script = 1;
                found.path = allocated(&interpreter, 0)?;
                found.argument = argument.map_or(Ok(null_mut()), |argument| allocated(&argument, 0))?;
            }
        }
        Ok(())
    })
}

/// The path to give `dlopen` for `path`, to be freed, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_library(path: *const c_char) -> *mut c_char {
    // SAFETY: the caller's string.
    call(null_mut(), || allocated(&unsafe { with_target(path, program::library) }?, 0))
}

/// Makes a member's stream ready for a wide read, and gives -1 if it cannot be. Any other stream is left alone.
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_prepare_wide(file: *mut libc::FILE) -> c_int {
    unsafe extern "C" {
        fn ppf_c_prepare_wide(file: *mut libc::FILE) -> c_int;
    }
    // SAFETY: the caller's stream. The callbacks that this reaches catch their own panics.
    unsafe { ppf_c_prepare_wide(file) }
}

/// Whether `malloc` is the C library's own, which opens no files and can be used at any time.
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_malloc_is_plain() -> c_int {
    crate::os::stream_list::malloc_is_plain().into()
}
