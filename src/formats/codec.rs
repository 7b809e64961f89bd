//! Decompressing one block at a time, straight into the reader's buffer.
#![allow(unsafe_code)]

use crate::Result;
use crate::os::Output;

/// A way to compress blocks. The numbers are those in a `.tre` index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// None.
    Stored = 0,
    /// One Zstandard frame.
    Zstd = 1,
    /// One LZ4 block.
    Lz4 = 2,
}

impl Codec {
    /// The Cargo feature that it needs and this build lacks, if any.
    pub fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::Zstd if !cfg!(feature = "zstd") => Some("zstd"),
            Self::Lz4 if !cfg!(feature = "lz4") => Some("lz4"),
            _ => None,
        }
    }

    /// Decodes `packed` and gives the bytes, or `None` unless they fill `into` exactly. The only error is `ENOMEM`.
    #[cfg_attr(not(any(feature = "zstd", feature = "lz4")), allow(unused_variables))]
    pub(super) fn decode_into<'a>(self, packed: &[u8], into: &'a mut Output) -> Result<Option<&'a mut [u8]>> {
        match self {
            #[cfg(feature = "zstd")]
            Self::Zstd => zstd::decode(packed, into),
            #[cfg(feature = "lz4")]
            Self::Lz4 => Ok(lz4::decode(packed, into)),
            _ => Ok(None),
        }
    }
}

#[cfg(feature = "zstd")]
mod zstd {
    use crate::os::Output;
    use crate::{Error, Result};
    use std::cell::Cell;
    use zstd_safe::{DCtx, WriteBuf};

    thread_local! {
        /// Making a decoder costs more than decoding a small file, so each thread keeps one.
        static DECODER: Cell<Option<DCtx<'static>>> = const { Cell::new(None) };
    }

    /// Memory that zstd may write to and that is never read through this type.
    struct Destination {
        start: *mut u8,
        len: usize,
    }

    // SAFETY: `start` is valid for `len` bytes of writes, and neither changes. No byte is claimed to be initialised.
    unsafe impl WriteBuf for Destination {
        fn as_slice(&self) -> &[u8] {
            &[]
        }

        fn capacity(&self) -> usize {
            self.len
        }

        fn as_mut_ptr(&mut self) -> *mut u8 {
            self.start
        }

        unsafe fn filled_until(&mut self, _len: usize) {}
    }

    pub fn decode<'a>(packed: &[u8], into: &'a mut Output) -> Result<Option<&'a mut [u8]>> {
        let kept = DECODER.try_with(Cell::take).ok().flatten();
        let mut decoder = kept.or_else(DCtx::try_create).ok_or_else(|| Error::os(libc::ENOMEM, ""))?;
        let fill = |start, len| decoder.decompress(&mut Destination { start, len }, packed) == Ok(len);
        // SAFETY: zstd has written as many bytes as it returns.
        let decoded = unsafe { into.fill_with(fill) };
        // This fails only in a thread that is exiting, which has no more use for a decoder.
        let _ = DECODER.try_with(|kept| kept.set(Some(decoder)));
        Ok(decoded)
    }
}

#[cfg(feature = "lz4")]
mod lz4 {
    use crate::os::Output;
    use libc::c_int;
    // The crate links liblz4, but its own wrapper takes only initialised memory.
    use lzzzz as _;

    unsafe extern "C" {
        fn LZ4_decompress_safe(source: *const u8, target: *mut u8, source_len: c_int, target_len: c_int) -> c_int;
    }

    pub fn decode<'a>(packed: &[u8], into: &'a mut Output) -> Option<&'a mut [u8]> {
        let packed_len = c_int::try_from(packed.len()).ok()?;
        let len = c_int::try_from(into.len()).ok()?;
        // SAFETY: liblz4 stays within both lengths, and has written as many bytes as it returns.
        unsafe { into.fill_with(|start, _| LZ4_decompress_safe(packed.as_ptr(), start, packed_len, len) == len) }
    }
}
