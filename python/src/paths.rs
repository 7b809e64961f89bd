//! Converts between Python's paths and the C interface's, as `os.fsencode` and `os.fsdecode` do.

use crate::errors::Outcome;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use std::ffi::{CStr, CString, c_char};

/// Encodes a `str`, `bytes` or `os.PathLike`.
pub fn encode(path: &Bound<'_, PyAny>) -> PyResult<CString> {
    let py = path.py();
    // SAFETY: both calls return a new reference, or NULL with an exception set.
    let encoded = unsafe {
        let plain = Bound::from_owned_ptr_or_err(py, ffi::PyOS_FSPath(path.as_ptr()))?;
        if plain.is_instance_of::<PyString>() {
            Bound::from_owned_ptr_or_err(py, ffi::PyUnicode_EncodeFSDefault(plain.as_ptr()))?
        } else {
            plain
        }
    };
    CString::new(encoded.cast::<PyBytes>()?.as_bytes()).map_err(|_| PyValueError::new_err("embedded null byte"))
}

pub fn encode_optional(path: Option<&Bound<'_, PyAny>>) -> PyResult<Option<CString>> {
    path.map(encode).transpose()
}

pub fn pointer_or_null(text: &Option<CString>) -> *const c_char {
    text.as_deref().map_or(std::ptr::null(), CStr::as_ptr)
}

pub fn decode<'py>(py: Python<'py>, name: &CStr) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the call returns a new reference, or NULL with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyUnicode_DecodeFSDefault(name.as_ptr())) }
}

/// Runs `call` on the encoded `path` without the interpreter's lock. Its failure names the path.
pub fn with_path<T: Send>(path: &Bound<'_, PyAny>, call: impl FnOnce(&CStr) -> Outcome<T> + Send) -> PyResult<T> {
    let encoded = encode(path)?;
    path.py().detach(|| call(&encoded)).map_err(|failure| failure.about(path))
}
