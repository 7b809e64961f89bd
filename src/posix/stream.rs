//! What we keep beside a `DIR *`, which is always the C library's own.
//!
//! The C library lists the real directory. When it has no more, the stream goes on with the names that only archives and
//! mounts have. For a packed directory the `DIR *` is that of a placeholder, and all entries are ours.

use super::listing::{Entry, Listing, has_custom_formats};
use crate::error::Context;
use crate::source::out_of_memory;
use crate::{Result, os, vfs};
use hashbrown::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many [`OwnEntries`] there are.
static IN_OWN_ENTRIES: AtomicUsize = AtomicUsize::new(0);

/// Whether every stream's next entry is the C library's, so that there is no need to look a stream up.
#[inline]
pub fn all_are_in_real_entries() -> bool {
    IN_OWN_ENTRIES.load(Relaxed) == 0
}

/// The device and inode of the directory that a `DIR *` has open, or `None` where the system does not say.
pub type Identity = Option<(u64, u64)>;

/// The entries that the C library does not have.
struct OwnEntries {
    listing: Listing,
    /// The `DIR *` may have been closed by code that we do not see, and its address used again. This tells.
    identity: Identity,
}

impl OwnEntries {
    fn new(listing: Listing, identity: Identity) -> Self {
        IN_OWN_ENTRIES.fetch_add(1, Relaxed);
        Self { listing, identity }
    }
}

impl Drop for OwnEntries {
    fn drop(&mut self) {
        IN_OWN_ENTRIES.fetch_sub(1, Relaxed);
    }
}

/// The state of one stream.
pub struct Stream {
    /// The directory's absolute path.
    path: Vec<u8>,
    /// Whether the C library lists the real entries.
    has_real_entries: bool,
    /// Whether one of those has an archive's suffix.
    pub has_archive: bool,
    /// Our entries, once the C library has given all of its own.
    own: Option<OwnEntries>,
}

impl Stream {
    /// The stream of a real directory that the C library has just opened by `path`.
    #[cfg(unix)]
    pub fn of_real_path(path: &[u8]) -> Option<Self> {
        if os::is_absolute(path) {
            return Some(Self::real(path.into()));
        }
        Some(Self::real(crate::name::join(&super::working_directory::get().ok()?, path).into()))
    }

    /// The stream of an open directory or placeholder, or `None` if its path cannot be found.
    #[cfg(unix)]
    pub fn of_descriptor(directory: std::os::fd::BorrowedFd) -> Result<Option<Self>> {
        let Some(path) = super::at::real_path(directory) else { return Ok(None) };
        if path.ends_with(b" (deleted)")
            && let Some(packed) = super::at::packed_directory(directory)
        {
            return Self::packed(packed, identity(directory)).map(Some);
        }
        Ok(Some(Self::real(path)))
    }

    #[cfg(unix)]
    fn real(path: Vec<u8>) -> Self {
        Self { path, has_real_entries: true, has_archive: false, own: None }
    }

    /// A stream that lists the absolute `path` without the C library.
    pub fn packed(path: Vec<u8>, identity: Identity) -> Result<Self> {
        let own = OwnEntries::new(Listing::read(&path)?, identity);
        Ok(Self { path, has_real_entries: false, has_archive: false, own: Some(own) })
    }

    /// Whether the next entry is to be asked of the C library.
    pub fn is_in_real_entries(&self, identity: impl FnOnce() -> Identity) -> bool {
        self.own.as_ref().is_none_or(|own| own.identity != identity())
    }

    /// Goes on to our entries, if there are any, once the C library has no more.
    pub fn leave_real_entries(&mut self, identity: impl FnOnce() -> Identity) -> Result<()> {
        self.own = None;
        let may_have_archive = self.has_archive || has_custom_formats();
        let is_plain = !may_have_archive && matches!(vfs::has_packed_layer(&self.path), Ok(false));
        if is_plain || !self.has_real_entries {
            return Ok(());
        }
        // A directory that has been renamed or removed since it was opened has only what the C library gave.
        let identity = identity();
        if os::status(&self.path).ok().map(|status| status.id) != identity {
            return Ok(());
        }
        let listing = packed_entries(&self.path)?;
        if !listing.is_empty() {
            self.own = Some(OwnEntries::new(listing, identity));
        }
        Ok(())
    }

    /// Our next entry.
    pub fn advance(&mut self) -> Option<Entry<'_>> {
        self.own.as_mut()?.listing.advance()
    }

    /// How many of our entries have been read, or `None` while the C library's are.
    pub fn position(&self) -> Option<usize> {
        self.own.as_ref().map(|own| own.listing.position)
    }

    /// Goes to a position among our entries.
    pub fn seek(&mut self, position: usize, identity: impl FnOnce() -> Identity) -> Result<()> {
        if self.own.is_none() {
            self.leave_real_entries(identity)?;
        }
        if let Some(own) = &mut self.own {
            own.listing.position = position;
        }
        Ok(())
    }

    /// Goes back to the C library's entries, or if there are none, to the start of a fresh listing.
    pub fn rewind(&mut self) -> Result<()> {
        match &mut self.own {
            Some(own) if !self.has_real_entries => own.listing = Listing::read(&self.path)?,
            _ => self.own = None,
        }
        Ok(())
    }
}

/// The entries of the merged directory that the real one lacks.
fn packed_entries(path: &[u8]) -> Result<Listing> {
    let merged = vfs::read_dir(path)?;
    let mut real = HashSet::new();
    let note_real = |name: &[u8], _, _| {
        real.try_reserve(1).map_err(out_of_memory)?;
        real.insert(name.to_vec());
        Ok(())
    };
    os::read_dir(path, note_real).about(path)?;
    let mut listing = Listing::default();
    for entry in merged.iter().filter(|entry| !real.contains(&entry.name[..])) {
        listing.push(&entry.name, entry.kind, entry.inode)?;
    }
    Ok(listing)
}

/// The identity of an open directory.
#[cfg(unix)]
#[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
pub fn identity(directory: std::os::fd::BorrowedFd) -> Identity {
    rustix::fs::fstat(directory).ok().map(|status| (status.st_dev as u64, status.st_ino as u64))
}

/// Opens the directory at the canonical `path` if it is real, and otherwise a placeholder.
#[cfg(unix)]
pub fn open_directory(path: &[u8]) -> Result<std::fs::File> {
    if super::descriptor::is_real_directory(path) {
        std::fs::File::open(os::path_of(path)).about(path)
    } else {
        os::placeholder::open(path).about(path)
    }
}
