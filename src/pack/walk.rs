//! Walking a real directory.

use super::{Observer, Patterns};
use crate::error::Context;
use crate::os::{self, Kind, Status};
use crate::source::Replacement;
use crate::{Error, Result, name};
use walkdir::WalkDir;

/// Visits `dir` and all in it, in order of names and following links, with paths that start below `dir`.
///
/// Loops and dangling links are left out with a warning, and the files in `never` without one. A special file is an error.
pub fn walk(
    dir: &[u8],
    exclude: &Patterns,
    never: &[&[u8]],
    observer: &dyn Observer,
    mut visit: impl FnMut(&[u8], &Status) -> Result<()>,
) -> Result<()> {
    let root = os::path_of(dir);
    if os::status(dir).about(dir)?.kind != Kind::Directory {
        return Err(Error::os(libc::ENOTDIR, dir));
    }
    let never: Vec<_> = never.iter().filter_map(|path| Some(os::status(path).ok()?.id)).collect();
    let mut entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let whole = entry.as_ref().map_or_else(|error| error.path().unwrap_or(&root), |entry| entry.path());
        let (real, path) = (os::bytes_of(whole), os::bytes_of(whole.strip_prefix(&root).unwrap_or(whole)));
        let is_dir = entry.as_ref().map_or(true, |entry| entry.file_type().is_dir());
        if exclude.matches(&path, is_dir) || Replacement::is_temporary(name::split_last(&path).1) {
            if is_dir && entry.is_ok() {
                entries.skip_current_dir();
            }
            continue;
        }
        let status = match entry.as_ref().err().map(|error| error.io_error().map_or(libc::ELOOP, os::errno_of)) {
            None => os::status(&real).about(&real)?,
            Some(errno) if (errno == libc::ELOOP || os::is_absent(errno)) && os::read_link(&real).is_some() => {
                let cause = if errno == libc::ELOOP {
                    "left out: a link that forms a loop"
                } else {
                    "left out: a dangling link"
                };
                observer.warn(&Error::new(errno, &real, cause));
                continue;
            }
            Some(errno) => return Err(Error::os(errno, &real)),
        };
        if status.kind == Kind::Special {
            return Err(Error::invalid(&real, "a FIFO, socket or device cannot be packed: exclude it"));
        }
        if !never.contains(&status.id) {
            visit(&path, &status)?;
        }
    }
    Ok(())
}
