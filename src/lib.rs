//! `fopen` that also sees into archives, where a real file always wins.
//!
//! Rust programs start with [`File`] and [`vfs`]. C programs include `ppfile.h`, a thin layer over the same code.
//! `docs/architecture.md` shows how the modules depend on each other.

pub mod error;
mod ffi;
mod file;
pub mod formats;
pub mod name;
pub mod os;
#[cfg(feature = "pack")]
pub mod pack;
mod posix;
#[cfg(feature = "private")]
pub mod private_tree;
#[cfg(any(feature = "tads", feature = "tetragon", feature = "blorb"))]
pub mod resources;
pub mod source;
pub mod stream;
pub mod threads;
pub mod vfs;

pub use error::{Error, Result};
#[doc(hidden)]
pub use ffi::cipher::{ppCipher, ppf_register_cipher};
pub use file::File;
#[cfg(feature = "private")]
pub use private_tree::Tree;

/// Forgets the ciphers or keys with this id, with all that was opened by them, and says whether there were any.
///
/// Files that are open stay readable; a key is wiped when the last of them closes.
pub fn unregister_cipher(id: u32) -> bool {
    vfs::change_options(|options| Ok(options.ciphers.remove(id))).unwrap_or(false)
}
