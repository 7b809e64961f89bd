//! Random access to compressed streams, which can only be decoded from front to back.
//!
//! A [`Stream`] is a large ZIP member, or a solid block of a 7z archive with many members in it. It is cut into chunks.
//! The streams of one archive share a [`Cache`] of decoded chunks, of checkpoints, and of decoders that no handle is
//! using. A handle takes a decoder out while it decodes, so no handle ever waits for another.
//!
//! A member is read to its end and checked before its first byte goes out. That happens once for all handles. The stream
//! keeps a checksum of each chunk from the first time that it was made, so what is decoded again later is known to be
//! what was checked, even if the file has been overwritten.

mod cache;
mod input;
mod member;
mod stream;

pub use cache::Cache;
pub use input::Input;
pub use stream::Stream;

use crate::source::Source;
use crate::{Error, Result};
use std::io::{self, Read};
use std::sync::Arc;

/// The unit of decoding, caching and checking.
pub const CHUNK: u64 = 32 << 10;

/// How a stream's bytes are made from those in the archive.
pub trait Coding: Send + Sync {
    /// A decoder at the start of the stream. It must give the stream's size exactly, and then end.
    fn start(&self) -> Result<Box<dyn Decoder>>;

    /// The whole stream, if decoding it in one go is faster and works. This is asked only of one that fits the cache.
    fn decode_all(&self) -> Option<Vec<u8>> {
        None
    }

    /// Where the stream lies in the archive, if it is stored as it is. It then needs no decoder and no cache.
    fn stored_at(&self) -> Option<u64> {
        None
    }
}

/// Decoded bytes, from front to back.
pub trait Decoder: Read + Send {
    /// A copy of its state, if one can be made cheaply.
    fn checkpoint(&self) -> Option<Arc<dyn Checkpoint>> {
        None
    }
}

/// A decoder's state at some place in a stream.
pub trait Checkpoint: Send + Sync {
    /// A decoder that goes on from that place.
    fn resume(&self) -> Result<Box<dyn Decoder>>;
}

/// Any reader as a decoder that has no checkpoints.
pub struct Sequential<R>(pub R);

impl<R: Read> Read for Sequential<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

impl<R: Read + Send> Decoder for Sequential<R> {}

/// Whether a stream is encrypted, and what it means when it does not decode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    /// It is not encrypted.
    Plain,
    /// It is encrypted, and the password is known to be right.
    Encrypted,
    /// It is encrypted, and only decoding tells whether the password is right. A failure is `EACCES`.
    UnprovenPassword,
}

impl Secrecy {
    /// The error for bytes of `source` that do not decode or fail their checksum.
    pub fn damaged(self, source: &dyn Source, cause: &str) -> Error {
        if let Err(overwritten) = source.confirm_unchanged() {
            overwritten
        } else if self == Self::UnprovenPassword {
            Error::new(libc::EACCES, source.name(), "the password is wrong, or it is damaged")
        } else {
            Error::damaged(source.name(), cause.to_owned())
        }
    }

    /// The error for a decoder's failure. One that came from reading the source stays as it is.
    pub fn decoder_failed(self, source: &dyn Source, error: io::Error) -> Error {
        match error.downcast::<Error>() {
            Ok(ours) => ours.or_of(source.name()),
            Err(error) => match error.kind() {
                io::ErrorKind::OutOfMemory => Error::os(libc::ENOMEM, source.name()),
                io::ErrorKind::UnexpectedEof => self.damaged(source, WRONG_SIZE),
                _ => self.damaged(source, &format!("it does not decode: {error}")),
            },
        }
    }
}

const WRONG_SIZE: &str = "it does not decode to its declared size";
pub const WRONG_CHECKSUM: &str = "it is damaged (wrong checksum)";

/// Fails unless `decoder` has ended. The last read also makes it check what follows the data, such as a MAC.
pub fn expect_end(decoder: &mut dyn Decoder) -> io::Result<()> {
    match decoder.read(&mut [0])? {
        0 => Ok(()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

#[cfg(test)]
mod tests;
