//! ppfile's C interface, and the pointers that it hands out.

pub use ppfile::c_api::*;
use std::ffi::{c_char, c_int};

// This one is written in C, so Rust has no declaration of it.
unsafe extern "C" {
    #[cfg_attr(all(target_os = "linux", target_env = "gnu"), link_name = "ppf_libc_open64")]
    pub fn ppf_libc_open(path: *const c_char, flags: c_int, ...) -> c_int;
}

/// A pointer that the C interface lets any thread use.
pub struct Handle<T>(*mut T);

// SAFETY: the C interface promises it of streams, trees and sets.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub fn new(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub fn get(&self) -> *mut T {
        self.0
    }
}
