//! The entries of a directory, read in advance.

use crate::os::Kind;
use crate::source::{try_append, try_push};
use crate::vfs::{self, DirEntry};
use crate::{Result, formats};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One entry of a [`Listing`].
pub struct Entry<'a> {
    pub name: &'a [u8],
    pub kind: Kind,
    pub inode: u64,
}

/// An entry, whose name ends at `name_end` in the listing's text and starts where the one before it ends.
struct Record {
    name_end: usize,
    kind: Kind,
    inode: u64,
}

/// Entries, and a position among them.
#[derive(Default)]
pub struct Listing {
    names: Vec<u8>,
    records: Vec<Record>,
    /// The index of the next entry.
    pub position: usize,
}

impl Listing {
    /// All that `path` holds in the merged tree, with "." and "..".
    pub fn read(path: &[u8]) -> Result<Self> {
        Self::with_dots(&vfs::read_dir(path)?)
    }

    /// A listing of "." and "..", then `entries`.
    pub fn with_dots(entries: &[DirEntry]) -> Result<Self> {
        let mut listing = Self::default();
        listing.push(b".", Kind::Directory, 1)?;
        listing.push(b"..", Kind::Directory, 1)?;
        for entry in entries {
            listing.push(&entry.name, entry.kind, entry.inode)?;
        }
        Ok(listing)
    }

    #[inline]
    pub fn push(&mut self, name: &[u8], kind: Kind, inode: u64) -> Result<()> {
        try_append(&mut self.names, name)?;
        try_push(&mut self.records, Record { name_end: self.names.len(), kind, inode })
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The entry at the position, which then moves on.
    #[inline]
    pub fn advance(&mut self) -> Option<Entry<'_>> {
        let record = self.records.get(self.position)?;
        let name_start = self.position.checked_sub(1).map_or(0, |before| self.records[before].name_end);
        self.position += 1;
        Some(Entry { name: &self.names[name_start..record.name_end], kind: record.kind, inode: record.inode })
    }
}

/// Whether the program has registered formats of its own, whose suffixes [`is_archive_name`] does not know.
pub fn has_custom_formats() -> bool {
    !vfs::options().custom_formats.is_empty()
}

/// Whether `name` has an archive's suffix, so that a listing may show a directory for it.
///
/// This runs for every real entry that is listed, so it takes the name's last eight bytes as one number.
#[inline]
pub fn is_archive_name(name: &[u8]) -> bool {
    /// Suffixes that have turned out to be no archive's, by their hash.
    static OTHER_SUFFIXES: [AtomicU64; 64] = [const { AtomicU64::new(0) }; 64];
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

    let tail = match name.last_chunk() {
        Some(tail) => u64::from_be_bytes(*tail),
        None => name.iter().fold(0, |tail, &byte| tail << 8 | u64::from(byte)),
    };
    // The lowest bit that is set in `dots` is the top bit of the last dot.
    let zero_at_dots = tail ^ (EACH_BYTE * u64::from(b'.'));
    let dots = zero_at_dots.wrapping_sub(EACH_BYTE) & !zero_at_dots & (EACH_BYTE * 0x80);
    if dots == 0 {
        return false; // No format has a suffix of eight letters or more.
    }
    let suffix_length = dots.trailing_zeros() as usize / 8;
    let suffix = tail & ((1 << (8 * suffix_length)) - 1);
    let slot = &OTHER_SUFFIXES[(suffix.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize];
    if slot.load(Relaxed) == suffix {
        return false;
    }
    let is_archive = formats::is_usual_suffix(&name[name.len() - suffix_length..]);
    if !is_archive {
        slot.store(suffix, Relaxed);
    }
    is_archive
}

#[cfg(test)]
mod tests {
    use super::is_archive_name;

    #[test]
    fn only_the_last_suffix_makes_an_archive_name() {
        for _ in ["unknown", "remembered"] {
            for name in ["a.tre", "A.TRE", "a long name.txt.tre", "a..tre"] {
                assert!(is_archive_name(name.as_bytes()), "{name}");
            }
            for name in ["", ".", "..", "tre", "a.", "a.tre.txt", "a.tree", "a.tre-and-more", "long name.re"] {
                assert!(!is_archive_name(name.as_bytes()), "{name}");
            }
        }
    }
}
