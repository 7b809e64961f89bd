//! Deflate64, bzip2, LZMA and xz.

use super::methods::Decompressor;
use crate::formats::large_stack::on_large_stack;
use crate::formats::seekable::check_memory;
use deflate64::InflaterManaged;
use lzma_rust2::{Action, LzmaStream, XzStream};
use std::io::{self, ErrorKind, Read};

pub fn deflate64() -> io::Result<Box<dyn Decompressor>> {
    // `Box` aborts when memory is short, so that is tried first.
    check_memory(2 * size_of::<InflaterManaged>())?;
    // The library builds its 140 KiB of state on the stack, which the caller's may have no room for.
    Ok(on_large_stack(|| Box::new(InflaterManaged::new()))?)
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

struct Bzip2 {
    stream: bzip2::Decompress,
    has_ended: bool,
}

pub fn bzip2() -> io::Result<Box<dyn Decompressor>> {
    // The library panics if it cannot allocate its 64 KiB of state.
    check_memory(256 << 10)?;
    Ok(Box::new(Bzip2 { stream: bzip2::Decompress::new(false), has_ended: false }))
}

impl Decompressor for Bzip2 {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        if self.has_ended {
            return Ok((0, 0));
        }
        let taken_before = self.stream.total_in();
        let made_before = self.stream.total_out();
        match self.stream.decompress(input, output) {
            Ok(bzip2::Status::MemNeeded) => return Err(ErrorKind::OutOfMemory.into()),
            Ok(status) => self.has_ended = status == bzip2::Status::StreamEnd,
            Err(error) => return Err(io::Error::new(ErrorKind::InvalidData, error)),
        }
        Ok(((self.stream.total_in() - taken_before) as usize, (self.stream.total_out() - made_before) as usize))
    }
}

pub fn lzma(size: u64, packed: &mut dyn Read) -> io::Result<Box<dyn Decompressor>> {
    // The header is the encoder's version, the length of the properties, and the properties.
    let mut header = [0; 9];
    packed.read_exact(&mut header)?;
    let [_, _, 5, 0, properties, dictionary_size @ ..] = header else {
        return Err(io::Error::new(ErrorKind::InvalidData, "its LZMA header is damaged"));
    };
    Ok(Box::new(LzmaStream::new_with_props(size, properties, u32::from_le_bytes(dictionary_size), None)?))
}

pub fn xz() -> Box<dyn Decompressor> {
    Box::new(XzStream::new(true))
}

fn action_for(input: &[u8]) -> Action {
    if input.is_empty() { Action::Finish } else { Action::Run }
}

impl Decompressor for LzmaStream {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        let result = self.process(input, output, action_for(input))?;
        Ok((result.bytes_consumed, result.bytes_produced))
    }
}

impl Decompressor for XzStream {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<(usize, usize)> {
        let result = self.process(input, output, action_for(input))?;
        Ok((result.bytes_consumed, result.bytes_produced))
    }
}
