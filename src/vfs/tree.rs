//! A tree: its current snapshot, and the changes that replace it.

use super::archive_cache::ArchiveCache;
use super::context::Settings;
use super::disk::Disk;
use super::snapshot::Snapshot;
use crate::Result;
use crate::formats::ReadOptions;
use crate::name::Case;
use crate::os::{self, Shared};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Change reports are dear: ending them makes the process wait some milliseconds, and a user has only 128 instances. So
/// they are started only once `stat` checks have cost this many system calls.
const CALLS_BEFORE_REPORTS: usize = 128;
/// A program that has met no archive is most likely a short-lived tool, and must have spent more.
const CALLS_BEFORE_REPORTS_WITHOUT_ARCHIVES: usize = 4000;

/// When a tree turns from `stat` checks to the kernel's change reports. The answers are the same; tests try each.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reports {
    /// As soon as that pays. This is the default.
    WhenWorthwhile,
    /// From the first search.
    AtOnce,
    /// Not at all, as on systems that have none.
    Never,
}

/// Files and directories from ordered layers, with the keys, caches and freshness policy that belong to them.
///
/// Any thread may use it. Paths are bytes, and UTF-8 on Windows.
pub struct Tree {
    current: Shared<Arc<Snapshot>>,
    reports: Shared<Reports>,
    pub(super) is_traced: AtomicBool,
}

impl Tree {
    fn with_privacy(is_private: bool) -> Self {
        let case = if cfg!(windows) && !is_private { Case::Folded } else { Case::Exact };
        let settings = Settings { mounts: Vec::new(), case, is_private, archives: ArchiveCache::new(Arc::default()) };
        Self {
            current: Shared::new(Snapshot::new(Arc::new(settings), Disk::checked_by_stat(), None)),
            reports: Shared::new(Reports::WhenWorthwhile),
            is_traced: AtomicBool::new(false),
        }
    }

    /// A tree like the one that `ppfopen` uses: real files, then mounts, then the archives on the way.
    pub fn over_real_files() -> Self {
        Self::with_privacy(false)
    }

    /// A tree that holds only what is mounted, and that no name can leave.
    #[cfg(feature = "private")]
    pub fn private() -> Self {
        Self::with_privacy(true)
    }

