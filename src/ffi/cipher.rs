//! Keys, and ciphers written in C.

use super::boundary::{borrow, status};
use crate::formats::tre::cipher::{self, Cipher, Part, Place};
use crate::{Error, Result};
use libc::{c_int, c_void};
use std::sync::Arc;

/// `ppCipher.version`.
pub const PPF_CIPHER_VERSION: u32 = 1;
/// The id of the built-in cipher.
pub const PPF_CIPHER_BUILTIN: u32 = 1;
const _: () = assert!(PPF_CIPHER_BUILTIN == cipher::BUILTIN);

/// `ppCipherBlock.part`: the header.
pub const PPF_PART_HEADER: u32 = 0;
/// `ppCipherBlock.part`: a page of the index.
pub const PPF_PART_INDEX: u32 = 1;
/// `ppCipherBlock.part`: a block of a file.
pub const PPF_PART_DATA: u32 = 2;

/// Which bytes a cipher is given.
#[repr(C)]
pub struct ppCipherBlock {
    /// A number that no other block of this part has.
    pub block: u64,
    /// Never used for other bytes: 16 random bytes per archive, then `part` and 7 bytes of `block`, lowest first.
    pub nonce: [u8; 24],
    /// `PPF_PART_HEADER`, `PPF_PART_INDEX` or `PPF_PART_DATA`.
    pub part: u32,
}

/// A cipher with its key. Any thread may call its functions, several at once. Each returns 0 for success.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ppCipher {
    /// `PPF_CIPHER_VERSION`.
    pub version: u32,
    /// What archives record: 256 or more, of your choice.
    pub id: u32,
    /// The length of the tag that it adds to each block: 0 to 256.
    pub tag_size: usize,
    /// Passed to each function.
    pub user: *mut c_void,
    /// Encrypts `data` in place and fills `tag`. A game that only reads leaves it NULL.
    pub encrypt: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            block: *const ppCipherBlock,
            data: *mut u8,
            size: usize,
            tag: *mut u8,
        ) -> c_int,
    >,
    /// Checks `tag` and decrypts `data` in place.
    pub decrypt: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            block: *const ppCipherBlock,
            data: *mut u8,
            size: usize,
            tag: *const u8,
        ) -> c_int,
    >,
    /// Is called once it is unregistered and no stream needs it. May be NULL.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

struct Hooks(ppCipher);

// SAFETY: whoever registers a cipher promises that any thread may call it.
unsafe impl Send for Hooks {}
// SAFETY: as above.
unsafe impl Sync for Hooks {}

impl From<&Place> for ppCipherBlock {
    fn from(place: &Place) -> Self {
        let part = match place.part {
            Part::Header => PPF_PART_HEADER,
            Part::Index => PPF_PART_INDEX,
            Part::Data => PPF_PART_DATA,
        };
        Self { block: place.block, nonce: place.nonce, part }
    }
}

impl Cipher for Hooks {
    fn tag_len(&self) -> usize {
        self.0.tag_size
    }

    fn encrypt(&self, place: &Place, data: &mut [u8], tag: &mut [u8]) -> bool {
        let Some(encrypt) = self.0.encrypt else { return false };
        // SAFETY: the program's function gets `data` with its length, and a tag of the length that it registered.
        unsafe { encrypt(self.0.user, &place.into(), data.as_mut_ptr(), data.len(), tag.as_mut_ptr()) == 0 }
    }

    fn decrypt(&self, place: &Place, data: &mut [u8], tag: &[u8]) -> bool {
        let Some(decrypt) = self.0.decrypt else { return false };
        // SAFETY: as in `encrypt`.
        unsafe { decrypt(self.0.user, &place.into(), data.as_mut_ptr(), data.len(), tag.as_ptr()) == 0 }
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: this is the one call of the program's function, and no hook runs after it.
            unsafe { release(self.0.user) };
        }
    }
}

/// Checks and copies the caller's table. Gives the cipher with its id.
pub(super) unsafe fn from_table(table: *const ppCipher) -> Result<(u32, Arc<dyn Cipher>)> {
    let unusable = || {
        let cause =
            "a cipher needs version 1, an id of 256 or more, a tag of at most 256 bytes, and a decrypt function";
        Error::invalid("", cause)
    };
    // SAFETY: every version of the table starts with its version.
    if unsafe { *borrow(table.cast::<u32>())? } != PPF_CIPHER_VERSION {
        return Err(unusable());
    }
    // SAFETY: the version says that the table has this layout.
    let table = unsafe { *table };
    if table.id < cipher::FIRST_USER_ID || table.tag_size > 256 || table.decrypt.is_none() {
        return Err(unusable());
    }
    Ok((table.id, Arc::new(Hooks(table))))
}

/// Registers a cipher; the table is copied. 0 or -1. An id may be registered once for each key.
///
/// Reading tries each that has the archive's id, newest first. Packing uses the newest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_register_cipher(table: *const ppCipher) -> c_int {
    status(|| {
        // SAFETY: the caller's table is null or valid.
        let (id, cipher) = unsafe { from_table(table) }?;
        crate::vfs::change_options(|options| options.ciphers.add(id, cipher.clone()))
    })
}

/// Forgets the ciphers with this id; `PPF_CIPHER_BUILTIN` forgets all keys. 0, or -1 and ENOENT.
///
/// Streams that are open stay readable. A key is wiped when the last of them closes.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_unregister_cipher(id: u32) -> c_int {
    status(|| {
        if crate::unregister_cipher(id) {
            return Ok(());
        }
        Err(Error::new(libc::ENOENT, "", format!("cipher {id} is not registered")))
    })
}

/// Adds a key of 32 bytes for the built-in cipher; it is copied. 0 or -1. Keys that were set earlier still count.
#[cfg(feature = "cipher")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_set_key(key: *const c_void, length: usize) -> c_int {
    status(|| {
        // SAFETY: the caller's key is null or has the length that it gives.
        let key = unsafe {
            borrow(key.cast::<u8>())?;
            std::slice::from_raw_parts(key.cast(), length)
        };
        let builtin = cipher::builtin(key)?;
        crate::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone()))
    })
}
