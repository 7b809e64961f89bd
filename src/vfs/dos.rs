//! DOS-path mode: case is ignored and `\` separates. Windows is always in it, as its `fopen` is.

use super::cache;
use crate::name::{self, Case};
use crate::os::{self, Kind};
use std::borrow::Cow;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNSET: u8 = 2;
static ENABLED: AtomicU8 = AtomicU8::new(UNSET);

/// Whether an environment variable is set to something other than nothing or `0`.
pub fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0") && os::trusts_environment()
}

/// Whether DOS-path mode is on. Until it is set, `PPFILE_DOS_PATHS` decides.
#[inline]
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

#[inline]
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
    let mut budget = 1024;
    let (real, left) = deepest(root.to_vec(), rest, &mut budget);
    Some([&real, left].concat()).filter(|respelled| respelled != path)
}

/// Spells as much of `rest` as exists below `dir`, and gives what is left. The exact name is tried first.
///
/// `budget` limits the directories entered, since links can make their number endless.
fn deepest<'a>(dir: Vec<u8>, rest: &'a [u8], budget: &mut usize) -> (Vec<u8>, &'a [u8]) {
    let (wanted, after) = name::split_first(rest);
    let slash = &rest[wanted.len()..rest.len() - after.len()];
    let (moment, mut best) = (os::now(), (dir.clone(), rest));
    let Some(status) = (!rest.is_empty() && *budget > 0).then(|| os::status(&dir).ok()).flatten() else { return best };
    *budget -= 1;
    let mut consider = |name: &[u8]| {
        let path = [&dir, name].concat();
        if name.is_empty() || os::link_status(&path).is_ok_and(|status| slash.is_empty() || status.kind != Kind::File) {
            let found = deepest([&path, slash].concat(), after, budget);
            if found.1.len() < best.1.len() {
                best = found;
            }
        }
        best.1.is_empty()
    };
    if !consider(wanted)
        && let Ok(names) = cache::names_in(&dir, &status, moment)
    {
        names.respellings(wanted).into_iter().any(consider);
    }
    best
}
