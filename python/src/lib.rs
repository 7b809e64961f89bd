//! `ppfile._native`, the native half of the Python package. `_native.pyi` has its types.
//!
//! It calls ppfile's C interface, so that Python and C programs get the same answers. Every call that can wait for the
//! disk runs without the interpreter's lock.

mod c_api;
mod errors;
mod file;
mod paths;
mod resources;
mod stream;
mod tree;

use pyo3::prelude::*;

/// The library's version.
#[pyfunction]
fn version() -> String {
    // SAFETY: the version is a static string.
    unsafe { std::ffi::CStr::from_ptr(c_api::ppf_version()) }.to_string_lossy().into_owned()
}

/// Sets how many threads one large read may decode on. It is 1 at first.
#[pyfunction]
fn set_threads(count: i32) {
    c_api::ppf_set_threads(count);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{file::File, resources::ResourceSet, set_threads, tree::Tree, tree::open_descriptor, version};
}
