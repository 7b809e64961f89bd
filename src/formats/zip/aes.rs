//! WinZip's AES. A member's stored bytes are a salt, a password check, the ciphertext, and a MAC of the ciphertext.

use crate::formats::seekable::Input;
use crate::source::Source;
use crate::{Error, Result};
use aes::cipher::{KeyIvInit, StreamCipher};
use ctr::Ctr128LE;
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use zeroize::Zeroizing;

const PBKDF2_ROUNDS: u32 = 1000;
const CHECK_LEN: usize = 2;
const MAC_LEN: usize = 10;

/// One member's cipher key and MAC key, which have the same length.
#[derive(Clone)]
pub struct Keys(Zeroizing<Vec<u8>>);

impl Keys {
    /// The keys that `password` gives for the member at `stored`, if it passes the member's check.
    pub fn derive(password: &[u8], key_len: u8, source: &dyn Source, stored: &Range<u64>) -> Result<Option<Self>> {
        let key_len = usize::from(key_len);
        let header_len = header_len(key_len);
        if stored.end - stored.start < header_len + MAC_LEN as u64 {
            return Err(Error::damaged(source.name(), "it is too short for its encryption"));
        }
        let header = source.read_vec(stored.start, header_len)?;
        let (salt, check) = header.split_at(header.len() - CHECK_LEN);
        let mut derived = Zeroizing::new(vec![0; 2 * key_len + CHECK_LEN]);
        pbkdf2::pbkdf2_hmac::<Sha1>(password, salt, PBKDF2_ROUNDS, &mut derived);
        let fits = derived.ends_with(check);
        derived.truncate(2 * key_len);
        Ok(fits.then_some(Self(derived)))
    }

    /// The plain bytes of the member that the keys were derived for.
    pub fn decrypt(&self, source: &Arc<dyn Source>, stored: Range<u64>) -> Result<Decryptor> {
        let (cipher_key, mac_key) = self.0.split_at(self.0.len() / 2);
        let ciphertext = stored.start + header_len(cipher_key.len())..stored.end - MAC_LEN as u64;
        let apply_keystream = match cipher_key.len() {
            16 => keystream::<Ctr128LE<aes::Aes128>>(cipher_key),
            24 => keystream::<Ctr128LE<aes::Aes192>>(cipher_key),
            _ => keystream::<Ctr128LE<aes::Aes256>>(cipher_key),
        };
        Ok(Decryptor {
            recorded_mac: source.read_array(ciphertext.end)?,
            ciphertext: Input::new(source.clone(), ciphertext),
            mac: Hmac::new_from_slice(mac_key).expect("HMAC takes a key of any length"),
            apply_keystream,
        })
    }
}

/// The salt is half as long as a key.
fn header_len(key_len: usize) -> u64 {
    (key_len / 2 + CHECK_LEN) as u64
}

type Keystream = Box<dyn FnMut(&mut [u8]) + Send>;

fn keystream<C: KeyIvInit + StreamCipher + Send + 'static>(key: &[u8]) -> Keystream {
    let first_counter = 1_u128.to_le_bytes();
    let mut cipher = C::new_from_slices(key, &first_counter).expect("the key's length has chosen the cipher");
    Box::new(move |bytes| cipher.apply_keystream(bytes))
}

/// Gives the plain bytes. The read that finds their end fails if the MAC is wrong.
pub struct Decryptor {
    ciphertext: Input,
    apply_keystream: Keystream,
    mac: Hmac<Sha1>,
    recorded_mac: [u8; MAC_LEN],
}

impl Read for Decryptor {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.ciphertext.read(into)?;
        self.mac.update(&into[..count]);
        (self.apply_keystream)(&mut into[..count]);
        if count == 0 && !into.is_empty() && self.mac.clone().verify_truncated_left(&self.recorded_mac).is_err() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "wrong MAC"));
        }
        Ok(count)
    }
}
