//! Encryption hooks: the ciphers that the program has registered, and what is sealed with them.

use super::layout::MAX_TAG;
use crate::formats::checksum_holds;
use crate::{Error, Result};
use std::sync::Arc;

#[cfg(feature = "cipher")]
pub use super::builtin_cipher::builtin;

/// The id under which keys of the built-in cipher are registered.
pub const BUILTIN: u32 = 1;
/// Lower ids are this library's.
pub const FIRST_USER_ID: u32 = 256;

/// The part of an archive that a cipher is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The header.
    Header = 0,
    /// A page of the index.
    Index = 1,
    /// A block of a file.
    Data = 2,
}

/// Which bytes a cipher is given.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The part.
    pub part: Part,
    /// A number that no other block of that part has.
    pub block: u64,
    /// The archive's 16 random bytes, the part and the block number: never used for other bytes.
    pub nonce: [u8; 24],
}

/// An algorithm with its key. Any thread may call it, several at once.
pub trait Cipher: Send + Sync {
    /// The length of the tag that it adds to each block: 0 to 256 bytes.
    fn tag_len(&self) -> usize;

    /// Encrypts `data` in place and fills `tag`. Says whether that worked.
    fn encrypt(&self, place: &Place, data: &mut [u8], tag: &mut [u8]) -> bool;

    /// Decrypts `data` in place. Says whether that worked and `tag` was right.
    fn decrypt(&self, place: &Place, data: &mut [u8], tag: &[u8]) -> bool;

    /// Tells keys apart, so that one registered twice is kept once.
    fn fingerprint(&self) -> Option<[u8; 16]> {
        None
    }
}

/// The ciphers that a tree has been given, oldest first. An id may stand several times, once for each key.
#[derive(Clone, Default)]
pub struct Ciphers(Vec<(u32, Arc<dyn Cipher>)>);

impl Ciphers {
    /// Makes `cipher` one of those that are tried on archives with this `id`.
    pub fn add(&mut self, id: u32, cipher: Arc<dyn Cipher>) -> Result<()> {
        if id == 0 || cipher.tag_len() > MAX_TAG {
            return Err(Error::invalid("", "a cipher needs an id other than 0, and a tag of at most 256 bytes"));
        }
        if let Some(fingerprint) = cipher.fingerprint() {
            self.0.retain(|(other_id, other)| *other_id != id || other.fingerprint() != Some(fingerprint));
        }
        self.0.push((id, cipher));
        Ok(())
    }

    /// Forgets every cipher with this `id`, and says whether there was one.
    pub fn remove(&mut self, id: u32) -> bool {
        let count = self.0.len();
        self.0.retain(|(other_id, _)| *other_id != id);
        self.0.len() < count
    }

    /// The ciphers with this `id`, newest first.
    pub fn with_id(&self, id: u32) -> Vec<Arc<dyn Cipher>> {
        let matching = self.0.iter().rev().filter(|(other_id, _)| *other_id == id);
        matching.map(|(_, cipher)| cipher.clone()).collect()
    }
}

/// The `EACCES` for a file that needs cipher `id`, when none is registered.
pub fn missing(file: &[u8], id: u32) -> Error {
    match id {
        BUILTIN => Error::new(libc::EACCES, file, "needs a key for the built-in cipher, and no key has been set"),
        _ => Error::new(libc::EACCES, file, format!("needs cipher {id}, and no such cipher is registered")),
    }
}

/// A cipher, bound to one archive.
#[derive(Clone)]
pub(super) struct Seal {
    pub cipher: Arc<dyn Cipher>,
    pub salt: [u8; 16],
}

impl Seal {
    fn place(&self, part: Part, block: u64) -> Place {
        let mut nonce = [0; 24];
        nonce[..16].copy_from_slice(&self.salt);
        nonce[16] = part as u8;
        nonce[17..].copy_from_slice(&block.to_le_bytes()[..7]);
        Place { part, block, nonce }
    }

    /// Encrypts `buffer` from `start` on. A checksum goes inside, to expose a wrong key where there is no tag.
    #[cfg(feature = "pack")]
    pub fn encrypt(&self, part: Part, block: u64, buffer: &mut Vec<u8>, start: usize) -> Result<()> {
        let checksum = crc32fast::hash(&buffer[start..]);
        crate::source::try_append(buffer, &checksum.to_le_bytes())?;
        let data_len = buffer.len() - start;
        super::memory::grow(buffer, self.cipher.tag_len())?;
        let (data, tag) = buffer[start..].split_at_mut(data_len);
        if self.cipher.encrypt(&self.place(part, block), data, tag) {
            return Ok(());
        }
        Err(Error::damaged("", "the cipher failed to encrypt a block"))
    }

    /// Decrypts in place, and gives the plain bytes. `None` if the tag or the checksum is wrong.
    pub fn decrypt<'a>(&self, part: Part, block: u64, sealed: &'a mut [u8]) -> Option<&'a [u8]> {
        let data_len = sealed.len().checked_sub(self.cipher.tag_len())?;
        let (data, tag) = sealed.split_at_mut(data_len);
        if !self.cipher.decrypt(&self.place(part, block), data, tag) {
            return None;
        }
        let (plain, checksum) = data.split_last_chunk()?;
        checksum_holds(crc32fast::hash(plain), u32::from_le_bytes(*checksum)).then_some(plain)
    }
}
