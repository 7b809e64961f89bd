//! Formats that a program registers.

use super::Recognised;
use crate::source::Source;
use std::sync::Arc;

/// The formats that one tree has been given.
#[derive(Clone, Default)]
pub struct CustomFormats {}

impl CustomFormats {
    /// Opens `source` if one of the formats takes it. A file that no mount names must have that format's suffix.
    pub fn recognise(&self, _source: &Arc<dyn Source>, _is_mounted: bool) -> Recognised {
        Ok(None)
    }

    /// Whether one of the formats usually has this suffix.
    pub fn has_suffix(&self, _suffix: &[u8]) -> bool {
        false
    }
}
