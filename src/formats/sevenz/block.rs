//! Decoding one block: the files that were compressed together, one after another.
//!
//! The library decodes a block only from its start to its end, in one call. A reader that can stop after one file and
//! go on later is therefore put together here, from the same decoders.

use super::Contents;
use super::bcj2::Bcj2Reader;
use crate::error::Context;
use crate::formats::decompressor::{self, Bzip2, Decompressor};
use crate::formats::large_stack::on_large_stack;
use crate::formats::seekable::{Coding, Decoder, Input, Sequential};
use crate::{Error, Result};
use lzma_rust2::Lzma2Reader;
use lzma_rust2::filter::bcj::BcjReader;
use lzma_rust2::filter::delta::DeltaReader;
use sevenz_rust2::{Block, Coder, EncoderMethod};
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

/// 7-Zip's longest chain is BCJ2 with three compressors, and encryption for each of its four outputs.
const MOST_CODERS: usize = 8;
/// PPMd allocates all of its model at the start. This is the largest that 7-Zip's dialog offers.
pub const MOST_MODEL_BYTES: u32 = 1 << 30;

pub type Reader = Box<dyn Read + Send>;

/// Whether a block passes through this method.
pub fn uses(block: &Block, method: &[u8]) -> bool {
    block.coders.iter().any(|coder| coder.encoder_method_id() == method)
}

/// A block, with the number of the password to decrypt it with.
#[derive(Clone)]
pub struct BlockCoding {
    pub contents: Arc<Contents>,
    pub block: usize,
    pub password: usize,
}

impl Coding for BlockCoding {
    fn start(&self) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(Sequential(self.reader()?)))
    }

    fn stored_at(&self) -> Option<u64> {
        let header = &self.contents.header;
        let block = &header.blocks[self.block];
        if !block.coders.iter().all(|coder| coder.encoder_method_id() == EncoderMethod::ID_COPY) {
            return None;
        }
        // Only a stream that is one whole file may be read in place.
        let first_file = header.files.get(header.stream_map.block_first_file_index[self.block])?;
        let packed = self.packed_range().ok()?;
        let size = block.get_unpack_size();
        (first_file.size == size && packed.end - packed.start == size).then_some(packed.start)
    }
}

impl BlockCoding {
    /// A reader of the block's decoded bytes, from their start.
    pub fn reader(&self) -> Result<Reader> {
        let block = &self.contents.header.blocks[self.block];
        if block.coders.len() > MOST_CODERS {
            return Err(self.unsupported("a chain of more than 8 methods"));
        }
        if uses(block, EncoderMethod::ID_BCJ2) {
            return Ok(Box::new(Bcj2Reader::new(self.clone())));
        }
        let mut reader: Reader = Box::new(Input::new(self.contents.source.clone(), self.packed_range()?));
        for (index, coder) in block.ordered_coder_iter() {
            let size = block.get_unpack_size_at_index(index);
            reader = Box::new(self.add_decoder(reader, coder, size)?.take(size));
        }
        Ok(reader)
    }

    fn packed_range(&self) -> Result<Range<u64>> {
        let Contents { source, header, .. } = &*self.contents;
        let stream = header.stream_map.block_first_pack_stream_index()[self.block];
        let offset = header.stream_map.pack_stream_offsets().get(stream).ok_or_else(|| self.damaged())?;
        let size = *header.pack_sizes().get(stream).ok_or_else(|| self.damaged())?;
        let start = sevenz_rust2::SIGNATURE_HEADER_SIZE.saturating_add(header.pack_pos()).saturating_add(*offset);
        source.check_range(start, size)?;
        Ok(start..start + size)
    }

    /// Undoes `coder`, whose output is `size` bytes long.
    fn add_decoder(&self, input: Reader, coder: &Coder, size: u64) -> Result<Reader> {
        let properties = coder.properties();
        // A filter for machine code may say at which address the code starts.
        let address = properties.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
        Ok(match coder.encoder_method_id() {
            EncoderMethod::ID_COPY => input,
            EncoderMethod::ID_LZMA => self.lzma(input, properties, size)?,
            EncoderMethod::ID_LZMA2 => self.lzma2(input, properties, size)?,
            EncoderMethod::ID_PPMD => on_large_stack(|| self.ppmd(input, properties)).about(self.name())??,
            EncoderMethod::ID_BZIP2 => Decompressed::reader(input, Bzip2::many_streams().about(self.name())?),
            EncoderMethod::ID_DEFLATE => boxed(|| flate2::read::DeflateDecoder::new(input)),
            EncoderMethod::ID_AES256_SHA256 => self.aes(input, properties)?,
            EncoderMethod::ID_DELTA => {
                let distance = properties.first().map_or(1, |&less_one| usize::from(less_one) + 1);
                boxed(|| DeltaReader::new(input, distance))
            }
            other => {
                let filter = match other {
                    EncoderMethod::ID_BCJ_X86 => BcjReader::new_x86,
                    EncoderMethod::ID_BCJ_ARM => BcjReader::new_arm,
                    EncoderMethod::ID_BCJ_ARM64 => BcjReader::new_arm64,
                    EncoderMethod::ID_BCJ_ARM_THUMB => BcjReader::new_arm_thumb,
                    EncoderMethod::ID_BCJ_PPC => BcjReader::new_ppc,
                    EncoderMethod::ID_BCJ_IA64 => BcjReader::new_ia64,
                    EncoderMethod::ID_BCJ_SPARC => BcjReader::new_sparc,
                    EncoderMethod::ID_BCJ_RISCV => BcjReader::new_riscv,
                    _ => return Err(self.unsupported(&format!("the method {}", method_name(other)))),
                };
                boxed(|| filter(input, address))
            }
        })
    }

