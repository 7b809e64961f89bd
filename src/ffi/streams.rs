//! Opening, closing, positioning and the state of a stream.
//!
//! An export is `C-unwind` if a thread can be cancelled in it, while it waits on a real file.
#![allow(unsafe_op_in_unsafe_fn, reason = "all that is unsafe here is to trust the caller's pointers: see `Stream`")]

use super::boundary::{bytes, c_str, call, guard};
use super::handle::{self, Handle, Stream, ppFile, refuse_null};
use crate::Error;
use crate::stdio::cfile::CFile;
use crate::stdio::open::{open, parse_mode};
use crate::stdio::{Stdio, seek_from};
use libc::{EOF, c_char, c_int, c_long, fpos_t};
use std::ptr::null_mut;

/// `fopen` that also sees into archives. A real file always wins, and writing always goes to a real file.
///
/// Where the name exists only in an archive, "r+" and "a" fail with EROFS and "wx" with EEXIST. A damaged archive
/// gives EIO; one that needs a key, EACCES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfopen(path: *const c_char, mode: *const c_char) -> *mut ppFile {
    call(null_mut(), || {
        let path = bytes(path)?;
        let letters = c_str(mode)?;
        let mode = parse_mode(path, letters)?;
        Ok(Handle::create(path, open(path, mode, letters)?, mode.text))
    })
}

/// `freopen`. After a failure the stream is closed; `ppfclose` still frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfreopen(path: *const c_char, mode: *const c_char, stream: *mut ppFile) -> *mut ppFile {
    call(null_mut(), || {
        let path = if path.is_null() { None } else { Some(bytes(path)?) };
        Stream::new(stream).handle()?.locked().reopen(path, c_str(mode)?)?;
        Ok(stream)
    })
}

/// `fclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfclose(stream: *mut ppFile) -> c_int {
    guard(EOF, || handle::close(stream).map(|()| 0))
}

/// `fseeko`, with 64 bits everywhere. Seeking in a member reads and decodes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfseeko(stream: *mut ppFile, offset: i64, whence: c_int) -> c_int {
    let packed = |stdio: &mut Stdio| stdio.seek(seek_from(offset, whence)?).map(|()| 0);
    Stream::new(stream).run(-1, |file| file.seek(offset, whence), packed)
}

/// `fseek`.
#[unsafe(no_mangle)]
#[allow(clippy::useless_conversion, reason = "a long has 32 bits on some platforms")]
pub unsafe extern "C-unwind" fn ppfseek(stream: *mut ppFile, offset: c_long, whence: c_int) -> c_int {
    ppfseeko(stream, offset.into(), whence)
}

/// `ftello`, with 64 bits everywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppftello(stream: *mut ppFile) -> i64 {
    let packed = |stdio: &mut Stdio| match stdio.tell() {
        ..0 => Err(Error::invalid("", "more bytes were pushed back than had been read")),
        offset => Ok(offset),
    };
    Stream::new(stream).run(-1, CFile::tell, packed)
}

/// `ftell`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppftell(stream: *mut ppFile) -> c_long {
    let too_large = || Err(Error::os(libc::EOVERFLOW, Stream::new(stream).handle()?.locked().name()));
    c_long::try_from(ppftello(stream)).unwrap_or_else(|_| guard(-1, too_large))
}

/// `rewind`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn pprewind(stream: *mut ppFile) {
    Stream::new(stream).locked((), |stream| stream.run_infallible(CFile::rewind, Stdio::rewind));
}

/// `fgetpos`. The position is for `ppfsetpos` alone.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfgetpos(stream: *mut ppFile, position: *mut fpos_t) -> c_int {
    if position.is_null() {
        return refuse_null(-1);
    }
    let offset = ppftello(stream);
    // Every platform's fpos_t has room for 64 bits.
    position.cast::<i64>().write_unaligned(offset);
    if offset < 0 { -1 } else { 0 }
}

/// `fsetpos`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppfsetpos(stream: *mut ppFile, position: *const fpos_t) -> c_int {
    if position.is_null() {
        return refuse_null(-1);
    }
    ppfseeko(stream, position.cast::<i64>().read_unaligned(), libc::SEEK_SET)
}

/// The length in bytes of the stream's file, or -1. The position and the flags stay as they are.
///
/// Nothing of a member is decoded. What has been written to a real file counts, flushed or not.
/// A pipe or a device is ESPIPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_length(stream: *mut ppFile) -> i64 {
    call(-1, || Ok(Stream::new(stream).handle()?.locked().size()? as i64))
}

/// `feof`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfeof(stream: *mut ppFile) -> c_int {
    Stream::new(stream).locked(true, |stream| stream.run_infallible(CFile::is_at_end, |stdio| stdio.at_end)).into()
}

/// `ferror`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppferror(stream: *mut ppFile) -> c_int {
    Stream::new(stream).locked(true, |stream| stream.run_infallible(CFile::has_failed, |stdio| stdio.failed)).into()
}

/// `clearerr`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppclearerr(stream: *mut ppFile) {
    Stream::new(stream).locked((), |stream| stream.run_infallible(CFile::clear_flags, Stdio::clear_flags));
}

/// `setvbuf`. A member keeps its own buffer, whatever is asked for.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppsetvbuf(stream: *mut ppFile, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
    let is_known = [libc::_IOFBF, libc::_IOLBF, libc::_IONBF].contains(&mode);
    Stream::new(stream).run(EOF, |file| file.set_buffer(buffer, mode, size), |_| Ok(if is_known { 0 } else { EOF }))
}

/// `flockfile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppflockfile(stream: *mut ppFile) {
    Stream::new(stream).handle().map_or_else(|_| refuse_null(()), Handle::lock);
}

/// `funlockfile`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppfunlockfile(stream: *mut ppFile) {
    Stream::new(stream).handle().map_or_else(|_| refuse_null(()), Handle::unlock);
}

/// Whether a read on this stream met damage and was healed from parity: 1 or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_was_healed(stream: *mut ppFile) -> c_int {
    let packed = |stdio: &mut Stdio| stdio.reader().is_ok_and(|reader| reader.member().was_healed());
    Stream::new(stream).locked(false, |stream| stream.run_infallible(|_| false, packed)).into()
}

/// How many reads in this process met damage and got past it, by parity or by the second copy of an index.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_healed_reads() -> u64 {
    crate::formats::tre::healed_reads()
}
