//! Streams. [`Reader`] reads a member through Rust's traits; the rest is C's stdio on top of it.
//!
//! `stdio` adds a `FILE`'s flags to a reader, and `handle` is what a `ppFile *` points to: that, or a real `FILE`.
//! `bridge` goes the other way, and makes a true `FILE` of a member.

mod mode;
mod reader;

pub(crate) mod bridge;
pub(crate) mod cfile;
#[cfg(unix)]
mod cookie;
pub(crate) mod guard;
pub(crate) mod handle;
mod lock;
pub(crate) mod open;
mod scan;
mod shortcut;
mod stdio;
mod window;

pub use mode::{Access, Mode};
pub use reader::{Origin, Reader};
pub use stdio::Stdio;
pub(crate) use stdio::seek_from;
