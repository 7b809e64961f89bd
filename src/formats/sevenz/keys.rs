//! 7z's encryption: AES-256 in CBC mode, with a key that is hashed from the password.

use crate::formats::passwords::Passwords;
use crate::os::Shared;
use crate::source::Source;
use crate::{Error, Result};
use aes::cipher::{Array, BlockModeDecrypt, KeyIvInit};
use sha2::{Digest, Sha256};
use std::io::{self, Read};
use zeroize::Zeroizing;

/// 7-Zip hashes 2^19 times, and itself refuses more than 2^24.
const MOST_ROUNDS_LOG2: u8 = 24;
const MOST_CACHED_KEYS: usize = 64;
const AES_BLOCK: usize = 16;
const BUFFER: u64 = 16 << 10;

type Key = Zeroizing<[u8; 32]>;

/// The error for an archive or a file that none of the passwords opens.
pub fn locked(source: &dyn Source, passwords: &Passwords) -> Error {
    let cause = match passwords.iter().next() {
        None => "it is encrypted, and no password has been set",
        Some(_) => "the password is wrong, or the encrypted data is damaged",
    };
    Error::new(libc::EACCES, source.name(), cause)
}

/// 7z hashes a password as little-endian UTF-16.
fn utf16(password: &[u8]) -> Zeroizing<Vec<u8>> {
    // With room for all of it from the start, no unwiped copy is left behind by growing.
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * password.len()));
    bytes.extend(String::from_utf8_lossy(password).encode_utf16().flat_map(u16::to_le_bytes));
    bytes
}

pub fn library_password(password: &[u8]) -> sevenz_rust2::Password {
    sevenz_rust2::Password::from_raw(&utf16(password))
}

/// All that a key depends on.
#[derive(Clone, PartialEq, Eq)]
struct Recipe {
    /// Which of the passwords.
    password: usize,
    rounds_log2: u8,
    salt: Vec<u8>,
}

/// One archive's passwords, and the keys made from them. A key is slow to make, and most blocks share one.
pub struct Keys {
    pub passwords: Passwords,
    cache: Shared<Vec<(Recipe, Key)>>,
}

impl Keys {
    pub fn new(passwords: Passwords) -> Self {
        Self { passwords, cache: Shared::new(Vec::new()) }
    }

    /// The password with this number.
    pub fn password(&self, number: usize) -> &[u8] {
        self.passwords.iter().nth(number).unwrap_or_default()
    }

    /// Decrypts `input`, which the coder with these `properties` wrote.
    pub fn decrypt<R: Read>(&self, input: R, properties: &[u8], password: usize, name: &[u8]) -> Result<Decryptor<R>> {
        let damaged = || Error::damaged(name, "the parameters of its encryption are damaged");
        let first = *properties.first().ok_or_else(damaged)?;
        let second = properties.get(1).copied().unwrap_or(0);
        let rounds_log2 = first & 0x3f;
        let salt_len = usize::from((first >> 7) + (second >> 4));
        let iv_len = usize::from((first >> 6 & 1) + (second & 0x0f));
        let rest = properties.get(2..).unwrap_or_default();
        let (salt, stored_iv) = rest.get(..salt_len + iv_len).ok_or_else(damaged)?.split_at(salt_len);
        if rounds_log2 > MOST_ROUNDS_LOG2 {
            return Err(Error::new(libc::ENOTSUP, name, "its key takes more than 2^24 rounds of hashing"));
        }
        let mut iv = [0; AES_BLOCK];
        iv[..iv_len].copy_from_slice(stored_iv);
        let key = self.key(Recipe { password, rounds_log2, salt: salt.into() });
        let cipher = cbc::Decryptor::new((&*key).into(), &iv.into());
        Ok(Decryptor { input, cipher, plain: io::Cursor::default() })
    }

    fn key(&self, recipe: Recipe) -> Key {
        let cached = self.cache.read(|cache| cache.iter().find(|(known, _)| *known == recipe).cloned());
        if let Some((_, key)) = cached {
            return key;
        }
        let password = utf16(self.password(recipe.password));
        let mut hasher = Sha256::new();
        for round in 0..1u64 << recipe.rounds_log2 {
            hasher.update(&recipe.salt);
            hasher.update(&*password);
            hasher.update(round.to_le_bytes());
        }
        let key = Key::new(hasher.finalize().into());
        self.cache.write(|cache| {
            if cache.len() == MOST_CACHED_KEYS {
                cache.clear();
            }
            cache.push((recipe, key.clone()));
        });
        key
    }
}

/// Gives the plain bytes of an encrypted stream, padding included.
pub struct Decryptor<R> {
    input: R,
    cipher: cbc::Decryptor<aes::Aes256>,
    plain: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Decryptor<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.plain.position() == self.plain.get_ref().len() as u64 {
            self.plain.set_position(0);
            let buffer = self.plain.get_mut();
            buffer.clear();
            self.input.by_ref().take(BUFFER).read_to_end(buffer)?;
            buffer.truncate(buffer.len() - buffer.len() % AES_BLOCK);
            self.cipher.decrypt_blocks(Array::slice_as_chunks_mut(buffer).0);
        }
        self.plain.read(into)
    }
}
