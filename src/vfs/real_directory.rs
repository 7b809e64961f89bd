//! What is known of the names in one real directory.

use super::freshness::{Reach, Watch};
use super::names::{self, Names};
use crate::name::{self, Case};
use crate::os::{self, Kind, Shared, Status};
use crate::{Error, Result};
use hashbrown::HashSet;
use once_cell::race::OnceBox;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Asking the system about one name takes about as long as listing this many bytes of a directory.
const BYTES_PER_QUESTION: u64 = 2048;
/// A directory is listed anew once it has been told of this many more names than it started with.
const MOST_NEW_NAMES: usize = 1 << 16;

/// A few names. Usually there is none, or one.
pub type FewNames = SmallVec<[Vec<u8>; 2]>;

/// What a name in a real directory is.
pub enum RealEntry {
    Nothing,
    Directory,
    /// A symbolic link, with its target.
    Link(Vec<u8>),
    /// A file, a device or the like.
    Other(Status),
}

/// Where a path leads on the disk.
pub struct Location {
    /// The directory that holds it.
    pub directory: Arc<RealDirectory>,
    /// Its absolute path, without links.
    pub path: Vec<u8>,
    /// What is there. It is never a link.
    pub entry: RealEntry,
}

/// A real directory. It is valid while its [`watch`](Self::watch) holds and the [`Disk`](super::disk::Disk) keeps it.
///
/// Its listing only ever grows: a name that is in it may have been deleted since, but one that is not in it is absent.
pub struct RealDirectory {
    /// Its absolute path, which has no link in it.
    pub path: Vec<u8>,
    /// `None` if it could not be examined.
    pub status: Option<Status>,
    pub watch: Arc<Watch>,
    /// Whether a rename of it, or of a directory above it, would be reported.
    pub moves_are_reported: bool,
    /// Whether the first question about a name is worth a listing, as it is on a sealed disk.
    pub lists_at_once: bool,
    /// It holds `None` if the directory may be passed through, but not read.
    listing: OnceBox<Option<Names>>,
    /// Counts the questions that a listing would have answered.
    questions: AtomicU64,
    /// The names that have been reported as changed.
    new_names: Shared<Names>,
    has_new_names: AtomicBool,
    /// Whether there was no memory for one of the new names.
    has_lost_name: AtomicBool,
    /// The spelling hashes of the names and stems that cached directories were built from.
    relied_on: Shared<HashSet<u64>>,
    /// Whether an index was built from all of its names, or there was no memory to note a single one.
    is_wholly_relied_on: AtomicBool,
    /// The disk's total of the memory that listings take.
    listed_bytes: Arc<AtomicUsize>,
}

impl RealDirectory {
    pub fn new(path: &[u8], status: Option<Status>, watch: Arc<Watch>, listed_bytes: Arc<AtomicUsize>) -> Self {
        Self {
            path: path.into(),
            status,
            watch,
            moves_are_reported: false,
            lists_at_once: false,
            listing: OnceBox::new(),
            questions: AtomicU64::new(0),
            new_names: Shared::default(),
            has_new_names: AtomicBool::new(false),
            has_lost_name: AtomicBool::new(false),
            relied_on: Shared::default(),
            is_wholly_relied_on: AtomicBool::new(false),
            listed_bytes,
        }
    }

    /// Whether it is like `/proc`, where a name can exist without being listed, and a link can lead to what no path does.
    pub fn is_synthetic(&self) -> bool {
        cfg!(unix) && self.status.is_none_or(|status| status.size == 0)
    }

