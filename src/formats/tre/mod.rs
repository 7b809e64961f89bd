//! The `.tre` format, which `docs/format-tre.md` specifies.

#[cfg(feature = "pack")]
mod blocks;
#[cfg(feature = "cipher")]
mod builtin_cipher;
pub mod cipher;
mod header;
mod identity;
mod index;
mod layout;
mod member;
mod mount_record;
#[cfg(feature = "parity")]
mod parity;
#[cfg(feature = "pack")]
mod plan;
mod reader;
mod record;
#[cfg(feature = "pack")]
mod repair;
mod volume;
#[cfg(feature = "pack")]
mod writer;

pub use header::{Metadata, Version};
pub use identity::Identity;
#[cfg(feature = "pack")]
pub use plan::Plan;
pub use reader::Tre;
#[cfg(feature = "pack")]
pub use repair::Audit;
pub use volume::{Volume, healed_reads};
#[cfg(feature = "pack")]
pub use writer::{Compression, Content, Settings, write};

use super::Recognised;
use crate::formats::ReadOptions;
use crate::source::Source;
use std::sync::Arc;

pub(super) fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let Some(volume) = Volume::find(source)? else { return Ok(None) };
    Ok(Some(Arc::new(Tre::open(volume, &options.ciphers)?)))
}
