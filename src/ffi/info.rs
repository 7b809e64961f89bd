//! An archive's header.

use super::boundary::{borrow, bytes, call, guard, owned_string, string};
use crate::{Error, vfs};
use libc::c_char;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// The header of an archive, as keys and values.
pub struct ppInfo(Vec<[CString; 2]>);

/// Reads the header of an archive in any format. NULL on failure.
///
/// Every archive has the key "format". A .tre has "name", "version", "copyright", "created" (seconds since 1970),
/// "requires" and "recommends" (library versions), and then its free pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_info_open(archive: *const c_char) -> *mut ppInfo {
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let archive = vfs::archive(unsafe { bytes(archive) }?)?;
        let pairs = [("format".into(), archive.format().into())].into_iter().chain(archive.properties());
        Ok(Box::into_raw(Box::new(ppInfo(pairs.map(|(key, value)| [key, value].map(owned_string)).collect()))))
    })
}

/// The value for `key`, or NULL. It lasts until `ppf_info_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_info_get(info: *const ppInfo, key: *const c_char) -> *const c_char {
    string(|| {
        // SAFETY: the caller's header and string.
        let (info, key) = unsafe { (borrow(info)?, bytes(key)?) };
        let pair = info.0.iter().find(|pair| pair[0].to_bytes() == key);
        pair.map(|pair| &*pair[1]).ok_or_else(|| Error::new(libc::ENOENT, key, "the header has no such key"))
    })
}

/// The key with this index, or NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_info_key(info: *const ppInfo, index: usize) -> *const c_char {
    // SAFETY: the caller's header.
    guard(null(), || Ok(unsafe { borrow(info) }?.0.get(index).map_or(null(), |pair| pair[0].as_ptr())))
}

/// Frees a header. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_info_close(info: *mut ppInfo) {
    // SAFETY: it came from `ppf_info_open`, and the caller gives it up.
    (!info.is_null()).then(|| drop(unsafe { Box::from_raw(info) }));
}
