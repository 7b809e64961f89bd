//! A raw deflate decoder whose state can be copied, over zlib-rs's C-style interface: its safe one has no copy.

use libz_rs_sys::{self as z, z_stream};
use std::ptr;

/// A stream that is being inflated. It holds about 45 KiB.
pub struct Inflater(Box<z_stream>);

// SAFETY: the stream owns what it points to; the caller's buffers are borrowed only within `run`.
unsafe impl Send for Inflater {}

impl Inflater {
    pub fn new() -> Option<Self> {
        let mut stream = Box::new(z_stream::default());
        // SAFETY: the stream is fresh, and version and size are the library's own. -15 means no zlib header.
        let code = unsafe { z::inflateInit2_(&mut *stream, -15, z::zlibVersion(), size_of::<z_stream>() as i32) };
        (code == z::Z_OK).then(|| Self(stream))
    }

    pub fn try_clone(&self) -> Option<Self> {
        let mut stream = Box::new(z_stream::default());
        // SAFETY: the source is initialised, and the copy gets a state of its own.
        (unsafe { z::inflateCopy(&mut *stream, &*self.0) } == z::Z_OK).then(|| Self(stream))
    }

    /// Gives the bytes taken and the bytes made; `None` for bad data.
    pub fn run(&mut self, input: &[u8], output: &mut [u8]) -> Option<(usize, usize)> {
        let stream = &mut *self.0;
        (stream.next_in, stream.avail_in) = (input.as_ptr(), input.len().try_into().ok()?);
        (stream.next_out, stream.avail_out) = (output.as_mut_ptr(), output.len().try_into().ok()?);
        // SAFETY: both buffers outlive the call, and the stream forgets them straight after it.
        let code = unsafe { z::inflate(stream, z::Z_NO_FLUSH) };
        let (taken, made) = (input.len() - stream.avail_in as usize, output.len() - stream.avail_out as usize);
        (stream.next_in, stream.avail_in, stream.next_out, stream.avail_out) =
            (ptr::dangling(), 0, ptr::dangling_mut(), 0);
        matches!(code, z::Z_OK | z::Z_BUF_ERROR | z::Z_STREAM_END).then_some((taken, made))
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { z::inflateEnd(&mut *self.0) };
    }
}
