//! What can be mounted: a real directory, an archive that ppfile reads, or one that the program's archiver reads.

mod directory;
mod packed;
mod registered;

pub use directory::Directory;
pub use packed::Packed;
pub use registered::Registered;

use crate::abi::Stat;
use crate::error::{Code, Result};
use crate::stream::Stream;
use ppfile::formats::Archive;
use std::ffi::CString;

/// Paths are [checked](crate::name::checked), and the empty one is the layer's root.
///
/// Unless `permits_links` is set, a link anywhere in a path gives `LINK_FORBIDDEN`, and links are not listed.
pub trait Layer: Send + Sync {
    /// Describes `path` itself, even if it is a link.
    fn stat(&self, path: &[u8], permits_links: bool) -> Result<Stat>;

    fn list(&self, dir: &[u8], permits_links: bool) -> Result<Vec<CString>>;

    fn open(&self, path: &[u8], permits_links: bool) -> Result<Box<dyn Stream>>;

    /// The archive, if ppfile reads it.
    fn archive(&self) -> Option<&dyn Archive> {
        None
    }

    /// Opens a file for writing: at its end if `appends`, and otherwise emptied.
    fn create(&self, _path: &[u8], _appends: bool, _permits_links: bool) -> Result<Box<dyn Stream>> {
        Err(Code::READ_ONLY)
    }

    /// Makes one directory, whose parent exists.
    fn make_dir(&self, _path: &[u8], _permits_links: bool) -> Result<()> {
        Err(Code::READ_ONLY)
    }

    /// Removes a file or an empty directory.
    fn remove(&self, _path: &[u8], _permits_links: bool) -> Result<()> {
        Err(Code::READ_ONLY)
    }
}
