//! Opening for writing. It always goes to the real file system, but must not lose what only an archive has.

use super::dos;
use super::search::{Candidate, Want, search};
use super::trace::Trace;
use crate::error::Context;
use crate::os::{self, Kind};
use crate::stream::Access;
use crate::{Error, Result, name};
use std::borrow::Cow;

/// Opens the real file at `path` with `open`, making the parent directories that so far existed only in archives.
pub fn create_with<R>(path: &[u8], access: Access, mut open: impl FnMut(&[u8]) -> Result<R>) -> Result<R> {
    let real = out_of_archives(dos::spelled(path));
    let outcome = if os::status(&real).is_ok() { open(&real) } else { create_new(&real, access, &mut open) };
    Trace::of_write(path, &real).finish(&outcome);
    outcome
}

/// Takes out each `directory/..` that the kernel cannot walk, because only an archive has the directory.
fn out_of_archives(mut path: Cow<[u8]>) -> Cow<[u8]> {
    let mut from = 0;
    while let Some(at) = name::find_climb(&path, from) {
        let dir = &path[..=at];
        if os::status(dir).is_err() && kind_of(dir, Want::Directory).is_ok() {
            (path, from) = (name::climbed(&path, at).into(), 0);
        } else {
            from = at + 1;
        }
    }
    path
}

/// What serves `path`.
fn kind_of(path: &[u8], want: Want) -> Result<Kind> {
    let mut kind = Kind::Directory;
    search(path, want, &mut |candidate| {
        match candidate {
            Candidate::Real(path) => kind = os::status(path).about(path)?.kind,
            Candidate::Member(place) => kind = place.entry.kind,
            Candidate::TowardsMount(_) => {}
            Candidate::Passed(_) => return Ok(false),
        }
        Ok(true)
    })
    .map(|()| kind)
}

fn create_new<R>(path: &[u8], access: Access, open: &mut impl FnMut(&[u8]) -> Result<R>) -> Result<R> {
    match (kind_of(path, Want::File), access) {
        (Ok(_), Access::Create) => return Err(Error::new(libc::EEXIST, path, "it exists, in an archive or a mount")),
        (Ok(Kind::Directory), _) => return Err(Error::os(libc::EISDIR, path)),
        (Ok(_), Access::Update | Access::Append) => {
            return Err(Error::new(libc::EROFS, path, "it exists only in an archive or a mount, which are read-only"));
        }
        // An archive that cannot be read may have content to lose, except to a mode that drops it anyway.
        (Err(error), _) if !error.is_absent() && access != Access::Replace => return Err(error),
        _ => {}
    }
    let parent = name::split_leaf(path).0;
    match open(path) {
        Err(error) if error.errno() == libc::ENOENT && access != Access::Update && !parent.is_empty() => {
            if kind_of(parent, Want::Directory).is_err() {
                return Err(error);
            }
            std::fs::create_dir_all(os::path_of(parent)).about(path)?;
            open(path)
        }
        opened => opened,
    }
}
