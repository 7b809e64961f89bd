//! The `FILE *` of a member where the C library has custom streams.

use crate::error::Context;
use crate::ffi::boundary::guard;
use crate::ffi::handle::parse_mode;
use crate::ffi::registry::Registry;
use crate::ffi::streams::seek_from;
use crate::os::cookie::{self, Cookie};
use crate::os::{self, cfile};
use crate::stream::{Access, Reader};
use crate::vfs::{self, Served};
use crate::{Error, Result};
use libc::{FILE, c_int};
use std::ffi::CStr;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;

/// The address of each stream's bridge, by the address of the stream.
static BRIDGES: Registry<usize> = Registry::new();

/// What a stream reads. It is a real file only after `freopen`.
type Content = Served<File, Result<Reader>>;

pub struct Bridge {
    file: usize,
    path: Vec<u8>,
    content: Content,
    /// A copy of the member, made when its descriptor is first asked for.
    copy: Option<File>,
}

impl Cookie for Bridge {
    fn read(&mut self, into: &mut [u8]) -> isize {
        guard(-1, || {
            let len = match &mut self.content {
                Served::Real(file) => file.read(into).about(&self.path),
                Served::Packed(reader) => reader.as_mut().map_err(|error| error.clone())?.read_some(into),
            };
            len.map(|len| len as isize)
        })
    }

    fn seek(&mut self, offset: i64, whence: c_int) -> i64 {
        guard(-1, || {
            let to = seek_from(offset, whence)?;
            let reached = match &mut self.content {
                Served::Real(file) => file.seek(to),
                Served::Packed(reader) => reader.as_mut().map_or(Ok(0), |reader| reader.seek(to)),
            };
            let reached = reached.about(&self.path)?;
            // As with a real file, seeking the stream moves its descriptor. Only asking where it stands does not.
            if let Some(copy) = self.copy.as_mut().filter(|_| to != SeekFrom::Current(0)) {
                copy.seek(SeekFrom::Start(reached)).about(&self.path)?;
            }
            Ok(reached as i64)
        })
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        BRIDGES.remove(self.file);
    }
}

pub fn open(path: &[u8], reader: Result<Reader>, _letters: &CStr) -> Result<*mut FILE> {
    let (file, bridge) =
        cookie::open(Bridge { file: 0, path: path.into(), content: Served::Packed(reader), copy: None })?;
    // SAFETY: nobody else has the stream yet.
    unsafe { (*bridge).file = file.addr() };
    BRIDGES.insert(file.addr(), bridge.expose_provenance());
    Ok(file)
}

pub fn is_bridge(file: *mut FILE) -> bool {
    BRIDGES.get(file.addr()).is_some()
}

/// Runs `work` on the bridge behind `file`, if that is one of ours.
unsafe fn with_bridge<T>(file: *mut FILE, work: impl FnOnce(&mut Bridge) -> T) -> Option<T> {
    let bridge = std::ptr::with_exposed_provenance_mut(BRIDGES.get(file.addr())?);
    // SAFETY: the stream is open, so its bridge lives; and with the stream locked no callback runs.
    unsafe {
        cfile::lock(file);
        let result = work(&mut *bridge);
        cfile::unlock(file);
        Some(result)
    }
}

/// `fileno`, if `file` is one of ours. The descriptor belongs to the stream.
pub unsafe fn descriptor(file: *mut FILE) -> Option<Result<c_int>> {
    let of_bridge = |bridge: &mut Bridge| match (&mut bridge.content, &bridge.copy) {
        (Served::Real(real), _) => Ok(real.as_raw_fd()),
        (_, Some(copy)) => Ok(copy.as_raw_fd()),
        (Served::Packed(reader), None) => {
            let reader = reader.as_mut().map_err(|error| error.clone())?;
            let mut copy = vfs::nameless_copy(reader, &bridge.path)?;
            copy.seek(SeekFrom::Start(reader.position())).about(&bridge.path)?;
            Ok(bridge.copy.insert(copy).as_raw_fd())
        }
    };
    // SAFETY: the caller's stream.
    unsafe { with_bridge(file, of_bridge) }
}

/// Makes one of our streams read `content` from its start; without any, what it has been reading.
unsafe fn restart(file: *mut FILE, content: Option<(&[u8], Content)>) -> Result<()> {
    // SAFETY: the caller's stream.
    unsafe {
        if let Some((path, content)) = content {
            with_bridge(file, |bridge| (bridge.path, bridge.content, bridge.copy) = (path.into(), content, None));
        }
        cookie::forget(file, 0);
        if cfile::seek(file, 0, libc::SEEK_SET) == 0 { Ok(()) } else { Err(Error::os(os::errno(), "")) }
    }
}

/// `freopen`. The C library's own crashes on a custom stream.
pub unsafe fn reopen(path: Option<&[u8]>, letters: &CStr, file: *mut FILE) -> Result<*mut FILE> {
    let access = parse_mode(path.unwrap_or_default(), letters)?.access;
    // SAFETY: the caller's stream.
    unsafe {
        let Some(path) = path else {
            return if access == Access::Read {
                restart(file, None).map(|()| file)
            } else {
                Err(Error::os(libc::EROFS, ""))
            };
        };
        restart(file, Some((path, Served::Packed(Err(Error::new(libc::EBADF, path, "the stream is closed"))))))?;
        if access != Access::Read {
            // A custom stream cannot become writable. The old one stays, closed, for a caller that ignores the result.
            return vfs::create_with(path, access, |path| cfile::open(path, letters));
        }
        let content = vfs::open_with(path, |path| File::open(os::path_of(path)).about(path))?;
        restart(file, Some((path, content))).map(|()| file)
    }
}
