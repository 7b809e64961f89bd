//! The entries of a directory, read in advance.

use crate::os::Kind;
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
        #[cfg(target_os = "linux")]
        if let Some(listing) = Self::read_plain(path) {
            return Ok(listing);
        }
        Ok(Self::with_dots(&vfs::read_dir(path)?))
    }

    /// Reads a real directory to which no archive or mount adds anything. Any other gives `None`.
    #[cfg(target_os = "linux")]
    fn read_plain(path: &[u8]) -> Option<Self> {
        use rustix::fs::{FileType, Mode, OFlags, RawDir};
        if !crate::os::is_absolute(path) && crate::os::placeholder::packed_working_directory().is_some() {
            return None;
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = rustix::fs::open(path, flags, Mode::empty()).ok()?;
        if vfs::has_packed_layer(path).unwrap_or(true) {
            return None;
        }
        let mut buffer = Vec::with_capacity(32 << 10);
        let mut entries = RawDir::new(directory, buffer.spare_capacity_mut());
        let mut listing = Self::default();
        while let Some(entry) = entries.next() {
            let entry = entry.ok()?;
            let name = entry.file_name().to_bytes();
            let kind = match entry.file_type() {
                FileType::RegularFile => Kind::File,
                FileType::Directory => Kind::Directory,
                FileType::Symlink => Kind::Link,
                FileType::Unknown => return None,
                _ => Kind::Special,
            };
            if is_archive_name(name) {
                return None;
            }
            listing.push(name, kind, entry.ino());
        }
        Some(listing)
    }

    /// A listing of "." and "..", then `entries`.
    pub fn with_dots(entries: &[DirEntry]) -> Self {
        let mut listing = Self::default();
        listing.push(b".", Kind::Directory, 1);
        listing.push(b"..", Kind::Directory, 1);
        for entry in entries {
            listing.push(&entry.name, entry.kind, entry.inode);
        }
        listing
    }

    #[inline]
    pub fn push(&mut self, name: &[u8], kind: Kind, inode: u64) {
        self.names.extend_from_slice(name);
        self.records.push(Record { name_end: self.names.len(), kind, inode });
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

/// Whether `name` has an archive's suffix, so that a listing may show a directory for it.
#[inline]
pub fn is_archive_name(name: &[u8]) -> bool {
    /// Suffixes that have turned out to be no archive's, each as the bytes of a number.
    static OTHER_SUFFIXES: [AtomicU64; 61] = [const { AtomicU64::new(0) }; 61];

    let Some(dot) = name.iter().rposition(|&byte| byte == b'.') else { return false };
    let suffix = &name[dot + 1..];
    if suffix.len() > size_of::<u64>() {
        return formats::is_usual_suffix(suffix);
    }
    let number = suffix.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let slot = &OTHER_SUFFIXES[(number % OTHER_SUFFIXES.len() as u64) as usize];
    if slot.load(Relaxed) == number {
        return false;
    }
    let is_archive = formats::is_usual_suffix(suffix);
    if !is_archive {
        slot.store(number, Relaxed);
    }
    is_archive
}
