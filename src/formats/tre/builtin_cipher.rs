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

/// The test vectors of the construction's specification, <https://c2sp.org/XAES-256-GCM>.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::tre::cipher::Part;
    use sha3::Shake128;
    use sha3::digest::{ExtendableOutput, Update, XofReader};

    const NONCE: [u8; 24] = *b"ABCDEFGHIJKLMNOPQRSTUVWX";

    fn hex(bytes: &[u8]) -> String {
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn take(stream: &mut impl XofReader, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        stream.read(&mut bytes);
        bytes
    }

    /// Gives the ciphertext followed by the tag, having checked that it decrypts.
    fn encrypt(key: &[u8], nonce: [u8; 24], plain: &[u8], associated: &[u8]) -> Vec<u8> {
        let cipher = Xaes256Gcm::new_from_slice(key).unwrap();
        let mut data = plain.to_vec();
        let tag = cipher.encrypt_inout_detached(&nonce.into(), associated, data.as_mut_slice().into()).unwrap();
        let sealed = [&data[..], &tag[..]].concat();
        cipher.decrypt_inout_detached(&nonce.into(), associated, data.as_mut_slice().into(), &tag).unwrap();
        assert_eq!(data, plain);
        sealed
    }

    #[test]
    fn the_first_vector_holds_through_our_own_interface() {
        let cipher = builtin(&[1; 32]).unwrap();
        let place = Place { part: Part::Data, block: 0, nonce: NONCE };
        let mut data = *b"XAES-256-GCM";
        let mut tag = [0; 16];
        assert!(cipher.encrypt(&place, &mut data, &mut tag));
        assert_eq!(hex(&data), "ce546ef63c9cc60765923609");
        assert_eq!(hex(&tag), "b33a9a1974e96e52daf2fcf7075e2271");
        assert!(cipher.decrypt(&place, &mut data, &tag));
        assert_eq!(&data, b"XAES-256-GCM");
    }

    #[test]
    fn the_second_vector_holds() {
        let sealed = encrypt(&[3; 32], NONCE, b"XAES-256-GCM", b"c2sp.org/XAES-256-GCM");
        assert_eq!(hex(&sealed), "986ec1832593df5443a179437fd083bf3fdb41abd740a21f71eb769d");
    }

    #[test]
    fn the_accumulated_vector_of_ten_thousand_messages_holds() {
        let mut inputs = Shake128::default().finalize_xof();
        let mut outputs = Shake128::default();
        for _ in 0..10_000 {
            let key = take(&mut inputs, 32);
            let nonce = take(&mut inputs, 24).try_into().unwrap();
            let plain_len = take(&mut inputs, 1)[0];
            let plain = take(&mut inputs, plain_len.into());
            let associated_len = take(&mut inputs, 1)[0];
            let associated = take(&mut inputs, associated_len.into());
            outputs.update(&encrypt(&key, nonce, &plain, &associated));
        }
        let digest = take(&mut outputs.finalize_xof(), 32);
        assert_eq!(hex(&digest), "e6b9edf2df6cec60c8cbd864e2211b597fb69a529160cd040d56c0c210081939");
    }
}
