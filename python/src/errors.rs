//! Turns the C interface's failures into Python's exceptions.

use crate::c_api::{Handle, ppf_last_error};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use std::ffi::{CStr, c_int};

pyo3::import_exception!(io, UnsupportedOperation);

/// A failure, in a form that can be made without the interpreter's lock.
pub enum Failure {
    Os { errno: c_int, message: String },
    Closed,
    Unsupported(&'static str),
    OutOfMemory,
}

pub type Outcome<T> = Result<T, Failure>;

#[cfg(unix)]
fn errno() -> c_int {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(libc::EIO)
}

#[cfg(windows)]
fn errno() -> c_int {
    unsafe extern "C" {
        fn _errno() -> *mut c_int;
    }
    // SAFETY: the C runtime gives this thread's variable.
    unsafe { *_errno() }
}

impl Failure {
    /// What the C call that has just failed on this thread reported.
    pub fn last() -> Self {
        let errno = errno();
        // SAFETY: the message is never NULL, and lasts until this thread asks again.
        let message = unsafe { CStr::from_ptr(ppf_last_error()) }.to_string_lossy().into_owned();
        Self::Os { errno, message }
    }

    /// The exception, with `path` as its `filename`. Python chooses the subclass of `OSError` by `errno`.
    pub fn about(self, path: &Bound<'_, PyAny>) -> PyErr {
        let Self::Os { errno, message } = self else { return self.into() };
        // Python prints the file name itself.
        let prefix = format!("{path}: ");
        let message = message.strip_prefix(&prefix).unwrap_or(&message).to_owned();
        PyOSError::new_err((errno, message, path.clone().unbind()))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Os { errno, message } => PyOSError::new_err((errno, message)),
            Failure::Closed => PyValueError::new_err("I/O operation on closed file"),
            Failure::Unsupported(what) => UnsupportedOperation::new_err(what),
            Failure::OutOfMemory => PyMemoryError::new_err(()),
        }
    }
}

/// Checks the result of a call that is negative on failure.
pub fn check_status(status: c_int) -> Outcome<c_int> {
    if status < 0 { Err(Failure::last()) } else { Ok(status) }
}

/// Checks the result of a call that is NULL on failure.
pub fn check_pointer<T>(pointer: *mut T) -> Outcome<Handle<T>> {
    if pointer.is_null() { Err(Failure::last()) } else { Ok(Handle::new(pointer)) }
}
