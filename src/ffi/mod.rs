//! The C interface: pointers, `errno` and panics, and no logic of its own. cbindgen makes `ppfile.h` from it.
#![allow(unsafe_code, non_camel_case_types)]
#![allow(
    clippy::missing_safety_doc,
    reason = "the rules for pointers are the same for every export: see the header's preamble"
)]

// The header declares things in this order, which blank lines keep rustfmt from sorting.
mod streams;

mod reading;
mod writing;

mod status;

mod directories;

mod posix;

mod boundary;
mod bridge;
mod mounts;
mod whole;

mod threads;

mod info;

pub mod cipher;

mod passwords;

#[cfg(feature = "pack")]
mod pack;
#[cfg(any(feature = "tads", feature = "tetragon", feature = "blorb"))]
mod resources;

#[cfg(feature = "private")]
mod trees;

/// cbindgen:ignore
mod drop_in;
mod handle;
/// cbindgen:ignore
mod native;
mod registry;

/// The C calls that `ppak` and the Python package make.
///
/// cbindgen:ignore
pub mod c_api {
    pub use super::boundary::{ppf_last_error, ppf_version};
    pub use super::cipher::*;
    pub use super::directories::*;
    pub use super::handle::ppFile;
    pub use super::reading::*;
    #[cfg(any(feature = "tads", feature = "tetragon", feature = "blorb"))]
    pub use super::resources::sets::*;
    pub use super::status::*;
    pub use super::streams::*;
    pub use super::threads::*;
    #[cfg(feature = "private")]
    pub use super::trees::{files::*, mounts::*, settings::*, *};
    pub use super::writing::*;
}
