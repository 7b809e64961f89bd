//! The `FILE *` of a member where the C library has custom streams.
#![allow(unsafe_code)]

use crate::error::Context;
use crate::formats::Reader;
use crate::os::{self, Shared};
use crate::stdio::cfile::{self, CFile, IS_GLIBC};
use crate::stdio::cookie::{self, Cookie};
use crate::stdio::lock::{Exclusive, Recover};
use crate::stdio::mode::has_letter;
use crate::stdio::open::{self, confirm_real, parse_mode, reopen_real};
use crate::vfs::{self, Access, Served};
use crate::{Error, Result};
use libc::{FILE, c_int};
use smallvec::SmallVec;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::File;
use std::io::{BufRead, Read, Seek, SeekFrom};
use std::mem;
use std::os::fd::AsRawFd;

/// Getting ready for wide reads decodes a member's start, and may copy all of it. That is worth it up to these sizes.
const LARGEST_PEEKED_BINARY: u64 = 64 << 10;
const LARGEST_PEEKED_TEXT: u64 = 16 << 20;

/// The C library does not tell us how much its caller wants. This is what it would read from a real file.
const USUAL_READ: usize = 4096;
const LARGEST_REAL_READ: usize = 32 << 10;

/// The address of each stream's bridge, by the address of the stream. On glibc the stream itself has room for that.
static BRIDGES: Shared<BTreeMap<usize, usize>> = Shared::new(BTreeMap::new());

/// The cookie of a member's stream.
struct Bridge {
    /// Its key in [`BRIDGES`], if it is there.
    key: Cell<Option<usize>>,
    content: Exclusive<Content>,
}

struct Content {
    path: SmallVec<[u8; 128]>,
    /// It is a real file after `fileno` or `freopen`, where a custom stream cannot become an ordinary one.
    reader: Served<File, Result<Reader>>,
    /// The bytes that were last read from that real file.
    lent: Vec<u8>,
    /// Whether `exec` closes the stream's descriptor, as the mode's letter `e` asks.
    closes_on_exec: bool,
}

impl Content {
    fn new(path: &[u8], letters: &CStr, reader: Served<File, Result<Reader>>) -> Self {
        let closes_on_exec = cfile::closes_on_exec(letters);
        Self { path: SmallVec::from_slice(path), reader, lent: Vec::new(), closes_on_exec }
    }

    fn lend(&mut self, most: usize) -> Result<*const [u8]> {
        match &mut self.reader {
            Served::Real(file) => {
                self.lent.resize(most.min(LARGEST_REAL_READ), 0);
                let len = file.read(&mut self.lent).about("")?;
                Ok(&self.lent[..len])
            }
            Served::Packed(Ok(reader)) => {
                let bytes: *const [u8] = reader.fill_for(USUAL_READ)?;
                reader.consume(bytes.len().min(most));
                Ok(bytes)
            }
            Served::Packed(Err(error)) => Err(error.clone()),
        }
    }

    fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        match &mut self.reader {
            Served::Real(file) => file.seek(to).about(""),
            Served::Packed(Ok(reader)) => reader.seek(to).about(""),
            Served::Packed(Err(_)) => Ok(0),
        }
    }

    /// Makes a copy that stands where the reader does.
    fn copy(&mut self) -> Result<File> {
        let reader = match &mut self.reader {
            Served::Real(file) => return file.try_clone().about(""),
            Served::Packed(reader) => reader.as_mut().map_err(|error| error.clone())?,
        };
        // The C library may still be reading the buffer in place.
        let mut copy = reader.with_buffer_set_aside(|reader| vfs::nameless_copy(reader, &self.path))?;
        copy.seek(SeekFrom::Start(reader.position())).about("")?;
        if !self.closes_on_exec {
            cfile::keep_across_exec(&copy)?;
        }
        Ok(copy)
    }

    /// The stream reads from this descriptor from now on, so that the two share a position.
    fn descriptor(&mut self) -> Result<c_int> {
        if let Served::Real(file) = &self.reader {
            return Ok(file.as_raw_fd());
        }
        let copy = self.copy()?;
        let descriptor = copy.as_raw_fd();
        self.reader = Served::Real(copy);
        Ok(descriptor)
    }
}

impl Recover for Content {
    fn recover(&mut self) {
        if let Served::Packed(reader) = &mut self.reader {
            Reader::recover(reader);
        }
    }
}

impl Bridge {
    /// The bridge behind `file`, if that is a member's stream. It lasts while the stream stays locked.
    fn of<'a>(file: CFile) -> Option<&'a Self> {
        let bridge = if IS_GLIBC {
            // SAFETY: the stream is open, and only `open` below makes this kind.
            unsafe { cookie::of(file.as_ptr()) }?
        } else {
            std::ptr::with_exposed_provenance(BRIDGES.read(|all| all.get(&file.as_ptr().addr()).copied())?)
        };
        // SAFETY: a bridge lives as long as it can be found.
        Some(unsafe { &*bridge })
    }

    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Content) -> Result<T>) -> Result<T> {
        // SAFETY: the stream is locked, both in the C library's callbacks and in the functions below.
        unsafe { self.content.with(|content| work(content).map_err(|error| error.or_of(&content.path))) }
    }

    /// Makes the stream read `content` from its start; without any, what it has been reading.
    fn restart(&self, file: CFile, content: Option<Content>) -> Result<()> {
        // SAFETY: the stream is open and locked.
        unsafe { cookie::forget(file.as_ptr(), 0) };
        file.forget_orientation();
        if let Some(content) = content {
            drop(self.with(|old| Ok(mem::replace(old, content)))?);
        }
        if file.seek(0, libc::SEEK_SET) == 0 { Ok(()) } else { Err(Error::os(os::errno(), "")) }
    }
}

