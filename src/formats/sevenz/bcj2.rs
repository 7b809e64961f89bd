//! Blocks that use BCJ2, the filter that 7-Zip applies to x86 programs at its highest levels.
//!
//! BCJ2 has four inputs, and only the library can see how they are wired. It cannot be paused, so each call decodes
//! from the block's start and keeps one window of the output. Nearly every such block fits in one window.

use super::block::{BlockCoding, MOST_MODEL_BYTES};
use super::{Contents, header, keys};
use crate::Result;
use crate::formats::large_stack::on_large_stack;
use crate::formats::source_reader::SourceReader;
use crate::source::{check_memory, try_with_capacity};
use sevenz_rust2::{BlockDecoder, Password};
use std::io::{self, Read};

const WINDOW: u64 = 64 << 20;
/// The library aborts if it cannot allocate its buffers: 1 MiB for the filter, and 64 KiB for each LZMA decoder.
const BUFFER_BYTES: usize = 2 << 20;

pub struct Bcj2Reader {
    coding: BlockCoding,
    window: io::Cursor<Vec<u8>>,
    /// Where in the decoded block the next window starts.
    next_start: u64,
}

impl Bcj2Reader {
    pub fn new(coding: BlockCoding) -> Self {
        Self { coding, window: io::Cursor::default(), next_start: 0 }
    }

    fn decode_window(&self) -> Result<Vec<u8>> {
        let BlockCoding { contents, block, password } = &self.coding;
        let Contents { source, header, keys } = &**contents;
        let len = header.blocks[*block].get_unpack_size().saturating_sub(self.next_start).min(WINDOW) as usize;
        let mut window = try_with_capacity(len)?;
        if len == 0 {
            return Ok(window);
        }

        check_memory(BUFFER_BYTES)?;
        let is_encrypted = contents.is_encrypted(*block);
        let password = if is_encrypted { keys::library_password(keys.password(*password)) } else { Password::empty() };
        let mut input = SourceReader::new(&**source);
        let limit_kib = (MOST_MODEL_BYTES >> 10) as usize;
        let decoder = BlockDecoder::new_with_memory_limit(1, limit_kib, *block, header, &password, &mut input);
        let mut to_skip = self.next_start;
        let decoded = decoder.for_each_entries(&mut |_, file| {
            to_skip -= io::copy(&mut file.take(to_skip), &mut io::sink())?;
            file.take((len - window.len()) as u64).read_to_end(&mut window)?;
            Ok(window.len() < len)
        });
        decoded.map_err(|error| header::failure(&**source, error))?;
        Ok(window)
    }
}

impl Read for Bcj2Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.window.position() == self.window.get_ref().len() as u64 {
            // The old window is freed before the new one is allocated.
            self.window = io::Cursor::default();
            self.window = io::Cursor::new(on_large_stack(|| self.decode_window())??);
            self.next_start += self.window.get_ref().len() as u64;
        }
        self.window.read(into)
    }
}
