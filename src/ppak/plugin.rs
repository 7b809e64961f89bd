//! Loading a cipher from a shared library. This is the tool's own foreign interface.
#![allow(unsafe_code)]

use ppfile::error::Context;
use ppfile::{Error, Result, os, ppCipher, ppf_register_cipher};
use std::ptr::null;

/// `const ppCipher *ppak_cipher(const void *key, size_t length)`
type Entry = unsafe extern "C" fn(*const u8, usize) -> *const ppCipher;

/// Registers the library's cipher with `key`, and gives its id.
pub fn register(path: &[u8], key: Option<&[u8]>) -> Result<u32> {
    let failed = |error: libloading::Error| Error::invalid(path, format!("not a cipher plug-in: {error}"));
    // With an absolute path, the loader searches nowhere else.
    let absolute = os::real_path(path).about(path)?;
    // SAFETY: the user has asked for this library to be run. It stays loaded, since its functions are kept.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(&*os::path_of(&absolute)).map_err(failed)?));
        let entry = library.get::<Entry>(b"ppak_cipher\0").map_err(failed)?;
        let table = entry(key.map_or(null(), <[u8]>::as_ptr), key.map_or(0, <[u8]>::len));
        if table.is_null() {
            return Err(Error::new(
                libc::EACCES,
                path,
                if key.is_some() { "it turned the key down" } else { "it needs a key" },
            ));
        }
        if ppf_register_cipher(table) != 0 {
            return Err(Error::invalid(
                path,
                "its table needs version 1, an id of 256 or more, and a decrypt function",
            ));
        }
        Ok((*table).id)
    }
}
