//! Which file a path means: real files, then mounts, then archives found on the way. See `docs/paths.md`.

mod cache;
mod dos;
mod listing;
mod loaded;
mod member_source;
mod mounts;
mod names;
mod real_copy;
mod route;
mod search;
mod trace;
mod watch;
mod write;

pub use dos::{dos_paths, set_dos_paths};
pub use listing::{DirEntry, read_dir};
pub use mounts::{absolute_file, mount, mount_source, unmount};
pub use real_copy::{RealPath, allow_decrypted_on_disk, nameless_copy};
pub use write::create_with;

pub(crate) use cache::flush;

use crate::error::Context;
use crate::formats::{self, Archive};
use crate::os::{self, Kind, Status, Times};
use crate::source::{Bytes, FileSource, Source};
use crate::stream::Reader;
use crate::{Error, Result};
use member_source::MemberSource;
use search::{Candidate, Place, Want, search};
use std::sync::Arc;

static OPTIONS: os::Shared<Option<Arc<formats::ReadOptions>>> = os::Shared::new(None);

/// The keys and other options of the default tree.
pub fn options() -> Arc<formats::ReadOptions> {
    OPTIONS.read(Option::clone).unwrap_or_default()
}

/// Changes the options of the default tree. `change` is given a copy, and runs again if another thread got in first.
pub fn change_options<R>(mut change: impl FnMut(&mut formats::ReadOptions) -> Result<R>) -> Result<R> {
    let mut changed = (*options()).clone();
    let result = change(&mut changed)?;
    drop(OPTIONS.write(|options| options.replace(Arc::new(changed))));
    flush();
    Ok(result)
}

/// What serves a path.
pub enum Served<R, P> {
    /// A real file, with what the caller's own attempt on it gave.
    Real(R),
    /// Something that exists only in an archive or by a mount.
    Packed(P),
}

/// Tries `real` on each real path that `path` may mean, or else gives `packed` its place: `None` for a mount point.
#[inline]
fn first<R, P>(
    path: &[u8],
    want: Want,
    mut real: impl FnMut(&[u8]) -> Result<R>,
    mut packed: impl FnMut(Option<Place>) -> Result<P>,
) -> Result<Served<R, P>> {
    let (mut served, mut trace) = (None, trace::Trace::new(path, want));
    let mut seeker = |candidate: Candidate| {
        trace.note(&candidate);
        served = Some(match candidate {
            Candidate::Real(path) => Served::Real(real(path)?),
            Candidate::Member(place) => Served::Packed(packed(Some(place))?),
            Candidate::TowardsMount(_) => Served::Packed(packed(None)?),
            Candidate::Passed(_) => return Ok(false),
        });
        Ok(true)
    };
    let mut has_flushed = false;
    let outcome = loop {
        match search(path, want, &mut seeker) {
            // Archives that are only being kept warm must not cost the program a descriptor that it needs.
            Err(error) if error.errno() == libc::EMFILE && !has_flushed && flush() => has_flushed = true,
            outcome => break outcome,
        }
    };
    trace.finish(&outcome);
    outcome.and_then(|()| served.ok_or_else(|| Error::os(libc::ENOENT, path)))
}

/// Opens `path` for reading, with `real` for a real file. A directory gives the error that reading it would.
#[inline]
pub fn open_with<R>(path: &[u8], real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Result<Reader>>> {
    let packed = |place: Option<Place>| match place {
        Some(place) if place.entry.kind != Kind::Directory => place.loaded.archive.clone().open(&place.entry).map(Some),
        // The Windows C runtime refuses to open a directory; the others wait for the first read.
        _ if cfg!(windows) => Err(Error::new(libc::EACCES, path, "it is a directory")),
        _ => Ok(None),
    };
    Ok(match first(path, Want::File, real, packed)? {
        Served::Real(file) => Served::Real(file),
        Served::Packed(member) => Served::Packed(member.map(Reader::new).ok_or_else(|| Error::os(libc::EISDIR, path))),
    })
}

/// What `stat` says, of a real file or a packed one.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// Packed files are read-only, and have a device number that no real one has.
    pub status: Status,
    /// Whether it exists only in an archive or by a mount.
    pub packed: bool,
    /// Whether it has the "compressed" attribute.
    pub compressed: bool,
    /// Whether its content is encrypted.
    pub encrypted: bool,
}

