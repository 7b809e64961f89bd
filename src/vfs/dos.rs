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
    let mut budget = 1024;
    let (real, left) = deepest(root.to_vec(), rest, &mut budget)?;
    Some([&real, left].concat()).filter(|respelled| respelled != path)
}

/// Spells as much of `rest` as exists below `dir`, and gives what is left. `None` if `dir` is no directory.
///
/// `budget` limits the directories entered, since links can make their number endless.
fn deepest<'a>(dir: Vec<u8>, rest: &'a [u8], budget: &mut usize) -> Option<(Vec<u8>, &'a [u8])> {
    if rest.is_empty() {
        return Some((dir, rest));
    }
    *budget = budget.checked_sub(1)?;
    let (moment, (wanted, after)) = (os::now(), name::split_first(rest));
    let (status, slash) = (os::status(&dir).ok()?, &rest[wanted.len()..rest.len() - after.len()]);
    let names = name::is_component(wanted).then(|| cache::names_in(&dir, &status, moment).ok()).flatten();
    // `..` is in no listing, and a directory may let us pass without letting us look.
    let unlisted = names.as_ref().is_none_or(|names| names.is_empty()).then_some(wanted);
    let mut best = (dir.clone(), rest);
    for name in names.iter().flat_map(|names| names.spellings(wanted)).chain(unlisted) {
        best = deepest([&dir, name, slash].concat(), after, budget)
            .filter(|found| found.1.len() < best.1.len())
            .unwrap_or(best);
        if best.1.is_empty() {
            break;
        }
    }
    Some(best)
}
