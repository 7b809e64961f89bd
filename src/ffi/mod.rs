//! The C interface: pointers, `errno` and panics, and no logic of its own. cbindgen makes `ppfile.h` from it.
#![allow(unsafe_code, non_camel_case_types)]
#![allow(
    clippy::missing_safety_doc,
    reason = "the rules for pointers are the same for every export: see the header's preamble"
)]

mod boundary;
mod bridge;
pub mod cipher;
mod directories;
/// cbindgen:ignore
mod drop_in;
#[cfg(feature = "tetragon")]
mod elements;
mod handle;
mod info;
#[cfg(feature = "tetragon")]
mod manager;
mod mounts;
/// cbindgen:ignore
mod native;
#[cfg(feature = "pack")]
mod pack;
mod reading;
#[cfg(any(feature = "tads", feature = "tetragon"))]
mod resources;
mod status;
mod streams;
#[cfg(feature = "tads")]
mod tads;
mod whole;
mod writing;
