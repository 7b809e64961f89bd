//! A tree at one moment: its settings, together with the directories that were worked out from them.

use super::context::Settings;
use super::directory::Directory;
use super::disk::Disk;
use crate::os::Shared;
use hashbrown::HashMap;
use std::sync::Arc;

/// The cache of directories is emptied when it holds about this much memory.
const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
struct Directories {
    /// By the path as it was typed, with its last slash. The working directory has the empty path.
    by_path: HashMap<Vec<u8>, Arc<Directory>>,
    bytes: usize,
}

/// Any change makes a new snapshot, with an empty cache. A search that is under way keeps the old one, so it cannot put
/// an old answer where a later search would find it.
pub struct Snapshot {
    pub settings: Arc<Settings>,
    pub disk: Arc<Disk>,
    /// The disk's epoch when the snapshot was made.
    pub epoch: u64,
    /// What the relative paths in the cache start from, as the system spells it. It is found when it is first needed.
    pub working_directory: Option<Vec<u8>>,
    directories: Shared<Directories>,
}

impl Snapshot {
    pub fn new(settings: Arc<Settings>, disk: Arc<Disk>, working_directory: Option<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self { settings, epoch: disk.epoch(), disk, working_directory, directories: Shared::default() })
    }

    /// The cached directory for `typed`. It has not been confirmed.
    #[inline]
    pub fn known(&self, typed: &[u8]) -> Option<Arc<Directory>> {
        self.directories.read(|directories| directories.by_path.get(typed).cloned())
    }

    /// The longest start of `typed` that is cached: its length, and its directory.
    pub fn nearest(&self, typed: &[u8], root_len: usize) -> Option<(usize, Arc<Directory>)> {
        self.directories.read(|directories| {
            if directories.by_path.is_empty() {
                return None;
            }
            let ends = memchr::memrchr_iter(b'/', typed).map(|slash| slash + 1).filter(|&end| end > root_len);
            ends.chain([root_len]).find_map(|end| Some((end, directories.by_path.get(&typed[..end])?.clone())))
        })
    }

    pub fn keep(&self, typed: &[u8], directory: &Arc<Directory>) {
        let typed = typed.to_vec();
        let _displaced = self.directories.write(|directories| {
            let is_full = directories.bytes > MOST_BYTES || directories.by_path.try_reserve(1).is_err();
            let emptied = is_full.then(|| std::mem::take(directories));
            directories.bytes += typed.len() + directory.bytes();
            (emptied, directories.by_path.insert(typed, directory.clone()))
        });
    }
}
