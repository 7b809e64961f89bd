//! A guess at the archive that a search will ask, made so that memory can answer while the system is asked.

use super::directory::Directory;
use super::layer::{Below, PathBuffer};
use super::open_archive::OpenArchive;
use crate::formats::Prefetch;
use crate::name;

/// The first archive of a directory that has been found, and the path that it will be asked for.
pub struct Hint<'a> {
    archive: &'a OpenArchive,
    /// It tells which layer the hint is for.
    below: &'a Below,
    pub path: &'a [u8],
    /// The folded hash of `path`.
    pub hash: u64,
}

impl<'a> Hint<'a> {
    /// The hint for `leaf` in `directory`. Its path is put together in `buffer`.
    #[inline]
    pub fn new(directory: &'a Directory, leaf: &[u8], buffer: &'a mut PathBuffer) -> Option<Self> {
        let (provider, below) = directory.first_archive()?;
        below.write_path(buffer, &provider.root, &directory.path, leaf);
        Some(Self { archive: &provider.archive, below, path: buffer, hash: name::folded_hash(buffer) })
    }

    /// Whether it is for the layer that has `below`.
    #[inline]
    pub fn is_for(&self, below: &Below) -> bool {
        std::ptr::eq(self.below, below)
    }

    /// Overlaps the archive's cache misses with the system calls that check freshness.
    #[inline]
    pub fn prefetch(&self, step: Prefetch) {
        self.archive.archive.prefetch(self.hash, step);
    }
}
