//! Explicit mounts.

use super::loaded::Origin;
use super::search::{Place, Want};
use super::{Served, cache, dos, route};
use crate::error::Context;
use crate::name;
use crate::os::{self, Kind, Shared};
use crate::source::Source;
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// What is mounted. It is named rather than held, so that a replaced archive counts from the next open.
pub enum Target {
    /// A real directory, by its absolute path.
    Directory(Vec<u8>),
    /// The directory `inner` of an archive, which lies in the one from `origin` by way of the members in `nest`.
    Archive { origin: Origin, nest: Vec<Vec<u8>>, inner: Vec<u8> },
}

pub struct Mount {
    /// What it was called, and the absolute form of that.
    name: Vec<u8>,
    absolute: Vec<u8>,
    /// The absolute path at which it appears.
    pub point: Vec<u8>,
    pub target: Target,
}

/// Oldest first.
static MOUNTS: Shared<Vec<Arc<Mount>>> = Shared::new(Vec::new());
/// Counts the changes that outdate every route.
static GENERATION: AtomicU64 = AtomicU64::new(0);

pub fn generation() -> u64 {
    GENERATION.load(SeqCst)
}

pub fn next_generation() -> u64 {
    GENERATION.fetch_add(1, SeqCst)
}

pub fn snapshot() -> (u64, Vec<Arc<Mount>>) {
    (generation(), MOUNTS.read(Vec::clone))
}

pub fn count() -> usize {
    MOUNTS.read(Vec::len)
}

/// `dir` from the root and without links, as far as it is on the disk.
fn absolute_dir(dir: &[u8]) -> Vec<u8> {
    let dir = if dir.is_empty() || dir.ends_with(b"/") { dir.to_vec() } else { [dir, b"/"].concat() };
    let real = route::deepest_real(&dir).map_or(&dir[..os::root_len(&dir)], |(real, _)| real);
    let mut absolute = os::real_path(real).unwrap_or_else(|_| real.into());
    for part in name::components(&dir[real.len()..]) {
        match part {
            b"." => {}
            b".." => absolute.truncate(name::split_last(&absolute).0.len().max(os::root_len(&absolute))),
            _ => absolute = name::join(&absolute, part).into_owned(),
        }
    }
    absolute
}

/// `path` from the root, as far as it is on the disk without links. A last component that is a link stays one.
pub fn absolute_file(path: &[u8]) -> Vec<u8> {
    match name::split_leaf(path) {
        (_, b"" | b"." | b"..") => absolute_dir(path),
        (dir, leaf) => name::join(&absolute_dir(dir), leaf).into_owned(),
    }
}

/// Makes an archive or a directory, real or packed, appear at `dir`. Later mounts win.
pub fn mount(path: &[u8], dir: &[u8]) -> Result<()> {
    let real = |path: &[u8]| {
        let status = os::status(path).about(path)?;
        match status.kind {
            Kind::Directory => return Ok(Target::Directory(absolute_file(path))),
            Kind::File => cache::load_file(path, &status, true)?.ok_or_else(|| Error::os(libc::ENOENT, path))?,
            _ => return Err(Error::invalid(path, "not a regular file or a directory")),
        };
        Ok(Target::Archive { origin: Origin::of_file(path), nest: Vec::new(), inner: Vec::new() })
    };
    let packed = |place: Option<Place>| {
        let place = place.ok_or_else(|| Error::invalid(path, "it is only a mount point"))?;
        let (loaded, member, entry) = (place.loaded, &place.path()[..], place.entry);
        let nested = if entry.kind == Kind::File { loaded.nested(member, entry, true)? } else { None };
        let (loaded, inner) = nested.as_ref().map_or((loaded, member), |nested| (nested, &[]));
        Ok(Target::Archive { origin: loaded.origin.clone(), nest: loaded.nest.clone(), inner: inner.into() })
    };
    let (Served::Real(target) | Served::Packed(target)) = super::first(path, Want::Status, real, packed)?;
    add(path, absolute_file(&dos::spelled(path)), dir, target);
    Ok(())
}

/// Makes the archive in `source` appear at `dir`. It is unmounted by the source's name.
pub fn mount_source(source: Arc<dyn Source>, dir: &[u8]) -> Result<()> {
    let (id, name) = (next_generation(), source.name().to_vec());
    cache::load_source(id, &source)?;
    let target = Target::Archive { origin: Origin::Source(id, source), nest: Vec::new(), inner: Vec::new() };
    add(&name, name.clone(), dir, target);
    Ok(())
}

fn add(name: &[u8], absolute: Vec<u8>, dir: &[u8], target: Target) {
    let mount = Arc::new(Mount { name: name.into(), absolute, point: absolute_dir(&dos::spelled(dir)), target });
    let replaced: Vec<_> = MOUNTS.write(|mounts| {
        let replaced =
            mounts.extract_if(.., |old| old.absolute == mount.absolute && old.point == mount.point).collect();
        mounts.push(mount);
        replaced
    });
    if replaced.is_empty() {
        cache::forget_routes();
    } else {
        cache::flush();
    }
}

/// Undoes every mount of `path`. Files that are open stay readable.
pub fn unmount(path: &[u8]) -> Result<()> {
    let absolute = absolute_file(&dos::spelled(path));
    let removed: Vec<_> = MOUNTS.write(|mounts| {
        // After a chdir, the name that was mounted no longer spells the file.
        let by_name = !mounts.iter().any(|mount| mount.absolute == absolute);
        mounts.extract_if(.., |mount| if by_name { mount.name == path } else { mount.absolute == absolute }).collect()
    });
    if removed.is_empty() {
        return Err(Error::new(libc::ENOENT, path, "it is not mounted"));
    }
    cache::flush();
    Ok(())
}
