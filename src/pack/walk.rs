//! Walking a real directory.

use super::{Observer, Patterns};
use crate::error::Context;
use crate::os::{self, Kind, Status};
use crate::source::Replacement;
use crate::{Error, Result, name};
use walkdir::WalkDir;

/// Visits `dir` and all in it, in order of names and following links, with paths that start below `dir`.
///
/// Loops and dangling links are left out with a warning, and the files in `never` without one. A special file is an
/// error.
pub fn walk(
    dir: &[u8],
    exclude: &Patterns,
    never: &[&[u8]],
    observer: &dyn Observer,
    mut visit: impl FnMut(&[u8], &Status) -> Result<()>,
) -> Result<()> {
    if os::status(dir).about(dir)?.kind != Kind::Directory {
        return Err(Error::os(libc::ENOTDIR, dir));
    }
    let never_ids: Vec<_> = never.iter().filter_map(|path| os::status(path).ok()).map(|status| status.id).collect();
    let is_left_out =
        |path: &[u8], is_dir| exclude.matches(path, is_dir) || Replacement::is_temporary(name::split_last(path).1);

    let root = os::path_of(dir);
    let mut entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(outcome) = entries.next() {
        let whole_path = match &outcome {
            Ok(entry) => entry.path(),
            Err(error) => error.path().unwrap_or(&root),
        };
        let real = os::bytes_of(whole_path);
        let path = os::bytes_of(whole_path.strip_prefix(&root).unwrap_or(whole_path));
        let is_dir = match &outcome {
            Ok(entry) => entry.file_type().is_dir(),
            // Its kind is unknown, so a pattern for either kind excludes it.
            Err(_) if is_left_out(&path, true) => continue,
            Err(error) => {
                observer.warn(&bad_link_warning(&real, error)?);
                continue;
            }
        };
        if is_left_out(&path, is_dir) {
            if is_dir {
                entries.skip_current_dir();
            }
            continue;
        }
        let status = os::status(&real).about(&real)?;
        if status.kind == Kind::Special {
            return Err(Error::invalid(&real, "a FIFO, socket or device cannot be packed: exclude it"));
        }
        if !never_ids.contains(&status.id) {
            visit(&path, &status)?;
        }
    }
    Ok(())
}

/// The warning for a link that dangles or forms a loop. Any other failure is an error.
fn bad_link_warning(real: &[u8], error: &walkdir::Error) -> Result<Error> {
    // The walker's only error of its own is a loop.
    let errno = error.io_error().map_or(libc::ELOOP, os::errno_of);
    let is_link = os::read_link(real).is_some();
    if is_link && errno == libc::ELOOP {
        Ok(Error::new(errno, real, "left out: a link that forms a loop"))
    } else if is_link && os::is_absent(errno) {
        Ok(Error::new(errno, real, "left out: a dangling link"))
    } else {
        Err(Error::os(errno, real))
    }
}
