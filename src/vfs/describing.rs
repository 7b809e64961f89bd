//! Saying what a path is, and which layers have it.

use super::directory::Directory;
use super::layer::Rank;
use super::lookup::{Candidate, Whence};
use super::reading::Served;
use super::search::Want;
use super::tree::Tree;
use crate::error::Context;
use crate::formats::{Archive, Entry, Origin};
use crate::os::{self, Kind, Status, Times};
use crate::{Error, Result, name};
use std::sync::Arc;

/// The device number of every packed directory. Several archives can make up one, so it is none of theirs.
const DIRECTORY_DEVICE: u64 = u64::MAX >> 1;

/// What `stat` says, of a real file or a packed one.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// A packed file looks as it would on a read-only mount, with a device number that no real one has.
    pub status: Status,
    /// Whether it exists only in an archive or by a mount.
    pub packed: bool,
    /// Whether it has the "compressed" attribute.
    pub compressed: bool,
    /// Whether its content is encrypted.
    pub encrypted: bool,
}

/// Where the winning layer has a path.
pub enum Place {
    /// It is the real file at this path.
    Real(Vec<u8>),
    /// It is at this path in a private tree's mounted directory.
    #[cfg(feature = "private")]
    Confined(Arc<cap_std::fs::Dir>, std::path::PathBuf),
    /// It is a member of an archive.
    Member(Arc<dyn Archive>, Entry),
    /// It is a directory that exists because something is mounted below it.
    MountPoint,
}

/// What serves a path.
pub struct Found {
    /// The name of the mount that has it, if one does.
    pub mount: Option<Arc<[u8]>>,
    /// Where it is.
    pub place: Place,
}

/// One of the layers that have a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layer {
    /// The real file at this path.
    Real(Vec<u8>),
    /// A member of an archive.
    Member {
        /// The archive's name.
        archive: Vec<u8>,
        /// The member's path in it.
        member: Vec<u8>,
    },
    /// A directory that exists because something is mounted below it.
    MountPoint,
}

/// The inode number of the packed directory `name` in `parent`. It is the same by whichever way that is reached.
pub(super) fn directory_inode(parent: &Directory, name: &[u8]) -> u64 {
    (xxhash_rust::xxh3::xxh3_64(&name::join(&parent.path, name)) >> 1).max(1)
}

/// What `stat` says of a member.
pub fn info_of(Origin { archive, entry, device }: &Origin) -> Result<Info> {
    let executable = archive.permissions(entry)?.map_or(0, |bits| bits & 0o111);
    let mode = if entry.kind == Kind::Directory { 0o040755 } else { 0o100644 | executable };
    let times = archive.times(entry)?;
    let status =
        Status { id: (*device, entry.id + 1), kind: entry.kind, size: entry.size, mode, owner: 0, links: 1, times };
    Ok(Info { status, packed: true, compressed: entry.compressed, encrypted: entry.encrypted })
}

/// What `stat` says of a candidate that is not on the disk.
fn describe_packed(candidate: &Candidate, whence: Whence) -> Result<Info> {
    let mut info = match candidate {
        Candidate::Member(archive, entry) => {
            info_of(&Origin { archive: archive.archive.clone(), entry: *entry, device: archive.device })?
        }
        _ => {
            let times = Times::default();
            let status =
                Status { id: (0, 0), kind: Kind::Directory, size: 0, mode: 0o040755, owner: 0, links: 1, times };
            Info { status, packed: true, compressed: false, encrypted: false }
        }
    };
    if let Some((parent, name)) = whence.place.filter(|_| info.status.kind == Kind::Directory) {
        info.status.id = (DIRECTORY_DEVICE, directory_inode(parent, name));
    }
    Ok(info)
}

/// What `stat` says of a candidate that is on the disk, or `None` for another.
fn status_on_disk(candidate: &Candidate, path: &[u8]) -> Result<Option<Status>> {
    match candidate {
        Candidate::Real(real_path) => os::status(real_path).about(path).map(Some),
        #[cfg(feature = "private")]
        Candidate::Confined(root, inner) => super::confined::status(root, inner).about(path).map(Some),
        _ => Ok(None),
    }
}