    #[inline]
    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.current.read(Arc::clone)
    }

    /// Puts what `make` gives in the place of the current snapshot. `make` runs under the lock, and must be quick.
    fn replace(&self, make: impl FnOnce(&Arc<Snapshot>) -> Option<Arc<Snapshot>>) -> bool {
        // The old snapshot may be the last to hold a key or a block of memory, whose callback must run unlocked.
        let old = self.current.write(|current| make(current).map(|new| std::mem::replace(current, new)));
        old.is_some()
    }

    /// Makes a snapshot with an empty cache to follow `old`, for this search and, unless it is too late, for all.
    #[cold]
    pub(super) fn renew(
        &self,
        old: &Arc<Snapshot>,
        disk: Arc<Disk>,
        working_directory: Option<Vec<u8>>,
    ) -> Arc<Snapshot> {
        old.settings.archives.close_deleted();
        let new = Snapshot::new(old.settings.clone(), disk, working_directory);
        self.replace(|current| Arc::ptr_eq(current, old).then(|| new.clone()));
        new
    }

    /// Takes in the changes that have been reported. Gives a new snapshot if they outdate `snapshot`.
    #[inline]
    pub(super) fn catch_up(&self, snapshot: &Arc<Snapshot>) -> Option<Arc<Snapshot>> {
        if !snapshot.disk.catch_up() {
            return Some(self.renew(snapshot, self.new_disk(snapshot.disk.is_sealed()), None));
        }
        if snapshot.epoch != snapshot.disk.epoch() || snapshot.settings.archives.take_overflow() {
            return Some(self.renew(snapshot, snapshot.disk.clone(), None));
        }
        None
    }

    /// Makes sure of where a path starts. Gives a new snapshot if that is not where it does in `snapshot`.
    #[inline]
    pub(super) fn confirm_start(&self, snapshot: &Arc<Snapshot>, is_relative: bool) -> Option<Arc<Snapshot>> {
        let mut working_directory = None;
        if is_relative {
            if snapshot.disk.is_sealed() && snapshot.working_directory.is_some() {
                return None;
            }
            let moved_to = os::with_working_directory(|now| {
                (now != snapshot.working_directory.as_deref()).then(|| now.map(<[u8]>::to_vec))
            });
            working_directory = moved_to?;
        }
        if !snapshot.disk.has_same_root() {
            return Some(self.renew(snapshot, self.new_disk(false), working_directory));
        }
        is_relative.then(|| self.renew(snapshot, snapshot.disk.clone(), working_directory))
    }

    fn new_disk(&self, is_sealed: bool) -> Arc<Disk> {
        if is_sealed {
            return Disk::sealed();
        }
        let reported = self.reports.read(|reports| *reports == Reports::AtOnce).then(Disk::with_reports).flatten();
        reported.unwrap_or_else(Disk::checked_by_stat)
    }

    /// Counts what a search has spent on `stat` checks, and turns to change reports when that has become too much.
    pub(super) fn count_checks(&self, snapshot: &Snapshot, system_calls: usize) {
        let settings = &snapshot.settings;
        let is_game = !settings.mounts.is_empty() || settings.case == Case::Folded || settings.archives.has_any();
        let limit = if is_game { CALLS_BEFORE_REPORTS } else { CALLS_BEFORE_REPORTS_WITHOUT_ARCHIVES };
        if snapshot.disk.add_cost(system_calls, limit)
            && self.reports.read(|reports| *reports != Reports::Never)
            && let Some(disk) = Disk::with_reports()
        {
            self.replace(|current| {
                let is_same_disk = Arc::ptr_eq(&current.disk, &snapshot.disk);
                is_same_disk.then(|| Snapshot::new(current.settings.clone(), disk.clone(), None))
            });
        }
    }

    fn start_again(&self, is_sealed: bool) {
        let disk = self.new_disk(is_sealed);
        self.snapshot().settings.archives.close_deleted();
        self.replace(|current| Some(Snapshot::new(current.settings.clone(), disk, None)));
    }

    /// With `true`, what has been seen of the disk is trusted until [`refresh`](Self::refresh) or `seal(false)`.
    pub fn seal(&self, is_sealed: bool) {
        if is_sealed != self.is_sealed() {
            self.start_again(is_sealed);
        }
    }

    /// Whether it is sealed.
    pub fn is_sealed(&self) -> bool {
        self.current.read(|current| current.disk.is_sealed())
    }

    /// Forgets what has been seen of the disk. Archives that have not changed stay open.
    pub fn refresh(&self) {
        self.start_again(self.is_sealed());
    }

    /// Chooses when to turn to change reports.
    #[doc(hidden)]
    pub fn set_reports(&self, reports: Reports) {
        self.reports.write(|own| *own = reports);
        self.refresh();
    }

    /// Lets go of the archives that are only being kept warm. Says whether there were any.
    pub(super) fn free_descriptors(&self) -> bool {
        let were_any = self.snapshot().settings.archives.close_unmounted();
        were_any && self.replace(|current| Some(Snapshot::new(current.settings.clone(), current.disk.clone(), None)))
    }

    /// Lets `change` work on a copy of the settings, and swaps that in. It runs again if another thread got in first.
    pub(super) fn change_settings<R>(&self, mut change: impl FnMut(&mut Settings) -> Result<R>) -> Result<R> {
        loop {
            let old = self.snapshot().settings.clone();
            let mut new = Settings::clone(&old);
            let result = change(&mut new)?;
            let new = Arc::new(new);
            let is_swapped = self.replace(|current| {
                let is_unchanged = Arc::ptr_eq(&current.settings, &old);
                is_unchanged.then(|| Snapshot::new(new.clone(), current.disk.clone(), None))
            });
            if is_swapped {
                return Ok(result);
            }
        }
    }

    /// Its keys and other options.
    pub fn options(&self) -> Arc<ReadOptions> {
        self.current.read(|current| current.settings.archives.options.clone())
    }

    /// Changes its keys or other options. `change` is given a copy, and runs again if another thread got in first.
    ///
    /// Archives are opened anew afterwards. Files that are open stay readable.
    pub fn change_options<R>(&self, mut change: impl FnMut(&mut ReadOptions) -> Result<R>) -> Result<R> {
        self.change_settings(|settings| {
            let mut options = ReadOptions::clone(&settings.archives.options);
            let result = change(&mut options)?;
            settings.archives = ArchiveCache::new(Arc::new(options));
            settings.mounts = settings.mounts.iter().map(|mount| Arc::new(mount.reopened())).collect();
            Ok(result)
        })
    }

    /// Whether DOS-path mode is on: case is ignored, and a backslash separates.
    pub fn dos_paths(&self) -> bool {
        self.current.read(|current| current.settings.case == Case::Folded)
    }

    /// Turns DOS-path mode on or off. Over the real files of Windows it is always on.
    pub fn set_dos_paths(&self, on: bool) {
        let _cannot_fail = self.change_settings(|settings| {
            let is_forced = cfg!(windows) && !settings.is_private;
            settings.case = if on || is_forced { Case::Folded } else { Case::Exact };
            Ok(())
        });
    }
}
