//! Opening what a path means, for reading.

use super::lookup::{Candidate, Whence};
use super::member_source::MemberSource;
use super::open_archive::OpenArchive;
use super::search::Want;
use super::trace::Trace;
use super::tree::Tree;
use crate::error::Context;
use crate::formats::{self, Archive, Entry, Origin, Reader};
use crate::os::{self, Kind};
use crate::source::{Bytes, FileSource, Source};
use crate::{Error, Result};
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What serves a path.
pub enum Served<R, P> {
    /// A real file, with what the caller's own attempt on it gave.
    Real(R),
    /// Something that exists only in an archive or by a mount.
    Packed(P),
}

impl Tree {
    /// Gives what `take` makes of the first candidate that is there. `verb` is for the trace.
    #[inline]
    pub(super) fn first<T>(
        &self,
        verb: &str,
        path: &[u8],
        want: Want,
        mut take: impl FnMut(Candidate, Whence) -> Result<T>,
    ) -> Result<T> {
        let mut taken = None;
        let mut trace = self.is_traced.load(Relaxed).then(Trace::default);
        let mut visitor = |candidate: Candidate, whence: Whence| {
            if let Some(trace) = &mut trace {
                trace.note(&candidate);
            }
            if let Candidate::Passed(..) = candidate {
                return Ok(false);
            }
            taken = Some(take(candidate, whence)?);
            Ok(true)
        };
        let mut outcome = self.search(path, want, &mut visitor);
        // Archives that are only being kept warm must not cost the program a descriptor that it needs.
        if outcome.as_ref().is_err_and(|error| error.errno() == libc::EMFILE) && self.free_descriptors() {
            outcome = self.search(path, want, &mut visitor);
        }
        if let Some(trace) = trace {
            trace.finish(verb, path, outcome.as_ref().err());
        }
        outcome?;
        taken.ok_or_else(|| Error::os(libc::ENOENT, path))
    }

    /// Opens `path` for reading, with `real` for a real file. A packed directory gives the error that reading it would.
    #[inline]
    pub fn open_with<R>(
        &self,
        path: &[u8],
        mut real: impl FnMut(&[u8]) -> Result<R>,
    ) -> Result<Served<R, Result<Reader>>> {
        self.first("open", path, Want::Anything, |candidate, _| match candidate {
            Candidate::Real(real_path) => real(real_path).map(Served::Real),
            #[cfg(feature = "private")]
            Candidate::Confined(..) => Err(Error::invalid(path, "a file in a private tree has no path of its own")),
            Candidate::Member(archive, entry) if entry.kind != Kind::Directory => {
                Ok(Served::Packed(Ok(open_member(archive, entry)?)))
            }
            // The Windows C runtime refuses to open a directory; the others wait for the first read.
            _ if cfg!(windows) => Err(Error::new(libc::EACCES, path, "it is a directory")),
            _ => Ok(Served::Packed(Err(Error::os(libc::EISDIR, path)))),
        })
    }

    /// Opens the file `path` for reading. A directory is `EISDIR`.
    pub fn open(&self, path: &[u8]) -> Result<Served<File, Reader>> {
        self.first("open", path, Want::Anything, |candidate, _| match candidate {
            Candidate::Member(archive, entry) if entry.kind != Kind::Directory => {
                open_member(archive, entry).map(Served::Packed)
            }
            other => open_on_disk(&other, path).map(Served::Real),
        })
    }

    /// A copy of a file's bytes.
    pub fn load(&self, path: &[u8]) -> Result<Bytes> {
        match self.open(path)? {
            Served::Real(file) => read_all(file, path),
            Served::Packed(reader) => reader.into_vec().map(Bytes::new),
        }
    }

    /// A file's bytes: mapped and checked for a large member that is stored as it is, and a copy otherwise.
    ///
    /// While they are mapped, the archive must not be truncated or overwritten in place.
    pub fn map(&self, path: &[u8]) -> Result<Bytes> {
        match self.open(path)? {
            Served::Real(file) => read_all(file, path),
            Served::Packed(reader) => reader.into_bytes(),
        }
    }

    /// A file, real or packed, to be read by offset.
    pub fn source(&self, path: &[u8]) -> Result<Arc<dyn Source>> {
        self.first("open", path, Want::Anything, |candidate, _| -> Result<Arc<dyn Source>> {
            match candidate {
                Candidate::Real(real_path) => Ok(Arc::new(FileSource::open(real_path)?)),
                Candidate::Member(archive, entry) if entry.kind == Kind::File => {
                    Ok(Arc::new(MemberSource::new(archive.archive.clone(), entry, path)))
                }
                other => Ok(Arc::new(FileSource::new(open_on_disk(&other, path)?, path)?)),
            }
        })
    }

    /// Opens the archive at `path`, which may itself lie in one.
    pub fn archive(&self, path: &[u8]) -> Result<Arc<dyn Archive>> {
        formats::open(&self.source(path)?, &self.options())
    }
}

#[inline]
fn open_member(archive: &OpenArchive, entry: Entry) -> Result<Reader> {
    Reader::open(Origin { archive: archive.archive.clone(), entry, device: archive.device })
}

/// Opens a candidate that is no packed file. Any directory is `EISDIR`.
fn open_on_disk(candidate: &Candidate, path: &[u8]) -> Result<File> {
    let file = match candidate {
        Candidate::Real(real_path) => File::open(os::path_of(real_path)).about(real_path)?,
        #[cfg(feature = "private")]
        Candidate::Confined(root, inner) => super::confined::open(root, inner).about(path)?,
        _ => return Err(Error::os(libc::EISDIR, path)),
    };
    match os::file_status(&file).about(path)?.kind {
        Kind::Directory => Err(Error::os(libc::EISDIR, path)),
        Kind::Special if !matches!(candidate, Candidate::Real(_)) => {
            Err(Error::new(libc::EACCES, path, "a private tree opens no device or pipe"))
        }
        _ => Ok(file),
    }
}

fn read_all(mut file: File, path: &[u8]) -> Result<Bytes> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut file, &mut bytes).about(path)?;
    Ok(Bytes::new(bytes))
}
