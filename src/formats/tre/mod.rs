//! The `.tre` format, which `docs/format-tre.md` specifies.
//!
//! A [`Volume`] is what can be read without a key: superblocks, checksums and parity. A [`Tre`] adds the header and the
//! index, and opens files. To write an archive, fill a `Plan` and pass it to `write`.

#[cfg(feature = "pack")]
mod audit;
#[cfg(feature = "pack")]
mod blocks;
#[cfg(feature = "cipher")]
mod builtin_cipher;
pub mod cipher;
#[cfg(feature = "pack")]
mod encoder;
#[cfg(feature = "parity")]
mod erasure;
#[cfg(feature = "pack")]
mod feeder;
mod header;
mod identity;
mod index;
mod layout;
mod member;
mod memory;
mod mount_record;
#[cfg(feature = "parity")]
mod parity;
#[cfg(feature = "pack")]
mod plan;
mod reader;
mod record;
#[cfg(feature = "pack")]
mod repair;
mod run;
mod signature;
mod volume;
#[cfg(feature = "pack")]
mod writer;

#[cfg(feature = "pack")]
pub use audit::Audit;
pub use header::{Compression, Metadata, Version};
pub use identity::Identity;
pub use layout::MAGIC;
#[cfg(feature = "pack")]
pub use plan::{NewEntry, Origin, Plan, Totals};
pub use reader::Tre;
pub use record::Effect;
pub use signature::certificate_table;
pub use volume::{Volume, healed_reads};
#[cfg(feature = "pack")]
pub use writer::{Content, FileContent, Settings, write};
