//! Where a resource's bytes are, and keeping the names of loose files under their root.

use super::MediaType;
use crate::error::Context;
use crate::formats::{Archive, Entry, Reader, Verbatim};
use crate::os::{self, Kind};
use crate::source::{Slice, Source};
use crate::vfs::{self, Served};
use crate::{Error, Result, name};
use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::Arc;

/// What served a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// A file of its own.
    Loose,
    /// The game file, or the Blorb.
    Game,
    /// The numbered resource file with this digit.
    ResourceFile(u8),
    /// A local file that a debug build links to.
    Link,
    /// A Tetragon package.
    Package,
}

/// How to get at the bytes.
pub enum Location<'a> {
    /// Open the container as a path.
    File,
    /// They start at this offset of a source.
    Run(&'a Arc<dyn Source>, u64),
    /// They are a member of an archive.
    Member(&'a Arc<dyn Archive>, Entry),
}

/// A resource that has been found.
pub struct Found<'a> {
    /// The absolute path of the file that holds it.
    pub container: Cow<'a, CStr>,
    /// Where it starts in the container, unless that is a package.
    pub offset: u64,
    /// Its length.
    pub size: u64,
    /// Whether plain `fopen` of the container finds it at that offset.
    pub is_direct: bool,
    /// What served it.
    pub layer: Layer,
    /// What kind of file it is.
    pub media_type: MediaType,
    /// How to get at it.
    pub location: Location<'a>,
}

impl Found<'_> {
    /// The file at `relative`, which is [`confined`], under `root`.
    pub(super) fn loose(root: &[u8], relative: &[u8], layer: Layer) -> Result<Self> {
        let path = name::join(root, relative);
        let info = vfs::info(&path)?;
        match info.status.kind {
            Kind::File => Ok(Self {
                container: super::c_string(&path).into(),
                offset: 0,
                size: info.status.size,
                is_direct: !info.packed && os::status(&path).is_ok(),
                layer,
                media_type: MediaType::of(relative),
                location: Location::File,
            }),
            Kind::Directory => Err(Error::os(libc::EISDIR, path)),
            _ => Err(Error::invalid(path, "not a regular file")),
        }
    }

    /// Opens it, with `real` if it is a real file of its own.
    pub fn open_with<R>(&self, real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Result<Reader>>> {
        let member = match &self.location {
            Location::File => return vfs::open_with(self.container.to_bytes(), real),
            Location::Run(source, start) => Box::new(Verbatim(Slice::new(Arc::clone(source), *start, self.size)?)),
            Location::Member(archive, entry) => Arc::clone(archive).open(entry)?,
        };
        Ok(Served::Packed(Ok(Reader::new(member))))
    }

    /// Its bytes, unless there are more than `limit`.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        if self.size > limit {
            return Err(Error::new(
                libc::EFBIG,
                self.container.to_bytes(),
                format!("larger than its limit of {limit} bytes"),
            ));
        }
        match self.open_with(|path| std::fs::read(os::path_of(path)).about(path))? {
            Served::Real(bytes) => Ok(bytes),
            Served::Packed(reader) => reader?.into_vec(),
        }
    }
}

/// `path` without `.` and `..`, unless it could lead outside the directory that it starts from on any platform.
pub(super) fn confined(path: &[u8]) -> Result<Vec<u8>> {
    let refusal = |cause| Error::new(libc::EACCES, path, cause);
    let climbs_out = || refusal("refused: it climbs out of the resource directory");
    let portable = name::forward_slashes(path);
    let scheme = url_scheme(&portable);
    let has_drive = scheme.is_some_and(|scheme| scheme.len() == 1);
    if has_drive || portable.starts_with(b"/") {
        return Err(refusal("refused: an absolute path is no resource name"));
    }
    if scheme.is_some() {
        return Err(refusal("refused: a URL is no resource name"));
    }
    // What would climb out on Windows is refused everywhere, even where `\` is an ordinary character.
    let mut parts = resolve_dots(&portable).ok_or_else(climbs_out)?;
    if !vfs::dos_paths() {
        parts = resolve_dots(path).ok_or_else(climbs_out)?;
    }
    if parts.is_empty() || !parts.iter().all(|part| os::is_plain_name(part)) {
        return Err(Error::os(libc::ENOENT, path));
    }
    Ok(parts.join(&b'/'))
}

/// What stands before the first colon, if it has the form of a URL's scheme or of a drive letter.
fn url_scheme(path: &[u8]) -> Option<&[u8]> {
    let scheme = &path[..memchr::memchr(b':', path)?];
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    (scheme.first()?.is_ascii_alphabetic() && scheme.iter().all(is_allowed)).then_some(scheme)
}

/// The components that are left once `.` and `..` are applied, or `None` if a `..` leaves the start.
fn resolve_dots(path: &[u8]) -> Option<Vec<&[u8]>> {
    let mut parts = Vec::new();
    for part in name::components(path) {
        match part {
            b"." => {}
            b".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts)
}
