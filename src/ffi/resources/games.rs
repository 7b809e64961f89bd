//! What a TADS game and a Blorb say about themselves. On a Tetragon index these calls fail with ENOTSUP.

use super::sets::ResSet;
use crate::ffi::boundary::{borrow, bytes, string};
use libc::c_char;

/// A field of a TADS game's GameInfo.txt or of a Blorb's metadata in UTF-8, such as "Name" or "IFID", or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_game_info(set: *mut ResSet, key: *const c_char) -> *const c_char {
    string(|| unsafe { borrow(set)?.set.game_info(bytes(key)?) })
}

/// The name of a TADS game's cover art or of a Blorb's frontispiece, for `res_lookup` or `res_fopen`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_cover_art(set: *mut ResSet) -> *const c_char {
    string(|| unsafe { borrow(set) }?.set.cover_art())
}
