//! `fopen` that also sees into archives, where a real file always wins.
//!
//! ```no_run
//! use ppfile::{Mount, Tree};
//!
//! // This comes from the disk, or else from `data.tre` or `data.zip`.
//! let story = std::io::read_to_string(ppfile::File::open("data/story.txt")?)?;
//!
//! Tree::global().mount(Mount::path("mods/winter.zip").at("data"))?;
//! let levels = Tree::global().read_dir("data/levels")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`File`] opens one file. A `Tree` has mounts, listings and keys, on `Path`s; [`vfs`] is the same on bytes.
//! C programs include `ppfile.h`, a thin layer over the same code.
//!
//! The hidden modules serve `ppak` and the other libraries of this project, and change freely.

#[doc(hidden)]
pub mod error;
mod ffi;
mod file;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod name;
#[doc(hidden)]
pub mod os;
#[cfg(feature = "pack")]
#[doc(hidden)]
pub mod pack;
mod posix;
#[cfg(feature = "private")]
pub mod private_tree;
#[cfg(any(feature = "tads", feature = "tetragon", feature = "blorb"))]
#[doc(hidden)]
pub mod resources;
#[doc(hidden)]
pub mod source;
mod stdio;
#[doc(hidden)]
pub mod threads;
pub mod vfs;

pub use error::{Error, Result};
#[doc(hidden)]
pub use ffi::c_api;
pub use file::File;
pub use os::{Kind, Status, Times};
#[cfg(feature = "private")]
pub use private_tree::{Mount, Tree};

/// Forgets the ciphers or keys with this id, with all that was opened by them, and says whether there were any.
///
/// Files that are open stay readable; a key is wiped when the last of them closes.
pub fn unregister_cipher(id: u32) -> bool {
    vfs::change_options(|options| Ok(options.ciphers.remove(id))).unwrap_or(false)
}