/// Asks `real` about a real file, or else describes the packed one.
pub fn info_with<R>(path: &[u8], real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Info>> {
    first(path, Want::Status, real, |place| {
        let (entry, id, times) = match place {
            Some(Place { loaded, entry }) => (entry, (loaded.device, entry.id + 1), loaded.archive.times(&entry)?),
            None => (
                formats::Entry::plain(Kind::Directory, 0, 0),
                (u64::MAX, crate::name::folded_hash(path)),
                Times::default(),
            ),
        };
        let mode = if entry.kind == Kind::Directory { 0o040555 } else { 0o100444 };
        let status = Status { id, kind: entry.kind, size: entry.size, mode, owner: 0, links: 1, times };
        Ok(Info { status, packed: true, compressed: entry.compressed, encrypted: entry.encrypted })
    })
}

/// `stat`.
pub fn info(path: &[u8]) -> Result<Info> {
    Ok(match info_with(path, |path| os::status(path).about(path))? {
        Served::Real(status) => Info { status, packed: false, compressed: false, encrypted: false },
        Served::Packed(info) => info,
    })
}

/// `access`, with the usual `mode` bits: 4 to read, 2 to write, 1 to execute or search.
pub fn access(path: &[u8], mode: i32) -> Result<()> {
    if mode & !7 != 0 {
        return Err(Error::invalid(path, "not a mode for access"));
    }
    match info_with(path, |path| os::access(path, mode).about(path))? {
        // A packed directory can be written to: a file made there brings the real directory into being.
        Served::Packed(info) if info.status.kind == Kind::File && mode & 2 != 0 => Err(Error::os(libc::EROFS, path)),
        Served::Packed(info) if info.status.kind == Kind::File && mode & 1 != 0 => Err(Error::os(libc::EACCES, path)),
        _ => Ok(()),
    }
}

/// A file's bytes: mapped and checked for a large member that is stored as it is, and a copy otherwise.
pub fn load(path: &[u8]) -> Result<Bytes> {
    match open_with(path, |path| std::fs::read(os::path_of(path)).about(path))? {
        Served::Real(bytes) => Ok(Bytes::new(bytes)),
        Served::Packed(reader) => reader?.into_bytes(),
    }
}

/// A file, real or packed, to be read by offset.
pub fn source(path: &[u8]) -> Result<Arc<dyn Source>> {
    let packed = |place: Option<Place>| match place {
        Some(place) if place.entry.kind == Kind::File => {
            Ok(MemberSource::new(place.loaded.archive.clone(), place.entry, path))
        }
        _ => Err(Error::os(libc::EISDIR, path)),
    };
    Ok(match first(path, Want::File, FileSource::open, packed)? {
        Served::Real(file) => Arc::new(file),
        Served::Packed(member) => Arc::new(member),
    })
}

/// Opens the archive at `path`, which may itself lie in one.
pub fn archive(path: &[u8]) -> Result<Arc<dyn Archive>> {
    formats::open(&source(path)?, &options())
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

/// The layer that serves `path`, then those that it shadows. An archive that cannot be read ends the list.
pub fn which(path: &[u8]) -> (Vec<Layer>, Result<()>) {
    let mut layers = Vec::new();
    let outcome = search(path, Want::Status, &mut |candidate| {
        let layer = match candidate {
            Candidate::Real(path) => os::status(path).about(path).map(|_| Layer::Real(path.into()))?,
            Candidate::Member(place) => Layer::Member { archive: place.loaded.name().into(), member: place.path() },
            Candidate::TowardsMount(_) => Layer::MountPoint,
            Candidate::Passed(_) => return Ok(false),
        };
        if !layers.contains(&layer) {
            layers.push(layer);
        }
        Ok(false)
    });
    let outcome = outcome.or_else(|error| if error.is_absent() && !layers.is_empty() { Ok(()) } else { Err(error) });
    (layers, outcome)
}
