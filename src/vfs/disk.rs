//! The cache of real directories, and the change reports that keep it true.

use super::freshness::{Moment, Reach, Watch};
use super::real_directory::{Location, RealDirectory, RealEntry};
use crate::name;
use crate::os::notifier::{Event, Interest, Notifier, Pending};
use crate::os::{self, Shared};
use hashbrown::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Past any of these, the tree starts again with an empty disk.
const MOST_DIRECTORIES: usize = 4096;
const MOST_WATCHES: usize = 8192;
const MOST_LISTED_BYTES: usize = 256 << 20;

/// Listing this many names takes about as long as one system call.
const NAMES_PER_CALL: usize = 2;

/// What a watch's number stands for.
enum Watched {
    /// A directory, by each path at which it has been found. A bind mount gives it several.
    Directory(Vec<Vec<u8>>),
    /// A file. One that someone else has open may be written through a mapping, which is not reported.
    File { is_open_elsewhere: bool },
}

/// The kernel's change reports.
struct Reports {
    notifier: Notifier,
    /// Its lock is held from asking for news until they have been applied, so that no other thread finds the queue
    /// empty while the cache is still out of date. Nothing that can wait is done under it.
    watched: Mutex<HashMap<i32, Watched>>,
    /// A child of `fork` shares the queue with its parent, and must leave it alone.
    fork_count: u64,
}

impl Reports {
    fn lock(&self) -> MutexGuard<'_, HashMap<i32, Watched>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How the disk learns of changes.
enum Policy {
    /// Each search confirms with `stat` what it relies on.
    Stat,
    /// The kernel reports them. What it cannot cover is still confirmed with `stat`.
    Reported(Reports),
    /// Only the program's own writes count. These are the hashes of the paths that it has written.
    Sealed(Shared<HashSet<u64>>),
}

/// What one tree has seen of the real file system.
pub struct Disk {
    policy: Policy,
    /// By absolute path. The order lets a directory be dropped with all that is below it.
    directories: Shared<BTreeMap<Vec<u8>, Arc<RealDirectory>>>,
    /// Counts the reported changes that outdate answers built from this disk.
    epoch: AtomicU64,
    /// Whether it must not be used any more, because reports were lost or it is too large.
    is_spent: AtomicBool,
    listed_bytes: Arc<AtomicUsize>,
    /// What confirming watches has cost so far, in system calls.
    cost: AtomicUsize,
    has_passed_limit: AtomicBool,
    /// The identity of `/`, which `chroot` changes with no report.
    root: Option<(u64, u64)>,
}

impl Disk {
    fn new(policy: Policy, root: Option<(u64, u64)>) -> Arc<Self> {
        Arc::new(Self {
            policy,
            directories: Shared::default(),
            epoch: AtomicU64::new(0),
            is_spent: AtomicBool::new(false),
            listed_bytes: Arc::default(),
            cost: AtomicUsize::new(0),
            has_passed_limit: AtomicBool::new(false),
            root,
        })
    }

    pub fn checked_by_stat() -> Arc<Self> {
        Self::new(Policy::Stat, None)
    }

    pub fn sealed() -> Arc<Self> {
        Self::new(Policy::Sealed(Shared::default()), None)
    }

    /// Gives `None` where the system has no change reports, or none to spare.
    pub fn with_reports() -> Option<Arc<Self>> {
        let fork_count = os::fork_count();
        let reports = Reports { notifier: Notifier::start()?, watched: Mutex::default(), fork_count };
        Some(Self::new(Policy::Reported(reports), Some(os::status(b"/").ok()?.id)))
    }

    pub fn is_sealed(&self) -> bool {
        matches!(self.policy, Policy::Sealed(_))
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }

    /// Makes the answers that were built from it out of date.
    pub fn next_epoch(&self) {
        self.epoch.fetch_add(1, SeqCst);
    }

    /// Adds to what `stat` checks have cost. Says, once, that they have passed `limit` on a disk that has no reports.
    pub fn add_cost(&self, system_calls: usize, limit: usize) -> bool {
        matches!(self.policy, Policy::Stat)
            && self.cost.fetch_add(system_calls, Relaxed) >= limit
            && !self.has_passed_limit.swap(true, Relaxed)
    }

    /// Whether `/` is still the directory that it was. It takes a system call only where nothing else would notice.
    pub fn has_same_root(&self) -> bool {
        self.root.is_none_or(|root| os::status(b"/").is_ok_and(|status| status.id == root))
    }

