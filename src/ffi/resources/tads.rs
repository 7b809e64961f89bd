//! What only a TADS game has.

use super::sets::ResSet;
use crate::Result;
use crate::ffi::boundary::{borrow, bytes, string};
use crate::resources::{ResourceSet, TadsSet};
use libc::c_char;

unsafe fn game<'a>(set: *mut ResSet) -> Result<&'a TadsSet> {
    // SAFETY: the caller's set.
    match &unsafe { borrow(set) }?.set {
        ResourceSet::Tads(game) => Ok(game),
        #[cfg(feature = "tetragon")]
        ResourceSet::Tetragon(_) => Err(crate::Error::new(libc::ENOTSUP, "", "this call is for a TADS game")),
    }
}

/// TADS: a field of GameInfo.txt in UTF-8, such as "Name" or "IFID", or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_game_info(set: *mut ResSet, key: *const c_char) -> *const c_char {
    // SAFETY: the caller's set and string.
    string(|| unsafe { game(set)?.game_info(bytes(key)?) })
}

/// TADS: the name of the cover art, for `res_lookup` or `res_fopen`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_cover_art(set: *mut ResSet) -> *const c_char {
    // SAFETY: the caller's set.
    string(|| unsafe { game(set) }?.cover_art())
}
