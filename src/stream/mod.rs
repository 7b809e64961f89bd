//! A member as a stream: [`Reader`] for Rust's traits, and [`Stdio`] on top of it for what C's `FILE` adds.

mod mode;
mod reader;
mod stdio;

pub use mode::{Access, Mode};
pub use reader::{Origin, Reader};
pub use stdio::Stdio;