    /// Applies the changes that have been reported. Says whether it can still be used.
    pub fn catch_up(&self) -> bool {
        if let Policy::Reported(reports) = &self.policy {
            if reports.fork_count != os::fork_count() {
                return false;
            }
            let mut watched = reports.lock();
            let is_informed = match reports.notifier.pending() {
                Pending::Nothing => true,
                Pending::Events => self.apply_events(reports, &mut watched),
                Pending::Unknown => false,
            };
            if !is_informed || watched.len() > MOST_WATCHES {
                self.is_spent.store(true, SeqCst);
            }
        }
        !self.is_spent.load(SeqCst) && self.listed_bytes.load(Relaxed) <= MOST_LISTED_BYTES
    }

    /// Says whether no event was lost.
    #[cold]
    fn apply_events(&self, reports: &Reports, watched: &mut HashMap<i32, Watched>) -> bool {
        reports.notifier.drain(|number, event| match (watched.get_mut(&number), event) {
            (Some(Watched::Directory(paths)), Event::Name(name)) => {
                paths.iter().for_each(|path| self.note_name(path, name));
            }
            (Some(Watched::Directory(paths)), _) => {
                paths.iter().for_each(|path| self.drop_directory(path));
                watched.remove(&number);
                reports.notifier.forget(number);
            }
            (Some(Watched::File { is_open_elsewhere }), _) => {
                match event {
                    Event::Opened => *is_open_elsewhere = true,
                    Event::Closed => *is_open_elsewhere = false,
                    Event::Name(_) | Event::Changed => {}
                }
                self.next_epoch();
            }
            (None, _) => {}
        })
    }

    /// Takes in that `name` in the directory `path` was created, deleted or renamed.
    fn note_name(&self, path: &[u8], name: &[u8]) {
        self.drop_directory(&name::join(path, name));
        let Some(directory) = self.known(path) else { return };
        if directory.note_change(name) {
            self.next_epoch();
        }
        if directory.is_cluttered() || directory.has_lost_name() {
            self.drop_directory(path);
        }
    }

    /// Forgets the directory `path`, if it is known, and all below it.
    fn drop_directory(&self, path: &[u8]) {
        // `0` is the character after `/`, so this range holds just the paths below.
        let above = path.strip_suffix(b"/").unwrap_or(path);
        let below = [above, b"/"].concat()..[above, b"0"].concat();
        let dropped: Vec<_> = self.directories.write(|directories| {
            let itself = directories.remove_entry(path);
            directories.extract_if(below, |_, _| true).chain(itself).collect()
        });
        if !dropped.is_empty() {
            self.next_epoch();
        }
    }

    /// Tells a sealed disk that the program has made, removed, renamed or opened for writing the absolute `path`.
    pub fn note_own_write(&self, path: &[u8]) {
        let Policy::Sealed(written) = &self.policy else { return };
        let count = written.write(|hashes| {
            hashes.insert(name::folded_hash(path));
            hashes.len()
        });
        if count > 1 << 20 {
            self.is_spent.store(true, SeqCst);
        }
        let (directory, name) = os::split_parent(path);
        self.note_name(directory, name);
    }

    /// Tells a sealed disk of the absolute `path`, which may have come into being since its directories were listed.
    pub fn note_existing(&self, mut path: &[u8]) {
        while self.is_sealed() && path.len() > os::root_len(path) {
            let (parent, name) = os::split_parent(path);
            if let Some(directory) = self.known(parent) {
                directory.note_change(name);
                if directory.has_lost_name() {
                    self.drop_directory(parent);
                }
            }
            path = parent;
        }
    }

    /// The directory at `path`, if it is cached. It has not been confirmed.
    pub fn known(&self, path: &[u8]) -> Option<Arc<RealDirectory>> {
        self.directories.read(|directories| directories.get(path).cloned())
    }

    /// The real directory at `path`, which is absolute and has no link in it.
    pub fn directory(&self, path: &[u8], reach: Reach) -> Arc<RealDirectory> {
        match self.known(path) {
            Some(known) if known.watch.holds(reach) => return known,
            // Change reports would have saved listing it again.
            Some(outdated) => reach.check.spend(outdated.listed_count() / NAMES_PER_CALL),
            None => {}
        }
        let moment = reach.check.now();
        if let Policy::Reported(reports) = &self.policy {
            return self.add_with_ancestors(reports, path, moment, reach);
        }
        let status = os::status(reach.spell(path)).ok();
        let watch = if self.is_sealed() { Watch::trusted(moment) } else { Watch::on_path(path, status, moment) };
        let mut directory = RealDirectory::new(path, status, watch, self.listed_bytes.clone());
        directory.lists_at_once = self.is_sealed();
        self.keep(directory)
    }

