//! The identity of a tree of files, by which a patch recognises its base.

use xxhash_rust::xxh3::xxh3_128;

/// A hash of every file's path, size and CRC-32.
///
/// It depends on nothing else, not even on their order, so a directory, its ZIP and its `.tre` have the same one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity(u128);

impl Identity {
    /// Counts one file in. Directories do not count.
    pub fn add_file(&mut self, path: &[u8], size: u64, crc32: u32) {
        let description = [&size.to_le_bytes()[..], &crc32.to_le_bytes(), path].concat();
        self.0 = self.0.wrapping_add(xxh3_128(&description));
    }

    /// The value that [`Archive::identity`](crate::formats::Archive::identity) gives.
    pub fn finish(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}
