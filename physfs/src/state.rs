//! All that lasts from `PHYSFS_init` to `PHYSFS_deinit`.
//!
//! A call works on a snapshot, and a change swaps in a new one. So no lock is held while a call reads a file or runs a
//! callback, and a callback may call anything.

use crate::abi::Allocator;
use crate::archivers::Archivers;
use crate::error::{Code, Result};
use crate::mount::{Mount, Placed};
use ppfile::os::Shared;
use std::ffi::CStr;
use std::sync::Arc;

#[derive(Clone)]
pub struct State {
    pub search_path: Vec<Placed>,
    pub write_dir: Option<Arc<Mount>>,
    pub permits_links: bool,
    pub archivers: Archivers,
    pub allocator: Arc<Allocator>,
    pub base_dir: Arc<CStr>,
    pub user_dir: Arc<CStr>,
    /// What `PHYSFS_getPrefDir` last returned.
    pub pref_dir: Option<Arc<CStr>>,
}

static CURRENT: Shared<Option<Arc<State>>> = Shared::new(None);

pub fn current() -> Result<Arc<State>> {
    CURRENT.read(Option::clone).ok_or(Code::NOT_INITIALISED)
}

/// Starts with `state`, or ends with `None`. Gives the state that there was.
pub fn replace(state: Option<State>) -> Option<Arc<State>> {
    let state = state.map(Arc::new);
    CURRENT.write(|current| std::mem::replace(current, state))
}

/// Applies `edit` to a copy of the state, and swaps that in. `edit` runs again if another thread got in first.
pub fn change<T>(mut edit: impl FnMut(&mut State) -> Result<T>) -> Result<T> {
    loop {
        let before = current()?;
        let mut after = State::clone(&before);
        let result = edit(&mut after)?;
        let after = Arc::new(after);
        // `before` outlives the lock, so whatever the change unmounts is closed outside it.
        let is_swapped = CURRENT.write(|current| match current {
            Some(current) if Arc::ptr_eq(current, &before) => {
                *current = after.clone();
                true
            }
            _ => false,
        });
        if is_swapped {
            return Ok(result);
        }
    }
}

impl State {
    /// Where in the search path the mount with this name is.
    pub fn position(&self, name: &CStr) -> Result<usize> {
        self.search_path.iter().position(|placed| *placed.mount.name == *name).ok_or(Code::NOT_MOUNTED)
    }

    pub fn write_dir(&self) -> Result<&Arc<Mount>> {
        self.write_dir.as_ref().ok_or(Code::NO_WRITE_DIR)
    }
}
