//! What the parts of one search share.

use super::archive_cache::ArchiveCache;
use super::disk::Disk;
use super::freshness::Reach;
use super::mounts::Mounted;
use crate::Error;
use crate::name::Case;
use crate::os::MOST_LINKS;
use std::cell::Cell;
use std::sync::Arc;

/// How many layers one search may step through. A path of the greatest length takes far fewer unless links multiply it.
const MOST_STEPS: usize = 1 << 22;

/// What a tree has been told. It never changes; a change makes a new one.
#[derive(Clone)]
pub struct Settings {
    /// The one that wins comes first.
    pub mounts: Vec<Arc<Mounted>>,
    pub case: Case,
    /// A private tree holds only what is mounted, and takes that literally.
    pub is_private: bool,
    /// The keys and other options, with the archives that were opened by them.
    pub archives: Arc<ArchiveCache>,
}

/// Why a search stops early.
pub enum Stop {
    /// Something that it relied on has changed, and it must start again.
    Stale,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The result of a part of a search.
pub type Step<T> = Result<T, Stop>;

pub struct Context<'a> {
    pub settings: &'a Settings,
    pub disk: &'a Disk,
    pub reach: Reach<'a>,
    /// The path that was asked for.
    pub path: &'a [u8],
    /// The links and the steps that the whole search has used.
    pub links: Cell<usize>,
    pub steps: Cell<usize>,
}

impl Context<'_> {
    pub fn case(&self) -> Case {
        self.settings.case
    }

    pub fn spend_links(&self, count: usize) -> Step<()> {
        self.links.set(self.links.get() + count);
        if self.links.get() > MOST_LINKS { Err(Error::os(libc::ELOOP, self.path).into()) } else { Ok(()) }
    }

    pub fn spend_steps(&self, count: usize) -> Step<()> {
        self.steps.set(self.steps.get() + count);
        if self.steps.get() > MOST_STEPS {
            return Err(Error::new(libc::ELOOP, self.path, "it leads through too many links and mounts").into());
        }
        Ok(())
    }
}
