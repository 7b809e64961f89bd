//! Decompressors that are fed a buffer at a time. Unlike the libraries' readers, they report a lack of memory.

#[cfg(any(feature = "sevenz", feature = "zip-methods"))]
mod bzip2;
#[cfg(any(feature = "sevenz", feature = "zip-methods"))]
mod lzma;

#[cfg(any(feature = "sevenz", feature = "zip-methods"))]
pub use {bzip2::Bzip2, lzma::lzma};

use std::io::{self, BufRead};

pub trait Decompressor: Send {
    /// Decodes as far as the buffers allow, and gives the number of bytes taken and the number made.
    ///
    /// `input` is empty only at its end, and `output` never is. Taking and making nothing means that the data has ended.
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)>;

    /// Deflate is the one method whose state is small enough to keep as a checkpoint.
    #[cfg(feature = "zip")]
    fn as_inflater(&self) -> Option<&crate::os::inflate::Inflater> {
        None
    }
}

/// Decodes some of `input`, as [`io::Read::read`] would.
#[inline]
pub fn read(decompressor: &mut dyn Decompressor, input: &mut dyn BufRead, into: &mut [u8]) -> io::Result<usize> {
    if into.is_empty() {
        return Ok(0);
    }
    loop {
        let (taken, made) = decompressor.step(input.fill_buf()?, into)?;
        input.consume(taken);
        if made > 0 || taken == 0 {
            return Ok(made);
        }
    }
}
