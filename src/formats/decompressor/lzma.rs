//! LZMA and xz.

use super::Decompressor;
use crate::source::check_memory;
use lzma_rust2::{Action, LzmaStream, XzStream};
use std::io;

/// A decompressor of `size` bytes. `model` is the first byte of the stream's properties.
pub fn lzma(size: u64, model: u8, dictionary_size: u32) -> io::Result<LzmaStream> {
    // The library aborts if it cannot allocate its tables of literals, which a rare model makes as large as 6 MiB.
    let context_bits = model % 9;
    let position_bits = model / 9 % 5;
    check_memory(1536 << (context_bits + position_bits))?;
    LzmaStream::new_with_props(size, model, dictionary_size, None)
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