    /// Lists it, unless that has been done. Says whether it can be listed.
    pub fn list(&self, reach: Reach) -> Result<bool> {
        let listing = self.listing.get_or_try_init(|| {
            let mut names = Names::default();
            // Going through `.` needs the right to search the directory, without which no name in it can be opened.
            match os::read_dir(&name::join(reach.spell(&self.path), b"."), |name, _, _| names.push(name)) {
                Ok(()) => {}
                Err(error) if os::errno_of(&error) == libc::EACCES || os::is_absent(os::errno_of(&error)) => {
                    return Ok(Box::new(None));
                }
                Err(error) => return Err(Error::io(&self.path, error)),
            }
            self.listed_bytes.fetch_add(names.bytes(), Relaxed);
            Ok(Box::new(Some(names)))
        })?;
        Ok(listing.is_some())
    }

    /// Lists it once the questions about single names have cost as much as that would.
    pub fn list_if_worthwhile(&self, reach: Reach) -> Result<()> {
        if self.listing.get().is_none() {
            // A listing that change reports keep true will serve for long, so it is made sooner.
            let head_start = if self.watch.is_trusted() { 2 } else { 0 };
            let spent = (head_start + self.questions.fetch_add(1, Relaxed)) * BYTES_PER_QUESTION;
            // Windows gives no size for a directory.
            let size = self.status.map_or(0, |status| status.size).max(2 * BYTES_PER_QUESTION);
            if self.lists_at_once || spent >= size {
                self.list(reach)?;
            }
        }
        Ok(())
    }

    /// Gives `visit` each known name that has this spelling hash, or whose stem has it. Says whether those are all.
    fn visit_near(&self, hash: u64, mut visit: impl FnMut(&[u8])) -> bool {
        let Some(Some(listing)) = self.listing.get() else { return false };
        listing.near(hash).for_each(&mut visit);
        if self.has_new_names.load(Acquire) {
            self.new_names.read(|names| names.near(hash).for_each(visit));
            return !self.has_lost_name.load(SeqCst);
        }
        true
    }

    /// Whether the system might find something called `wanted`, even on a file system that ignores case.
    pub fn may_have(&self, wanted: &[u8], hash: u64) -> bool {
        let mut is_listed = false;
        let is_whole = self.visit_near(hash, |name| is_listed |= Case::Folded.same_spelling(name, wanted));
        // Emulators such as QEMU list a root of their own, while names in the real one still open.
        let is_root = self.path == b"/";
        is_listed || !is_whole || is_root || self.is_synthetic() || may_be_alias(wanted)
    }

    /// Whether it may have a name that is `wanted` to the letter.
    pub fn may_have_exactly(&self, wanted: &[u8], hash: u64) -> bool {
        let mut is_listed = false;
        let is_whole = self.visit_near(hash, |name| is_listed |= name == wanted);
        is_listed || !is_whole || self.is_synthetic()
    }

    /// The names to try for `wanted` where spelling is ignored: itself first, then the others in order.
    pub fn spellings(&self, wanted: &[u8], hash: u64) -> FewNames {
        let mut names = self.sorted_near(hash, |name| Case::Folded.same_spelling(name, wanted));
        let is_listed = matches!(self.listing.get(), Some(Some(_)));
        if !is_listed || self.is_synthetic() || may_be_alias(wanted) {
            names.insert(0, wanted.into());
        }
        names.sort_by_key(|name| name != wanted);
        names.dedup();
        names
    }

    /// The listed names that an archive for the directory `stem` could have, in order.
    pub fn with_stem(&self, stem: &[u8], hash: u64, case: Case) -> FewNames {
        self.sorted_near(hash, |name| names::has_stem(name, stem, case))
    }

