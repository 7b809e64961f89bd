//! Opening, closing, positioning and the state of a stream.

use super::boundary::{self, c_str, call, guard, null_argument};
use super::handle::{Handle, dispatch, open_with, parse_mode, ppFile};
use crate::os::{self, cfile};
use crate::stream::Access;
use crate::vfs::Served;
use crate::{Error, Result};
use libc::{EOF, c_char, c_int, c_long, fpos_t};
use std::ffi::CStr;
use std::io::SeekFrom;
use std::ptr::null_mut;

/// `fopen` that also sees into archives. A real file always wins, and writing always goes to a real file.
///
/// Where the name exists only in an archive, "r+" and "a" fail with EROFS and "wx" with EEXIST. A damaged archive
/// gives EIO; one that needs a key, EACCES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfopen(path: *const c_char, mode: *const c_char) -> *mut ppFile {
    call(null_mut(), || {
        // SAFETY: the caller's strings.
        let (path, letters) = unsafe { (boundary::bytes(path)?, c_str(mode)?) };
        let mode = parse_mode(path, letters)?;
        Ok(Handle::create(path, open_with(path, mode.access, |path| cfile::open(path, letters))?, mode.text))
    })
}

/// `freopen`. After a failure the stream is closed; `ppfclose` still frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfreopen(path: *const c_char, mode: *const c_char, stream: *mut ppFile) -> *mut ppFile {
    // SAFETY: the caller's strings and stream.
    call(null_mut(), || unsafe {
        let (handle, letters) = (Handle::of(stream)?, c_str(mode)?);
        let name = if path.is_null() { handle.name() } else { boundary::bytes(path)? }.to_vec();
        let outcome = if path.is_null() { change_mode(stream, letters) } else { reopen(handle, &name, letters) };
        outcome.map(|()| stream).inspect_err(|_| close_but_keep(handle, &name))
    })
}

unsafe fn close_but_keep(handle: &Handle, name: &[u8]) {
    let real = handle.real.get();
    // SAFETY: the handle forgets the real file before that is closed.
    unsafe {
        handle.replace(name, Served::Packed(Err(Error::new(libc::EBADF, name, "the stream is closed"))), false);
        (!real.is_null()).then(|| libc::fclose(real));
    }
}

unsafe fn reopen(handle: &Handle, path: &[u8], letters: &CStr) -> Result<()> {
    // SAFETY: the caller's stream. It is closed first, so that what was written to the same file is there to read.
    unsafe {
        close_but_keep(handle, path);
        let mode = parse_mode(path, letters)?;
        handle.replace(path, open_with(path, mode.access, |path| cfile::open(path, letters))?, mode.text);
    }
    Ok(())
}

unsafe fn change_mode(stream: *mut ppFile, letters: &CStr) -> Result<()> {
    // SAFETY: the caller's stream.
    unsafe {
        let handle = Handle::of(stream)?;
        let mode = parse_mode(handle.name(), letters)?;
        if !handle.real.get().is_null() {
            return cfile::reopen(None, letters, handle.real.get())
                .map(drop)
                .map_err(|error| error.or_of(handle.name()));
        }
        if mode.access != Access::Read {
            return Err(Error::new(libc::EROFS, handle.name(), "archives are read-only"));
        }
        dispatch(stream, (), |_| (), |stdio| stdio.restart(mode.text));
    }
    Ok(())
}

/// `fclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfclose(stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream, which it gives up.
    guard(EOF, || unsafe {
        Handle::of(stream)?;
        let handle = Box::from_raw(stream.cast::<Handle>());
        if !handle.real.get().is_null() && libc::fclose(handle.real.get()) != 0 {
            return Err(Error::os(os::errno(), handle.name()));
        }
        Ok(0)
    })
}

pub fn seek_from(offset: i64, whence: c_int) -> Result<SeekFrom> {
    match whence {
        // A negative offset becomes one that no file has.
        libc::SEEK_SET => Ok(SeekFrom::Start(offset as u64)),
        libc::SEEK_CUR => Ok(SeekFrom::Current(offset)),
        libc::SEEK_END => Ok(SeekFrom::End(offset)),
        _ => Err(Error::invalid("", "whence must be SEEK_SET, SEEK_CUR or SEEK_END")),
    }
}

/// `fseeko`, with 64 bits everywhere. Seeking in a member reads and decodes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfseeko(stream: *mut ppFile, offset: i64, whence: c_int) -> c_int {
    // SAFETY: the caller's stream.
    unsafe {
        dispatch(
            stream,
            -1,
            |file| cfile::seek(file, offset, whence),
            |stdio| stdio.seek(seek_from(offset, whence)?).map(|()| 0),
        )
    }
}

