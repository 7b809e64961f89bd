//! The compression methods, each as a decompressor that is fed a buffer at a time.

use crate::formats::decompressor::Decompressor;
use crate::os::inflate::Inflater;
use crate::{Error, Result};
use std::io::{self, ErrorKind, Read};

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
const DEFLATE64: u16 = 9;
const BZIP2: u16 = 12;
const LZMA: u16 = 14;
/// The number that Zstandard had for a short time.
const OLD_ZSTD: u16 = 20;
pub const ZSTD: u16 = 93;
const XZ: u16 = 95;

/// Fails unless this build can decompress the method.
#[inline]
pub fn check_supported(method: u16, file: &[u8]) -> Result<()> {
    match method {
        STORED | DEFLATE => Ok(()),
        ZSTD | OLD_ZSTD if cfg!(feature = "zstd") => Ok(()),
        ZSTD | OLD_ZSTD => Err(Error::not_built(file, "zstd")),
        DEFLATE64 | BZIP2 | LZMA | XZ if cfg!(feature = "zip-methods") => Ok(()),
        DEFLATE64 | BZIP2 | LZMA | XZ => Err(Error::not_built(file, "zip-methods")),
        _ => {
            let name = rawzip::CompressionMethod::new(method).name().unwrap_or("unknown");
            Err(Error::new(libc::ENOTSUP, file, format!("compression method {method} ({name}) is not supported")))
        }
    }
}

/// A decompressor for a member of `size` bytes. What the method puts before its data is read from `packed`.
#[cfg_attr(not(feature = "zip-methods"), allow(unused_variables))]
pub fn start(method: u16, size: u64, packed: &mut dyn Read) -> io::Result<Box<dyn Decompressor>> {
    match method {
        STORED => Ok(Box::new(Stored)),
        DEFLATE => Ok(Box::new(Inflater::new().ok_or(ErrorKind::OutOfMemory)?)),
        #[cfg(feature = "zstd")]
        ZSTD | OLD_ZSTD => Ok(Box::new(zstd_safe::DCtx::try_create().ok_or(ErrorKind::OutOfMemory)?)),
        #[cfg(feature = "zip-methods")]
        DEFLATE64 => super::rare_methods::deflate64(),
        #[cfg(feature = "zip-methods")]
        BZIP2 => Ok(Box::new(crate::formats::decompressor::Bzip2::one_stream()?)),
        #[cfg(feature = "zip-methods")]
        LZMA => super::rare_methods::lzma(size, packed),
        #[cfg(feature = "zip-methods")]
        XZ => Ok(super::rare_methods::xz()),
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

struct Stored;

impl Decompressor for Stored {
    fn step(&mut self, mut input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        let count = input.read(output)?;
        Ok((count, count))
    }
}

impl Decompressor for Inflater {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        self.run(input, output)
    }

    fn as_inflater(&self) -> Option<&Inflater> {
        Some(self)
    }
}

#[cfg(feature = "zstd")]
impl Decompressor for zstd_safe::DCtx<'static> {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        use zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_memory_allocation;
        let mut input = zstd_safe::InBuffer::around(input);
        let mut output = zstd_safe::OutBuffer::around(output);
        match self.decompress_stream(&mut output, &mut input) {
            Ok(_) => Ok((input.pos(), output.pos())),
            Err(code) if code.wrapping_neg() == ZSTD_error_memory_allocation as usize => {
                Err(ErrorKind::OutOfMemory.into())
            }
            Err(code) => Err(io::Error::new(ErrorKind::InvalidData, zstd_safe::get_error_name(code))),
        }
    }
}
