//! Two decoders of raw deflate: libdeflate for a whole buffer, and zlib-rs for a stream whose state can be copied.
//!
//! Both are used through their C interfaces. The safe ones take no uninitialised output, and have no copy.

use super::Output;
use libdeflate_sys as libdeflate;
use libz_rs_sys::{self as z, z_stream};
use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::ptr::{self, NonNull};

/// libdeflate's tables. A thread keeps them, because tiny members reuse those of the fixed Huffman code.
struct Tables(NonNull<libdeflate::libdeflate_decompressor>);

impl Drop for Tables {
    fn drop(&mut self) {
        // SAFETY: the pointer is libdeflate's, and is not used again.
        unsafe { libdeflate::libdeflate_free_decompressor(self.0.as_ptr()) };
    }
}

thread_local!(static TABLES: Cell<Option<Tables>> = const { Cell::new(None) });

/// Decodes `packed`, which must fill `into` exactly, and gives the bytes.
pub fn inflate_all<'a>(packed: &[u8], into: &'a mut Output) -> io::Result<&'a mut [u8]> {
    let tables = match TABLES.try_with(Cell::take) {
        Ok(Some(tables)) => tables,
        // SAFETY: the call has no conditions.
        _ => {
            Tables(NonNull::new(unsafe { libdeflate::libdeflate_alloc_decompressor() }).ok_or(ErrorKind::OutOfMemory)?)
        }
    };
    let mut code = libdeflate::libdeflate_result_LIBDEFLATE_SUCCESS;
    // SAFETY: the lengths are the buffers' own. Given no place for the count, it succeeds only if it fills the output.
    let bytes = unsafe {
        into.fill_with(|start, len| {
            code = libdeflate::libdeflate_deflate_decompress(
                tables.0.as_ptr(),
                packed.as_ptr().cast(),
                packed.len(),
                start.cast(),
                len,
                ptr::null_mut(),
            );
            code == libdeflate::libdeflate_result_LIBDEFLATE_SUCCESS
        })
    };
    let _ = TABLES.try_with(|kept| kept.set(Some(tables)));
    match bytes {
        Some(bytes) => Ok(bytes),
        None if code == libdeflate::libdeflate_result_LIBDEFLATE_BAD_DATA => Err(ErrorKind::InvalidData.into()),
        None => Err(ErrorKind::UnexpectedEof.into()),
    }
}

/// A stream that is being inflated. It holds about 45 KiB.
pub struct Inflater(Box<z_stream>);

// SAFETY: the stream owns what it points to; the caller's buffers are borrowed only within `run`.
unsafe impl Send for Inflater {}
// SAFETY: a shared reference only lets the stream be copied, which does not change it.
unsafe impl Sync for Inflater {}

impl Inflater {
    /// A decoder at the start of a stream, or `None` if memory is short.
    pub fn new() -> Option<Self> {
        let mut stream = Box::new(z_stream::default());
        // SAFETY: the stream is fresh, and version and size are the library's own. -15 means no zlib header.
        let code = unsafe { z::inflateInit2_(&mut *stream, -15, z::zlibVersion(), size_of::<z_stream>() as i32) };
        (code == z::Z_OK).then(|| Self(stream))
    }

    /// A decoder at the same place, or `None` if memory is short.
    pub fn try_clone(&self) -> Option<Self> {
        let mut stream = Box::new(z_stream::default());
        // SAFETY: the source is initialised, and the copy gets a state of its own.
        let code = unsafe { z::inflateCopy(&mut *stream, &*self.0) };
        (code == z::Z_OK).then(|| Self(stream))
    }

    /// Decodes as far as the buffers allow, and gives the number of bytes taken and the number made.
    pub fn run(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        let offered = u32::try_from(input.len()).unwrap_or(u32::MAX);
        let room = u32::try_from(output.len()).unwrap_or(u32::MAX);
        let stream = &mut *self.0;
        stream.next_in = input.as_ptr();
        stream.avail_in = offered;
        stream.next_out = output.as_mut_ptr();
        stream.avail_out = room;
        // SAFETY: both buffers outlive the call, and the stream forgets them straight after it.
        let code = unsafe { z::inflate(stream, z::Z_NO_FLUSH) };
        let taken = offered - std::mem::take(&mut stream.avail_in);
        let made = room - std::mem::take(&mut stream.avail_out);
        stream.next_in = ptr::dangling();
        stream.next_out = ptr::dangling_mut();
        match code {
            z::Z_OK | z::Z_BUF_ERROR | z::Z_STREAM_END => Ok((taken as usize, made as usize)),
            z::Z_MEM_ERROR => Err(ErrorKind::OutOfMemory.into()),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { z::inflateEnd(&mut *self.0) };
    }
}
