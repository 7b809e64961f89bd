//! Loading a cipher from a shared library. This is the tool's own foreign interface.
#![allow(unsafe_code)]

use libloading::Library;
use ppfile::c_api::{ppCipher, ppf_register_cipher};
use ppfile::error::Context;
use ppfile::{Error, Result, os};
use std::ptr::null;

/// `const ppCipher *ppak_cipher(const void *key, size_t length)`
type Entry = unsafe extern "C" fn(*const u8, usize) -> *const ppCipher;

/// Registers the library's cipher with `key`, and gives its id.
pub fn register(path: &[u8], key: Option<&[u8]>) -> Result<u32> {
    let not_a_plugin = |error: libloading::Error| Error::invalid(path, format!("not a cipher plug-in: {error}"));
    // With an absolute path, the loader searches nowhere else.
    let absolute = os::real_path(path).about(path)?;
    // SAFETY: the user has asked for this library to be run.
    let library = unsafe { Library::new(&*os::path_of(&absolute)) }.map_err(not_a_plugin)?;
    // The cipher's functions are kept, so the library is never unloaded.
    let library = Box::leak(Box::new(library));

    let (key_bytes, key_len) = key.map_or((null(), 0), |key| (key.as_ptr(), key.len()));
    // SAFETY: a plug-in exports this function with this type.
    let table = unsafe { library.get::<Entry>(b"ppak_cipher\0").map_err(not_a_plugin)?(key_bytes, key_len) };
    if table.is_null() {
        let cause = if key.is_some() { "it turned the key down" } else { "it needs a key" };
        return Err(Error::new(libc::EACCES, path, cause));
    }
    // SAFETY: a table that is not null lives as long as the library.
    if unsafe { ppf_register_cipher(table) } != 0 {
        return Err(Error::invalid(path, "its table needs version 1, an id of 256 or more, and a decrypt function"));
    }
    // SAFETY: as above.
    Ok(unsafe { (*table).id })
}
