//! Encrypted members: PKWARE's traditional cipher, and WinZip's AES.

use super::directory::extra_field;
use crate::formats::seekable::{Input, Secrecy};
use crate::source::Source;
use crate::{Error, Result};
use rawzip::ZipFileHeaderRecord;
use rawzip::zipcrypto::Decryptor;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use zeroize::Zeroizing;

/// The method that an AES member has in its headers. The real one is in the extra field.
const AES_METHOD: u16 = 99;
const AES_FIELD: u16 = 0x9901;

/// How an entry is encrypted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encryption {
    None,
    /// The stored bytes start with a header. With the right password, that ends in `check_byte`.
    Traditional {
        check_byte: u8,
    },
    Aes {
        key_len: u8,
    },
    /// PKWARE's "strong encryption", or something unknown.
    Unsupported,
}

impl Encryption {
    /// An entry's encryption, and its compression method.
    #[inline]
    pub fn of(record: &ZipFileHeaderRecord) -> (Self, u16) {
        let method = record.compression_method().as_u16();
        let flags = record.flags();
        if !flags.is_encrypted() {
            (Self::None, method)
        } else if flags.has_strong_encryption() {
            (Self::Unsupported, method)
        } else if method == AES_METHOD {
            Self::of_aes(record).unwrap_or((Self::Unsupported, method))
        } else if flags.has_data_descriptor() {
            // The writer did not know the checksum yet, so it used the time.
            (Self::Traditional { check_byte: (record.last_modified_dos().packed_time() >> 8) as u8 }, method)
        } else {
            (Self::Traditional { check_byte: (record.crc32() >> 24) as u8 }, method)
        }
    }

    fn of_aes(record: &ZipFileHeaderRecord) -> Option<(Self, u16)> {
        let mut fields = extra_field(record, AES_FIELD)?;
        let _version_and_vendor = fields.bytes(4)?;
        let key_len = match fields.u8()? {
            1 => 16,
            2 => 24,
            3 => 32,
            _ => return None,
        };
        Some((Self::Aes { key_len }, fields.u16()?))
    }

    /// The traditional check lets one wrong password in 256 through, and that of AES one in 65,536.
    pub fn secrecy(self) -> Secrecy {
        if self == Self::None { Secrecy::Plain } else { Secrecy::UnprovenPassword }
    }

    /// The key that `password` gives for the member at `stored`, if it passes the member's quick check.
    pub fn try_password(self, password: &[u8], source: &Arc<dyn Source>, stored: &Range<u64>) -> Result<Option<Key>> {
        match self {
            Self::Traditional { check_byte } => {
                let header: [u8; 12] = source.read_array(stored.start)?;
                let fits = Decryptor::new(&header[..], password).is_ok_and(|cipher| cipher.check_byte() == check_byte);
                Ok(fits.then(|| Key::Traditional(Zeroizing::new(password.into()))))
            }
            #[cfg(feature = "passwords")]
            Self::Aes { key_len } => Ok(super::aes::Keys::derive(password, key_len, &**source, stored)?.map(Key::Aes)),
            _ => Err(Error::not_built(source.name(), "passwords")),
        }
    }
}

/// What decrypts one member.
#[derive(Clone)]
pub enum Key {
    Traditional(Zeroizing<Vec<u8>>),
    #[cfg(feature = "passwords")]
    Aes(super::aes::Keys),
}

impl Key {
    /// The decrypted bytes of the member at `stored`.
    pub fn decrypt(&self, source: &Arc<dyn Source>, stored: Range<u64>) -> std::io::Result<Box<dyn Read + Send>> {
        match self {
            Self::Traditional(password) => Ok(Box::new(Decryptor::new(Input::new(source.clone(), stored), password)?)),
            #[cfg(feature = "passwords")]
            Self::Aes(keys) => Ok(Box::new(keys.decrypt(source, stored)?)),
        }
    }
}
