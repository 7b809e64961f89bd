//! Looking for a name along the search path. When no mount has it, the last mount's error is the answer.

use crate::abi::{self, Stat};
use crate::error::{Code, Result};
use crate::mount::{Mount, Placed};
use crate::name;
use crate::patches::Role;
use crate::state::State;
use crate::stream::Stream;
use ppfile::name::join;
use std::ffi::CString;
use std::sync::Arc;

/// Those of the `names` in `dir` that none of `patches` deletes.
fn without_deleted(mut names: Vec<CString>, dir: &[u8], patches: &[&Placed]) -> Result<Vec<CString>> {
    for patch in patches {
        for name in std::mem::take(&mut names) {
            if !patch.deletes(&join(dir, name.to_bytes()))? {
                names.push(name);
            }
        }
    }
    Ok(names)
}

impl State {
    /// The first mount for which `attempt` on `path` succeeds.
    fn first<T>(&self, path: &[u8], mut attempt: impl FnMut(&Placed) -> Result<T>) -> Result<(T, &Arc<Mount>)> {
        let mut failure = Code::NOT_FOUND;
        for placed in &self.search_path {
            match attempt(placed) {
                Ok(found) => return Ok((found, &placed.mount)),
                // The mounts behind a patch must not serve the old version of what it replaces or deletes.
                Err(code) if placed.role != Role::Plain && (code != Code::NOT_FOUND || placed.deletes(path)?) => {
                    return Err(code);
                }
                Err(code) => failure = code,
            }
        }
        Err(failure)
    }

    fn stat_in(&self, placed: &Placed, path: &[u8]) -> Result<Stat> {
        if placed.next_towards_point(path).is_some() {
            return Ok(Stat { kind: abi::DIRECTORY, ..Stat::UNKNOWN });
        }
        placed.mount.layer().stat(&placed.inner_path(path)?, self.permits_links)
    }

    pub fn open(&self, path: &[u8]) -> Result<(Box<dyn Stream>, &Arc<Mount>)> {
        let path = name::checked(path)?;
        let opened =
            self.first(&path, |placed| placed.mount.layer().open(&placed.inner_path(&path)?, self.permits_links))?;
        // A patch does not know the name `file$password`, but may have deleted or replaced the file.
        if self.search_path.iter().any(|placed| placed.role == Role::Patch)
            && let Some((file, _)) = name::split_password(&path)
            && self.find(&path).is_err()
            && self.find(file)?.layer().archive().is_some_and(|archive| archive.patch().is_some())
        {
            return self.open(file);
        }
        Ok(opened)
    }

    /// The mount that serves `path`.
    pub fn find(&self, path: &[u8]) -> Result<&Arc<Mount>> {
        let path = name::checked(path)?;
        self.first(&path, |placed| self.stat_in(placed, &path)).map(|(_, mount)| mount)
    }

    pub fn stat(&self, path: &[u8]) -> Result<Stat> {
        let path = name::checked(path)?;
        if path.is_empty() {
            return Ok(Stat { kind: abi::DIRECTORY, read_only: self.write_dir.is_none().into(), ..Stat::UNKNOWN });
        }
        // A name that is there but cannot be examined ends the search.
        let (outcome, _) = self.first(&path, |placed| match self.stat_in(placed, &path) {
            Err(code @ (Code::NOT_FOUND | Code::LINK_FORBIDDEN)) => Err(code),
            outcome => Ok(outcome),
        })?;
        outcome
    }

    fn list_in(&self, placed: &Placed, dir: &[u8]) -> Result<Vec<CString>> {
        if let Some(next) = placed.next_towards_point(dir) {
            return Ok(vec![name::terminated(next)?]);
        }
        if placed.role == Role::PatchOverWrongBase && name::below(placed.point(), dir).is_some() {
            return Err(Code::CORRUPT);
        }
        if !self.stat_in(placed, dir).is_ok_and(|stat| stat.kind == abi::DIRECTORY) {
            return Ok(Vec::new());
        }
        placed.mount.layer().list(&placed.inner_path(dir)?, self.permits_links)
    }

    /// The names in `dir`, a mount at a time. Each mount is read only when the iterator reaches it.
    ///
    /// A name that is not allowed is an empty directory, although its error is reported.
    pub fn list<'a>(&'a self, dir: &'a [u8]) -> impl Iterator<Item = Result<Vec<CString>>> {
        let dir = name::checked(dir).map_err(Code::report).ok();
        let mut patches = Vec::new();
        self.search_path.iter().map_while(move |placed| {
            let dir = dir.as_ref()?;
            let names = self.list_in(placed, dir).and_then(|names| without_deleted(names, dir, &patches));
            if placed.role == Role::Patch {
                patches.push(placed);
            }
            Some(names)
        })
    }

    /// The names in `dir`, sorted, each once.
    pub fn sorted_names(&self, dir: &[u8]) -> Result<Vec<CString>> {
        let mut all = Vec::new();
        for names in self.list(dir) {
            all.append(&mut names?);
        }
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }
}