/// `fseek`.
#[unsafe(no_mangle)]
#[allow(clippy::useless_conversion, reason = "a long has 32 bits on some platforms")]
pub unsafe extern "C" fn ppfseek(stream: *mut ppFile, offset: c_long, whence: c_int) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { ppfseeko(stream, offset.into(), whence) }
}

/// `ftello`, with 64 bits everywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppftello(stream: *mut ppFile) -> i64 {
    let before_start = || Error::invalid("", "more bytes were pushed back than had been read");
    // SAFETY: the caller's stream.
    unsafe {
        dispatch(
            stream,
            -1,
            |file| cfile::tell(file),
            |stdio| Some(stdio.tell()).filter(|&offset| offset >= 0).ok_or_else(before_start),
        )
    }
}

/// `ftell`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppftell(stream: *mut ppFile) -> c_long {
    // SAFETY: the caller's stream.
    unsafe {
        c_long::try_from(ppftello(stream))
            .unwrap_or_else(|_| guard(-1, || Err(Error::os(libc::EOVERFLOW, Handle::of(stream)?.name()))))
    }
}

/// `rewind`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pprewind(stream: *mut ppFile) {
    // SAFETY: the caller's stream.
    unsafe {
        dispatch(
            stream,
            (),
            |file| libc::rewind(file),
            |stdio| stdio.seek(SeekFrom::Start(0)).map(|()| stdio.failed = false),
        )
    }
}

/// `fgetpos`. The position is for `ppfsetpos` alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfgetpos(stream: *mut ppFile, position: *mut fpos_t) -> c_int {
    if position.is_null() {
        return guard(-1, || Err(null_argument()));
    }
    // SAFETY: the caller's stream. Every platform's fpos_t has room for 64 bits.
    unsafe {
        let offset = ppftello(stream);
        position.cast::<i64>().write_unaligned(offset);
        if offset < 0 { -1 } else { 0 }
    }
}

/// `fsetpos`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfsetpos(stream: *mut ppFile, position: *const fpos_t) -> c_int {
    if position.is_null() {
        return guard(-1, || Err(null_argument()));
    }
    // SAFETY: the caller's stream, and what `ppfgetpos` wrote.
    unsafe { ppfseeko(stream, position.cast::<i64>().read_unaligned(), libc::SEEK_SET) }
}

/// `feof`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfeof(stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, true, |file| libc::feof(file) != 0, |stdio| Ok(stdio.at_end)) }.into()
}

/// `ferror`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppferror(stream: *mut ppFile) -> c_int {
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, true, |file| libc::ferror(file) != 0, |stdio| Ok(stdio.failed)) }.into()
}

/// `clearerr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppclearerr(stream: *mut ppFile) {
    let clear = |stdio: &mut crate::stream::Stdio| {
        (stdio.at_end, stdio.failed) = (false, false);
        Ok(())
    };
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, (), |file| cfile::clearerr(file), clear) }
}

/// `setvbuf`. A member keeps its own buffer, whatever is asked for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppsetvbuf(stream: *mut ppFile, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
    let is_known = [libc::_IOFBF, libc::_IOLBF, libc::_IONBF].contains(&mode);
    // SAFETY: the caller's stream and buffer.
    unsafe {
        dispatch(stream, EOF, |file| libc::setvbuf(file, buffer, mode, size), |_| Ok(if is_known { 0 } else { EOF }))
    }
}

/// `flockfile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppflockfile(stream: *mut ppFile) {
    // SAFETY: the caller's stream.
    guard((), || unsafe {
        Handle::of(stream)
            .map(|handle| if handle.real.get().is_null() { handle.lock() } else { cfile::lock(handle.real.get()) })
    });
}

/// `funlockfile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfunlockfile(stream: *mut ppFile) {
    // SAFETY: the caller's stream.
    guard((), || unsafe {
        Handle::of(stream)
            .map(|handle| if handle.real.get().is_null() { handle.unlock() } else { cfile::unlock(handle.real.get()) })
    });
}

/// Whether a read on this stream met damage and was healed from parity: 1 or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_was_healed(stream: *mut ppFile) -> c_int {
    let packed = |stdio: &mut crate::stream::Stdio| Ok(stdio.reader().is_ok_and(|reader| reader.member().was_healed()));
    // SAFETY: the caller's stream.
    unsafe { dispatch(stream, false, |_| false, packed) }.into()
}

/// How many reads in this process met damage and got past it, by parity or by the second copy of an index.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_healed_reads() -> u64 {
    crate::formats::tre::healed_reads()
}