    /// Adds `directory`. A trusted one that another thread has just added stays, since reports go to that one alone.
    fn keep(&self, directory: RealDirectory) -> Arc<RealDirectory> {
        let directory = Arc::new(directory);
        let (kept, _replaced) = self.directories.write(|directories| {
            if directories.len() >= MOST_DIRECTORIES {
                self.is_spent.store(true, SeqCst);
            }
            match directories.get(&directory.path) {
                Some(other) if other.watch.is_trusted() => (other.clone(), None),
                _ => (directory.clone(), directories.insert(directory.path.clone(), directory.clone())),
            }
        });
        kept
    }

    /// A directory is not told when one above it is renamed, so those above it are watched first.
    fn add_with_ancestors(&self, reports: &Reports, path: &[u8], moment: Moment, reach: Reach) -> Arc<RealDirectory> {
        let mut unknown = Vec::new();
        let mut parent = None;
        let mut above = path;
        while parent.is_none() && above.len() > os::root_len(above) {
            above = os::split_parent(above).0;
            parent = self.known(above);
            if parent.is_none() {
                unknown.push(above);
            }
        }
        for ancestor in unknown.into_iter().rev() {
            parent = Some(self.add_watched(reports, ancestor, parent, moment, reach));
        }
        self.add_watched(reports, path, parent, moment, reach)
    }

    fn add_watched(
        &self,
        reports: &Reports,
        path: &[u8],
        parent: Option<Arc<RealDirectory>>,
        moment: Moment,
        reach: Reach,
    ) -> Arc<RealDirectory> {
        let spelled = reach.spell(path);
        let status = os::status(spelled).ok();
        let is_local = self.is_local(spelled, status.map(|status| status.id.0), parent.as_deref());
        // Under the lock, no report about this directory can be applied, and so lost, before it is in the cache.
        let mut watched = reports.lock();
        let is_anchored = parent.as_ref().is_none_or(|parent| {
            parent.moves_are_reported && self.known(&parent.path).is_some_and(|known| Arc::ptr_eq(&known, parent))
        });
        let number = if is_local && is_anchored { reports.notifier.watch(spelled, Interest::Names) } else { None };
        let watch = match number.map(|number| watched.entry(number).or_insert(Watched::Directory(Vec::new()))) {
            Some(Watched::Directory(paths)) => {
                paths.retain(|other| other != path);
                paths.push(path.into());
                Watch::trusted(moment)
            }
            _ => Watch::on_path(path, status, moment),
        };
        let mut directory = RealDirectory::new(path, status, watch, self.listed_bytes.clone());
        let parent_reports = parent.is_some_and(|parent| parent.watch.is_trusted());
        directory.moves_are_reported = is_anchored && (directory.watch.is_trusted() || parent_reports);
        self.keep(directory)
    }

    /// Whether the kernel reports all changes to `path`, which lies on `device` and in `parent`.
    fn is_local(&self, path: &[u8], device: Option<u64>, parent: Option<&RealDirectory>) -> bool {
        let watched_parent = parent.filter(|parent| parent.watch.is_trusted()).and_then(|parent| parent.status);
        device.is_some() && (device == watched_parent.map(|status| status.id.0) || Notifier::can_cover(path))
    }

    /// Runs `read` on the file at `location`. Says too whether any later change to it would be reported or ignored.
    pub fn read_watched<T>(&self, location: &Location, reach: Reach, read: impl FnOnce() -> T) -> (T, bool) {
        let reports = match &self.policy {
            Policy::Stat => return (read(), false),
            // The program may still be writing a file that it has opened.
            Policy::Sealed(written) => {
                let hash = name::folded_hash(&location.path);
                return (read(), !written.read(|hashes| hashes.contains(&hash)));
            }
            Policy::Reported(reports) => reports,
        };
        let path = reach.spell(&location.path);
        let device = match &location.entry {
            RealEntry::Other(status) => Some(status.id.0),
            _ => None,
        };
        let is_local = location.directory.watch.is_trusted() && self.is_local(path, device, Some(&location.directory));
        let watch = |interest| {
            let mut watched = reports.lock();
            reports.notifier.watch(path, interest).is_some_and(|number| {
                let file = watched.entry(number).or_insert(Watched::File { is_open_elsewhere: false });
                matches!(file, Watched::File { is_open_elsewhere: false })
            })
        };
        // Writes count from before it is read, and opens only from afterwards, so that ours is not reported.
        let is_watched = is_local && watch(Interest::Content);
        let result = read();
        let is_unused = is_local && watch(Interest::ContentAndUse);
        (result, is_watched && is_unused)
    }
}
