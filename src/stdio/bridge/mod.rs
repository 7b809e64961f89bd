//! A member as a true `FILE *`, and the calls on a `FILE *` that must know about that.

#[cfg_attr(unix, path = "cookie.rs")]
#[cfg_attr(windows, path = "copy.rs")]
mod platform;

pub use platform::{descriptor, open, reopen};
