//! DOS-path mode: case is ignored and `\` separates. Windows is always in it, as its `fopen` is.

use super::cache;
use crate::name::{self, Case};
use crate::os;
use std::borrow::Cow;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNSET: u8 = 2;
static ENABLED: AtomicU8 = AtomicU8::new(UNSET);

/// Whether an environment variable is set to something other than nothing or `0`.
pub fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0") && os::trusts_environment()
}

/// Whether DOS-path mode is on. Until it is set, `PPFILE_DOS_PATHS` decides.
#[inline(always)]
pub fn dos_paths() -> bool {
    if ENABLED.load(Relaxed) == UNSET {
        let _ = ENABLED.compare_exchange(UNSET, is_switched_on("PPFILE_DOS_PATHS").into(), Relaxed, Relaxed);
    }
    cfg!(windows) || ENABLED.load(Relaxed) == 1
}

/// Turns DOS-path mode on or off.
pub fn set_dos_paths(on: bool) {
    ENABLED.store(on.into(), Relaxed);
    cache::forget_routes();
}

#[inline(always)]
pub fn case() -> Case {
    if dos_paths() { Case::Folded } else { Case::Exact }
}

/// `path` as the disk spells it, as far as it is there.
pub fn spelled(path: &[u8]) -> Cow<'_, [u8]> {
    if !dos_paths() {
        return path.into();
    }
    let path = name::forward_slashes(path);
    respell(&path).map_or(path, Cow::Owned)
}

/// Another spelling of `path` under which more of it is on the disk, if there is one.
pub fn respell(path: &[u8]) -> Option<Vec<u8>> {
    // Windows has already tried every spelling.
    let (root, rest) = Some(path.split_at(os::root_len(path))).filter(|_| cfg!(unix))?;
    let [mut dir, best] = [(); 2].map(|()| Vec::with_capacity(path.len()));
    dir.extend_from_slice(root);
    let mut walk = Walk { moment: os::now(), budget: 1024, dir, best, left: rest.len() };
    walk.descend(rest);
    walk.best.extend_from_slice(&rest[rest.len() - walk.left..]);
    (walk.left < rest.len() && walk.best != path).then_some(walk.best)
}

/// Tries the spellings of a path, depth first.
struct Walk {
    moment: i64,
    /// How many more directories may be entered, since links can make their number endless.
    budget: usize,
    /// The spelling that is being tried.
    dir: Vec<u8>,
    /// The first spelling that went furthest, and how many bytes of the path it leaves.
    best: Vec<u8>,
    left: usize,
}

impl Walk {
    /// Spells as much of `rest` as exists below `dir`.
    fn descend(&mut self, rest: &[u8]) {
        if rest.is_empty() {
            return self.reached(rest);
        }
        let Some(status) = (self.budget > 0).then(|| os::status(&self.dir).ok()).flatten() else { return };
        self.budget -= 1;
        self.reached(rest);
        let ((wanted, after), len) = (name::split_first(rest), self.dir.len());
        // `..` is in no listing.
        let names = name::is_component(wanted).then(|| cache::names_in(&self.dir, &status, self.moment).ok()).flatten();
        let unlisted = names.as_ref().is_none_or(|names| !names.is_whole()).then_some(wanted);
        for name in names.iter().flat_map(|names| names.spellings(wanted)).chain(unlisted) {
            self.dir.extend_from_slice(name);
            self.dir.extend_from_slice(&rest[wanted.len()..rest.len() - after.len()]);
            self.descend(after);
            self.dir.truncate(len);
            if self.left == 0 {
                break;
            }
        }
    }

    fn reached(&mut self, rest: &[u8]) {
        if rest.len() < self.left {
            self.best.clone_from(&self.dir);
            self.left = rest.len();
        }
    }
}
