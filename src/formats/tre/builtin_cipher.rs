//! The default cipher, XAES-256-GCM. The nonce holds the block's place, so a block moved elsewhere fails its tag.

use super::cipher::{Cipher, Place};
use crate::{Error, Result};
use std::sync::Arc;
use xaes_256_gcm::Xaes256Gcm;
use xaes_256_gcm::aead::{AeadInOut, KeyInit};

/// The key schedule is wiped when this is dropped.
struct Builtin(Xaes256Gcm);

/// The built-in cipher with a key of 32 bytes.
pub fn builtin(key: &[u8]) -> Result<Arc<dyn Cipher>> {
    let wrong_length = |_| Error::invalid("", format!("a key has 32 bytes, not {}", key.len()));
    Ok(Arc::new(Builtin(Xaes256Gcm::new_from_slice(key).map_err(wrong_length)?)))
}

impl Cipher for Builtin {
    fn tag_len(&self) -> usize {
        16
    }

    fn encrypt(&self, place: &Place, data: &mut [u8], tag: &mut [u8]) -> bool {
        let made = self.0.encrypt_inout_detached(&place.nonce.into(), &[], data.into());
        made.map(|made| tag.copy_from_slice(&made)).is_ok()
    }

    fn decrypt(&self, place: &Place, data: &mut [u8], tag: &[u8]) -> bool {
        tag.try_into()
            .is_ok_and(|tag| self.0.decrypt_inout_detached(&place.nonce.into(), &[], data.into(), tag).is_ok())
    }

    fn fingerprint(&self) -> Option<[u8; 16]> {
        // No archive has this nonce: 255 is not a part.
        self.0.encrypt_inout_detached(&[255; 24].into(), &[], [].as_mut_slice().into()).ok().map(Into::into)
    }
}
