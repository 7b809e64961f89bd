//! The old name of `stream::cfile`.

#[allow(unused_imports)]
pub use crate::stream::cfile::*;
