//! What `ppfile_stdio.h` puts in place of the C library's calls on files. They take and give the C library's own types.

use crate::Error;
use crate::ffi::boundary::{bytes, c_str, call};
#[cfg(unix)]
use crate::ffi::bridge::member;
use crate::ffi::handle::{Window, open_with, parse_mode};
use crate::ffi::status::ppStat;
use crate::os::{self, cfile};
use crate::stream::Access;
use crate::vfs::{self, Served};
use libc::{FILE, c_char, c_int, c_void};
use std::ptr::null_mut;

/// `getc`. glibc locks a custom stream on every call; with one thread there is no need, as it knows for its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_getc(file: *mut FILE) -> c_int {
    // SAFETY: the caller's stream. In glibc its read pointers follow its flags, where the getc macro finds them.
    unsafe {
        if cfg!(all(target_os = "linux", target_env = "gnu"))
            && os::single_threaded()
            && let Some(byte) = (*file.cast::<usize>().add(1).cast::<Window>()).take()
        {
            return byte.into();
        }
        libc::fgetc(file)
    }
}

/// `fileno`. A member gets a descriptor only now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_fileno(file: *mut FILE) -> c_int {
    #[cfg(unix)]
    if member::is_bridge(file) {
        // SAFETY: the caller's stream.
        return call(-1, || unsafe { member::descriptor(file) }.unwrap_or(Ok(-1)));
    }
    // SAFETY: the caller's stream.
    unsafe { libc::fileno(file) }
}

/// `freopen`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_freopen(path: *const c_char, mode: *const c_char, file: *mut FILE) -> *mut FILE {
    // SAFETY: the caller's strings and stream.
    call(null_mut(), || unsafe {
        let (path, letters) = (bytes(path).ok(), c_str(mode)?);
        #[cfg(unix)]
        if member::is_bridge(file) {
            return member::reopen(path, letters, file);
        }
        let Some(path) = path else { return cfile::reopen(None, letters, file) };
        // A failed freopen closes the stream, so it is tried only on a path that is known to be the one.
        let mode = parse_mode(path, letters)?;
        let probe = |path: &[u8]| match os::status(path) {
            Err(error) if mode.access == Access::Read || os::status(crate::name::split_leaf(path).0).is_err() => {
                Err(Error::io(path, error))
            }
            _ => Ok(path.to_vec()),
        };
        match open_with(path, mode.access, probe) {
            Ok(Served::Real(path)) => cfile::reopen(Some(&path), letters, file),
            Ok(Served::Packed(reader)) => {
                let copy = vfs::nameless_copy(&mut reader?, path)?;
                let descriptor = cfile::into_descriptor(copy, if mode.text { 0 } else { cfile::BINARY })?;
                let moved = cfile::reopen(Some(cfile::NULL_DEVICE), letters, file)
                    .map(|file| libc::dup2(descriptor, libc::fileno(file)));
                libc::close(descriptor);
                if moved? < 0 { Err(Error::os(libc::EBADF, path)) } else { Ok(file) }
            }
            Err(error) => cfile::reopen(Some(b""), letters, file).and(Ok(())).map_or(Err(error), |()| Ok(file)),
        }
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
