//! A `ppFile *` as the exports see it.

#[allow(unused_imports, reason = "only some features open streams of their own")]
pub use crate::stdio::open::{Opened, parse_mode};

pub use crate::stdio::handle::Handle;

use super::boundary::{guard, null_argument};
use crate::Result;
use crate::source::Source;
use crate::stdio::Stdio;
use crate::stdio::cfile::CFile;
use crate::stdio::handle::Locked;
use std::sync::Arc;

/// An open stream: a real file, or a member of an archive.
pub struct ppFile {
    _opaque: (),
}

impl Handle {
    /// A stream for C, until `ppfclose`.
    #[inline]
    pub fn create(name: &[u8], opened: Opened, text: bool) -> *mut ppFile {
        Box::into_raw(Self::new(name, opened, text)).cast()
    }
}

/// The stream argument of an export. The caller's pointer is null, or came from [`Handle::create`] and is not closed.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
pub struct Stream<'a>(Option<&'a Handle>);

impl<'a> Stream<'a> {
    #[inline]
    pub unsafe fn new(stream: *mut ppFile) -> Self {
        // SAFETY: see the type.
        Self(unsafe { stream.cast::<Handle>().as_ref() })
    }

    #[inline]
    pub fn handle(self) -> Result<&'a Handle> {
        self.0.ok_or_else(null_argument)
    }

    /// Runs `work` with the stream locked. Null gives `failure`.
    #[inline]
    pub fn locked<T>(self, failure: T, work: impl FnOnce(&Locked) -> T) -> T {
        match self.0 {
            Some(handle) => work(&handle.locked()),
            None => refuse_null(failure),
        }
    }

    /// Runs one of two bodies, by what the stream is. Each gives `failure` when it fails.
    #[inline]
    pub fn run<T: Copy + PartialEq>(
        self,
        failure: T,
        real: impl FnOnce(CFile) -> T,
        packed: impl FnOnce(&mut Stdio) -> Result<T>,
    ) -> T {
        self.locked(failure, |stream| stream.run(failure, real, packed))
    }

    /// Writes with `write`, which gives `failure` when it fails. A member refuses: EBADF, and the error flag.
    #[inline]
    pub fn write<T: Copy + PartialEq>(self, failure: T, write: impl Fn(CFile) -> T) -> T {
        self.write_directly(failure, &write)
            .unwrap_or_else(|| self.run(failure, write, |stdio| Err(stdio.refuse_write())))
    }

    /// See [`Handle::write_directly`].
    #[inline]
    pub fn write_directly<T: PartialEq>(self, failure: T, write: impl FnOnce(CFile) -> T) -> Option<T> {
        self.0?.write_directly(failure, write)
    }
}

/// Reports a null pointer, and gives `failure`.
#[cold]
pub fn refuse_null<T>(failure: T) -> T {
    guard(failure, || Err(null_argument()))
}

/// Frees a stream once any call that another thread is making on it has returned, and closes its file.
#[inline]
pub unsafe fn close(stream: *mut ppFile) -> Result<()> {
    // SAFETY: the caller gives up its stream.
    unsafe {
        let outcome = Stream::new(stream).handle()?.close();
        drop(Box::from_raw(stream.cast::<Handle>()));
        outcome
    }
}

/// Closes a stream, also after a failure, and gives all of its file as a source.
#[allow(dead_code, reason = "only some features mount streams")]
pub unsafe fn into_source(stream: *mut ppFile, name: &[u8]) -> Result<Arc<dyn Source>> {
    // SAFETY: the caller gives up its stream.
    unsafe {
        let source = Stream::new(stream).handle()?.locked().to_source(name);
        close(stream)?;
        source
    }
}
