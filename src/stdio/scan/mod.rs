//! Lets the C library's `vfscanf` read from a member.

#[cfg_attr(unix, path = "cookie.rs")]
#[cfg_attr(windows, path = "pipe.rs")]
mod platform;

pub use platform::Scanner;

/// Scans a `FILE`. It may be called more than once, and only the last call counts.
pub type Work<'a> = &'a mut dyn FnMut(*mut libc::FILE) -> libc::c_int;