    // The decoders are large values. Each is made in a function of its own, so that only one is on the stack at a time.

    #[inline(never)]
    fn lzma(&self, input: Reader, properties: &[u8], size: u64) -> Result<Reader> {
        let (model, dictionary) = self.byte_and_number(properties)?;
        match decompressor::lzma(size, model, fitting_dictionary(dictionary.into(), size)) {
            Ok(stream) => Ok(Decompressed::reader(input, stream)),
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(Error::os(libc::ENOMEM, self.name())),
            Err(_) => Err(self.damaged()),
        }
    }

    #[inline(never)]
    fn lzma2(&self, input: Reader, properties: &[u8], size: u64) -> Result<Reader> {
        let &[code @ ..=40, ..] = properties else { return Err(self.damaged()) };
        let dictionary = (2 + u64::from(code % 2)) << (code / 2 + 11);
        Ok(Box::new(Lzma2Reader::new(input, fitting_dictionary(dictionary, size), None)))
    }

    #[inline(never)]
    fn ppmd(&self, input: Reader, properties: &[u8]) -> Result<Reader> {
        let (order, model_bytes) = self.byte_and_number(properties)?;
        if model_bytes > MOST_MODEL_BYTES {
            return Err(self.unsupported("a PPMd model of more than 1 GiB"));
        }
        match ppmd_rust::Ppmd7Decoder::new(BufReader::new(input), order.into(), model_bytes) {
            Ok(decoder) => Ok(Box::new(decoder)),
            Err(ppmd_rust::Error::MemoryAllocation) => Err(Error::os(libc::ENOMEM, self.name())),
            Err(ppmd_rust::Error::IoError(error)) => Err(Error::io(self.name(), error)),
            Err(_) => Err(self.damaged()),
        }
    }

    #[inline(never)]
    fn aes(&self, input: Reader, properties: &[u8]) -> Result<Reader> {
        Ok(Box::new(self.contents.keys.decrypt(input, properties, self.password, self.name())?))
    }

    /// The properties of LZMA and of PPMd.
    fn byte_and_number(&self, properties: &[u8]) -> Result<(u8, u32)> {
        let [byte, number @ ..] = *properties.first_chunk::<5>().ok_or_else(|| self.damaged())?;
        Ok((byte, u32::from_le_bytes(number)))
    }

    fn name(&self) -> &[u8] {
        self.contents.source.name()
    }

    fn damaged(&self) -> Error {
        Error::damaged(self.name(), "a block's parameters or its first bytes are damaged")
    }

    fn unsupported(&self, what: &str) -> Error {
        Error::new(libc::ENOTSUP, self.name(), format!("not supported in a 7z: {what}"))
    }
}

/// What a decompressor makes of its input.
struct Decompressed<D> {
    input: BufReader<Reader>,
    decompressor: D,
}

impl<D: Decompressor + 'static> Decompressed<D> {
    fn reader(input: Reader, decompressor: D) -> Reader {
        Box::new(Self { input: BufReader::with_capacity(32 << 10, input), decompressor })
    }
}

impl<D: Decompressor> Read for Decompressed<D> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        decompressor::read(&mut self.decompressor, &mut self.input, into)
    }
}

#[inline(never)]
fn boxed<R: Read + Send + 'static>(make: impl FnOnce() -> R) -> Reader {
    Box::new(make())
}

/// A dictionary need not be larger than all that is decoded.
fn fitting_dictionary(declared: u64, size: u64) -> u32 {
    declared.min(size).clamp(lzma_rust2::DICT_SIZE_MIN.into(), lzma_rust2::DICT_SIZE_MAX.into()) as u32
}

pub fn method_name(id: &[u8]) -> String {
    match EncoderMethod::by_id(id) {
        Some(method) => method.name().into(),
        None => id.iter().map(|byte| format!("{byte:02X}")).collect(),
    }
}