impl Tree {
    /// Asks `real` about a real file, or else describes the packed one.
    pub fn info_with<R>(&self, path: &[u8], mut real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Info>> {
        self.first("stat", path, Want::Anything, |candidate, whence| {
            if let Candidate::Real(real_path) = candidate {
                return real(real_path).map(Served::Real);
            }
            match status_on_disk(&candidate, path)? {
                Some(status) => Ok(Served::Packed(Info { status, packed: false, compressed: false, encrypted: false })),
                None => describe_packed(&candidate, whence).map(Served::Packed),
            }
        })
    }

    /// `stat`.
    pub fn info(&self, path: &[u8]) -> Result<Info> {
        Ok(match self.info_with(path, |path| os::status(path).about(path))? {
            Served::Real(status) => Info { status, packed: false, compressed: false, encrypted: false },
            Served::Packed(info) => info,
        })
    }

    /// `access`, with the usual `mode` bits: 4 to read, 2 to write, 1 to execute or search.
    pub fn access(&self, path: &[u8], mode: i32) -> Result<()> {
        if mode & !7 != 0 {
            return Err(Error::invalid(path, "not a mode for access"));
        }
        match self.info_with(path, |path| os::access(path, mode).about(path))? {
            // A packed directory can be written to: a file made there brings the real directory into being.
            Served::Packed(Info { status, .. }) if status.kind == Kind::File => {
                if mode & 2 != 0 {
                    Err(Error::os(libc::EROFS, path))
                } else if mode & 1 != 0 && status.mode & 0o111 == 0 {
                    Err(Error::os(libc::EACCES, path))
                } else {
                    Ok(())
                }
            }
            _ => Ok(()),
        }
    }

    /// `realpath`: the absolute path in this tree, without links, `.` or `..`.
    pub fn canonical(&self, path: &[u8]) -> Result<Vec<u8>> {
        self.first("stat", path, Want::Anything, |candidate, whence| {
            if let (Candidate::Real(real_path), Rank::Real) = (&candidate, whence.rank) {
                return os::real_path(real_path).about(path);
            }
            status_on_disk(&candidate, path)?;
            whence.canonical_path().ok_or_else(|| Error::os(libc::ENOENT, path))
        })
    }

    /// What serves `path`, and by which mount.
    pub fn find(&self, path: &[u8]) -> Result<Found> {
        self.first("stat", path, Want::Anything, |candidate, whence| {
            status_on_disk(&candidate, path)?;
            let place = match candidate {
                Candidate::Real(real_path) => Place::Real(real_path.into()),
                #[cfg(feature = "private")]
                Candidate::Confined(root, inner) => Place::Confined(root.clone(), os::path_of(inner).into_owned()),
                Candidate::Member(archive, entry) => Place::Member(archive.archive.clone(), entry),
                Candidate::TowardsMount(_) | Candidate::Passed(..) => Place::MountPoint,
            };
            Ok(Found { mount: whence.mount.map(|mount| mount.name.clone()), place })
        })
    }

    /// The layer that serves `path`, then those that it shadows. An archive that cannot be read ends the list.
    pub fn which(&self, path: &[u8]) -> (Vec<Layer>, Result<()>) {
        let mut layers = Vec::new();
        let mut real_files = Vec::new();
        let outcome = self.search(path, Want::Anything, &mut |candidate, _| {
            // One real file may be offered under two of its paths.
            if let Some(status) = status_on_disk(&candidate, path)? {
                if real_files.contains(&status.id) {
                    return Ok(false);
                }
                real_files.push(status.id);
            }
            let layer = match candidate {
                Candidate::Real(real_path) => Layer::Real(real_path.into()),
                #[cfg(feature = "private")]
                Candidate::Confined(_, inner) => Layer::Real(inner.into()),
                Candidate::Member(archive, entry) => {
                    Layer::Member { archive: archive.name().into(), member: archive.archive.path(&entry) }
                }
                Candidate::TowardsMount(_) => Layer::MountPoint,
                Candidate::Passed(..) => return Ok(false),
            };
            if !layers.contains(&layer) {
                layers.push(layer);
            }
            Ok(false)
        });
        let is_found = !layers.is_empty();
        (layers, outcome.or_else(|error| if is_found && error.is_absent() { Ok(()) } else { Err(error) }))
    }
}