    fn sorted_near(&self, hash: u64, is_wanted: impl Fn(&[u8]) -> bool) -> FewNames {
        let mut found = FewNames::new();
        self.visit_near(hash, |name| {
            if is_wanted(name) {
                found.push(name.into());
            }
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Notes that a cached answer is about to be built from the name or stem with this spelling hash.
    pub fn rely_on(&self, hash: u64) {
        if self.watch.is_trusted() {
            self.relied_on.write(|hashes| match hashes.try_reserve(1) {
                Ok(()) => _ = hashes.insert(hash),
                Err(_) => self.is_wholly_relied_on.store(true, SeqCst),
            });
        }
    }

    /// Gives `visit` each name that it may have, for an index that any change to it will outdate.
    ///
    /// It does not, and says so, if changes are not reported or there are more than `most` names. It also says
    /// so if `visit` fails.
    pub fn visit_for_index(&self, most: usize, reach: Reach, mut visit: impl FnMut(&[u8]) -> Result<()>) -> bool {
        if !self.watch.is_trusted() || self.is_synthetic() || self.list(reach).is_err() {
            return false;
        }
        let Some(Some(listing)) = self.listing.get() else { return false };
        if listing.count() + self.new_names.read(Names::count) > most {
            return false;
        }
        self.is_wholly_relied_on.store(true, SeqCst);
        listing.iter().try_for_each(&mut visit).is_ok()
            && self.new_names.read(|names| names.iter().try_for_each(visit)).is_ok()
            && !self.has_lost_name.load(SeqCst)
    }

    /// Asks the system what `name` is, unless the listing shows that it is nothing.
    pub fn entry(&self, name: &[u8], reach: Reach) -> Result<RealEntry> {
        if !self.may_have(name, name::spelling_hash(name)) {
            return Ok(RealEntry::Nothing);
        }
        let path = name::join(&self.path, name);
        let status = match os::link_status(reach.spell(&path)) {
            Ok(status) => status,
            Err(error) if os::is_absent(os::errno_of(&error)) => return Ok(RealEntry::Nothing),
            Err(error) if os::errno_of(&error) == libc::ENAMETOOLONG => return Ok(RealEntry::Nothing),
            Err(error) => return Err(Error::io(reach.spell(&path), error)),
        };
        if let Some(target) = os::link_target(reach.spell(&path), &status) {
            return Ok(RealEntry::Link(target));
        }
        Ok(if status.kind == Kind::Directory { RealEntry::Directory } else { RealEntry::Other(status) })
    }

    /// Takes in a report that `name` was created, deleted or renamed. Says whether a cached answer was built from it.
    pub fn note_change(&self, name: &[u8]) -> bool {
        let hash = name::spelling_hash(name);
        self.new_names.write(|names| {
            if !names.near(hash).any(|known| known == name) && names.push(name).is_err() {
                self.has_lost_name.store(true, SeqCst);
            }
        });
        self.has_new_names.store(true, Release);
        let stem_hash = name::stem_and_suffix(name).map_or(hash, |(stem, _)| name::spelling_hash(stem));
        self.is_wholly_relied_on.load(SeqCst)
            || self.relied_on.read(|hashes| hashes.contains(&hash) || hashes.contains(&stem_hash))
    }

    /// Whether so many names have come and gone that a new listing would be smaller.
    pub fn is_cluttered(&self) -> bool {
        self.new_names.read(Names::count) > self.listed_count() + MOST_NEW_NAMES
    }

    /// Whether a new name could not be noted, so that it must be listed anew.
    pub fn has_lost_name(&self) -> bool {
        self.has_lost_name.load(SeqCst)
    }

    /// How many names it had when it was listed, if it has been.
    pub fn listed_count(&self) -> usize {
        self.listing.get().and_then(Option::as_ref).map_or(0, Names::count)
    }
}

impl Drop for RealDirectory {
    fn drop(&mut self) {
        if let Some(Some(listing)) = self.listing.get() {
            self.listed_bytes.fetch_sub(listing.bytes(), Relaxed);
        }
    }
}

/// Whether FAT or Windows may take `name` for a name that is listed otherwise: `PROGRA~1`, `readme.`, or a device.
pub fn may_be_alias(name: &[u8]) -> bool {
    let is_short_name = name.len() <= 12 && name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit());
    is_short_name || name.ends_with(b".") || (cfg!(windows) && !os::is_plain_name(name))
}
