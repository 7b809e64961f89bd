//! Deflate64, LZMA and xz.

use crate::formats::decompressor::{self, Decompressor};
use crate::formats::large_stack::on_large_stack;
use crate::source::try_box;
use deflate64::InflaterManaged;
use lzma_rust2::XzStream;
use std::io::{self, ErrorKind, Read};

pub fn deflate64() -> io::Result<Box<dyn Decompressor>> {
    // The library builds its 140 KiB of state on the stack, which the caller's may have no room for.
    Ok(on_large_stack(|| try_box(InflaterManaged::new()))??)
}

impl Decompressor for InflaterManaged {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        let result = self.inflate(input, output);
        if result.data_error {
            return Err(ErrorKind::InvalidData.into());
        }
        Ok((result.bytes_consumed, result.bytes_written))
    }
}

pub fn lzma(size: u64, packed: &mut dyn Read) -> io::Result<Box<dyn Decompressor>> {
    // The header is the encoder's version, the length of the properties, and the properties.
    let mut header = [0; 9];
    packed.read_exact(&mut header)?;
    let [_, _, 5, 0, properties, dictionary_size @ ..] = header else {
        return Err(io::Error::new(ErrorKind::InvalidData, "its LZMA header is damaged"));
    };
    Ok(Box::new(decompressor::lzma(size, properties, u32::from_le_bytes(dictionary_size))?))
}

pub fn xz() -> Box<dyn Decompressor> {
    Box::new(XzStream::new(true))
}
