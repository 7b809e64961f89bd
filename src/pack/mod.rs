//! Making `.tre` archives: from directories and other archives, as patches, or by editing one.
//!
//! Every job lists the items of its [`Input`]s, combines them in a tree if there are several, and hands them to a
//! `Packer`, which gives each its attributes and writes the archive.

mod diff;
mod edit;
mod input;
mod merge;
mod options;
mod packer;
mod patterns;
mod secrets;
mod tree;
mod walk;

pub use crate::formats::tre::Totals;
pub use diff::diff;
pub use edit::{Edit, edit};
pub use input::Input;
pub use merge::{pack, salvage};
pub use options::{Options, source_date_epoch};
pub use patterns::Patterns;
pub use secrets::Secrets;
pub use walk::walk;

use crate::Error;

/// Is told how packing goes, always on the thread that started it.
pub trait Observer: Sync {
    /// Something was left out, or will surprise a user.
    fn warn(&self, warning: &Error);

    /// So many bytes are about to be packed.
    fn start(&self, _bytes: u64) {}

    /// So many more are done.
    fn advance(&self, _bytes: u64) {}
}
