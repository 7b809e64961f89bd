//! The encoding of names from before UTF-8.

use crate::{Error, Result, name};
use std::borrow::Cow;

/// How an archive's names are decoded where they are not UTF-8. The default is CP437.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct NameEncoding {}

impl NameEncoding {
    /// The encoding with this label, such as `cp437` or `shift_jis`.
    pub fn for_label(label: &[u8]) -> Result<Self> {
        if label.eq_ignore_ascii_case(b"cp437") {
            Ok(Self {})
        } else {
            Err(Error::invalid(label, "not a known encoding"))
        }
    }

    /// `path` with each `\` that is a character of its own turned into `/`.
    pub fn forward_slashes<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        name::forward_slashes(path)
    }
}
