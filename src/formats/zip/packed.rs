//! A member's stored bytes, and the decoder that decrypts and decompresses them from front to back.

use super::directory::Item;
use super::encryption::Key;
use super::methods::{self, DEFLATE, STORED};
use crate::formats::decompressor::{self, Decompressor};
use crate::formats::prefault;
use crate::formats::seekable::{Checkpoint, Coding, Decoder, Input, expect_end};
use crate::os::Output;
use crate::os::inflate::{Inflater, inflate_all};
use crate::source::Source;
use crate::{Error, Result};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

/// The most stored bytes that are read into memory for the faster deflate decoder, which needs them all at once.
const MOST_AT_ONCE: u64 = 64 << 20;

/// All that is needed to decode one member.
pub struct Packed {
    pub source: Arc<dyn Source>,
    pub item: Item,
    /// Where its bytes are in the source.
    pub range: Range<u64>,
    pub key: Option<Key>,
}

impl Packed {
    /// Decodes all of the member into a buffer of its size. The checksum is left to the caller.
    pub fn decode_into<'a>(&self, into: &'a mut Output) -> Result<&'a mut [u8]> {
        if let Some(offset) = self.stored_at() {
            return self.source.read_confirmed(offset, into);
        }
        if let Some(deflated) = self.read_deflated() {
            return inflate_all(&deflated, into).map_err(|error| self.failed(error));
        }
        let mut decoder = self.start()?;
        let bytes = into.zeroed();
        decoder.read_exact(bytes).map_err(|error| self.failed(error))?;
        expect_end(&mut *decoder).map_err(|error| self.failed(error))?;
        Ok(bytes)
    }

    /// The stored bytes, if they are plain deflate and can be had in memory.
    fn read_deflated(&self) -> Option<Vec<u8>> {
        if self.item.method != DEFLATE || self.key.is_some() || self.item.stored_size > MOST_AT_ONCE {
            return None;
        }
        let read =
            prefault::filled(self.item.stored_size as usize, |room| self.source.read_confirmed(self.range.start, room));
        read.ok()
    }

    fn failed(&self, error: io::Error) -> Error {
        self.item.encryption.secrecy().decoder_failed(&*self.source, error)
    }

    fn start_decoder(&self) -> io::Result<MemberDecoder> {
        let mut input = match &self.key {
            None => Compressed::Plain(Input::new(self.source.clone(), self.range.clone())),
            Some(key) => Compressed::Decrypted(BufReader::new(key.decrypt(&self.source, self.range.clone())?)),
        };
        let decompressor = methods::start(self.item.method, self.item.size, &mut input.reader())?;
        Ok(MemberDecoder { input, decompressor })
    }
}

impl Coding for Packed {
    fn start(&self) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(self.start_decoder().map_err(|error| self.failed(error))?))
    }

    fn decode_all(&self) -> Option<Vec<u8>> {
        let deflated = self.read_deflated()?;
        let size = self.item.size.try_into().ok()?;
        prefault::filled(size, |room| inflate_all(&deflated, room).map_err(|error| self.failed(error))).ok()
    }

    fn stored_at(&self) -> Option<u64> {
        (self.item.method == STORED && self.key.is_none()).then_some(self.range.start)
    }
}

/// The bytes that go into a decompressor.
enum Compressed {
    Plain(Input),
    Decrypted(BufReader<Box<dyn Read + Send>>),
}

impl Compressed {
    fn reader(&mut self) -> &mut dyn BufRead {
        match self {
            Self::Plain(input) => input,
            Self::Decrypted(input) => input,
        }
    }
}

struct MemberDecoder {
    input: Compressed,
    decompressor: Box<dyn Decompressor>,
}

impl Read for MemberDecoder {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let made = decompressor::read(&mut *self.decompressor, self.input.reader(), into)?;
        if made > 0 || into.is_empty() {
            return Ok(made);
        }
        // A MAC is checked at the end of the ciphertext, which the decompressor may not have reached.
        if let Compressed::Decrypted(rest) = &mut self.input {
            io::copy(rest, &mut io::sink())?;
        }
        Ok(0)
    }
}

impl Decoder for MemberDecoder {
    fn checkpoint(&self) -> Option<Arc<dyn Checkpoint>> {
        let Compressed::Plain(input) = &self.input else { return None };
        let inflater = self.decompressor.as_inflater()?.try_clone()?;
        Some(Arc::new(DeflateCheckpoint { input: input.clone(), inflater }))
    }
}

struct DeflateCheckpoint {
    input: Input,
    inflater: Inflater,
}

impl Checkpoint for DeflateCheckpoint {
    fn resume(&self) -> Result<Box<dyn Decoder>> {
        let inflater = self.inflater.try_clone().ok_or_else(|| Error::os(libc::ENOMEM, ""))?;
        Ok(Box::new(MemberDecoder { input: Compressed::Plain(self.input.clone()), decompressor: Box::new(inflater) }))
    }
}
