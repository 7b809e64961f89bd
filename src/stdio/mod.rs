//! C's stdio, on members and on real files.
//!
//! `member_stream` adds a `FILE`'s flags to a member's reader. `handle` is what a `ppFile *` points to: such a stream, or
//! a real `FILE`. `bridge` goes the other way, and makes a true `FILE` of a member.

pub mod bridge;
pub mod cfile;
#[cfg(unix)]
mod cookie;
pub mod guard;
pub mod handle;
mod lock;
mod member_stream;
mod mode;
pub mod open;
mod scan;
mod shortcut;
mod window;

pub use member_stream::Stdio;
pub use member_stream::seek_from;
pub use mode::Mode;