impl Cookie for Bridge {
    fn lend(&self, most: usize) -> Result<*const [u8]> {
        self.with(|content| content.lend(most))
    }

    fn seek(&self, to: SeekFrom) -> Result<u64> {
        self.with(|content| content.seek(to))
    }

    fn real_copy(&self) -> Result<File> {
        self.with(Content::copy)
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        if let Some(key) = self.key.get() {
            BRIDGES.write(|all| all.remove(&key));
        }
    }
}

/// A stream that reads the member at `path`, for the caller to `fclose`.
pub fn open(path: &[u8], reader: Result<Reader>, letters: &CStr) -> Result<*mut FILE> {
    if cfile::opens_wide(letters) && reader.is_ok() {
        return super::open_copy(path, reader, letters);
    }
    let largest_peeked = if has_letter(letters.to_bytes(), b'b') { LARGEST_PEEKED_BINARY } else { LARGEST_PEEKED_TEXT };
    let may_peek = reader.as_ref().is_ok_and(|reader| reader.size() <= largest_peeked);
    let content = Content::new(path, letters, Served::Packed(reader));
    let bridge = Bridge { key: Cell::new(None), content: Exclusive::new(content) };
    let (file, bridge) = cookie::open_wide(bridge, may_peek).map_err(|error| error.or_of(path))?;
    if !IS_GLIBC {
        // SAFETY: the bridge lives until the stream is closed, and nobody else has that yet.
        unsafe { (*bridge).key.set(Some(file.addr())) };
        BRIDGES.write(|all| all.insert(file.addr(), bridge.expose_provenance()));
    }
    Ok(file)
}

/// `fileno`, for any stream. A member's descriptor belongs to the stream, which reads from it from then on.
pub fn descriptor(file: CFile) -> Result<c_int> {
    // `fileno` takes no lock, so it must not wait for an ordinary stream that another thread is reading.
    if Bridge::of(file).is_none() {
        return file.descriptor();
    }
    let _locked = file.hold();
    match Bridge::of(file) {
        None => file.descriptor(),
        // SAFETY: the stream is ours and locked, and the bridge is not used after this.
        Some(_) if IS_GLIBC => unsafe { cookie::give_descriptor(file.as_ptr()) },
        Some(bridge) => bridge.with(Content::descriptor),
    }
}

/// `freopen`, for any stream. The C library's own cannot be given a custom one.
pub fn reopen(path: Option<&[u8]>, letters: &CStr, file: CFile) -> Result<*mut FILE> {
    // Other threads must not see the steps in between. The lock can be held only if the stream outlives a failure.
    let is_bridge = Bridge::of(file).is_some();
    let _locked = if is_bridge || CFile::OUTLIVES_FAILED_REOPEN { Some(file.hold()) } else { None };
    match (Bridge::of(file), path) {
        (Some(bridge), Some(path)) => return reopen_bridge(bridge, path, letters, file),
        (Some(bridge), None) if parse_mode(b"", letters)?.access == Access::Read => change_mode(bridge, letters, file)?,
        (Some(_), None) => return Err(open::read_only()),
        (None, Some(path)) => reopen_real(path, letters, file)?,
        (None, None) => file.reopen(None, letters)?,
    }
    Ok(file.as_ptr())
}

/// `freopen` without a path, for a mode that only reads.
fn change_mode(bridge: &Bridge, letters: &CStr, file: CFile) -> Result<()> {
    if !cfile::opens_wide(letters) {
        return bridge.restart(file, None);
    }
    let mut copy = bridge.with(Content::copy)?;
    copy.rewind().about("")?;
    // SAFETY: the stream is ours and locked, and the bridge is not used after this.
    unsafe { cookie::detach(file.as_ptr()) };
    file.reopen_on(copy, letters, parse_mode(b"", letters)?)
}

fn reopen_bridge(bridge: &Bridge, path: &[u8], letters: &CStr, file: CFile) -> Result<*mut FILE> {
    if cfile::opens_wide(letters) {
        // SAFETY: the stream is ours and locked, and the bridge is not used after this.
        unsafe { cookie::detach(file.as_ptr()) };
        reopen_real(path, letters, file)?;
        return Ok(file.as_ptr());
    }
    let closed = Content::new(path, letters, Served::Packed(Err(open::closed())));
    bridge.restart(file, Some(closed))?;
    let access = parse_mode(path, letters)?.access;
    let reader = match open::open_with(path, access, |path| confirm_real(path, access))? {
        Served::Packed(reader) => Served::Packed(reader),
        Served::Real(real_path) if IS_GLIBC => {
            // SAFETY: the stream is ours and locked, and the bridge is not used after this.
            unsafe { cookie::detach(file.as_ptr()) };
            file.reopen(Some(&real_path), letters)?;
            return Ok(file.as_ptr());
        }
        Served::Real(real_path) if access == Access::Read => {
            Served::Real(File::open(os::path_of(&real_path)).about(path)?)
        }
        // This custom stream cannot become writable. It stays, closed, for a caller that ignores the result.
        Served::Real(real_path) => return cfile::open(&real_path, letters),
    };
    bridge.restart(file, Some(Content::new(path, letters, reader)))?;
    Ok(file.as_ptr())
}
