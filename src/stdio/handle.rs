//! What a `ppFile *` points to: a real `FILE` or a member, behind one lock.
#![allow(unsafe_code)]

use super::Stdio;
use super::cfile::CFile;
use super::guard::{guard, report};
use super::lock::{Exclusive, Held, Recover, StreamLock};
use super::open::{self, Opened, parse_mode};
use super::scan::{Scanner, Work};
use super::shortcut::Shortcut;
use super::window::Window;
use crate::error::Context;
use crate::source::{FileSource, Source};
use crate::vfs::{self, Access, Served};
use crate::{Error, Result, os};
use libc::c_int;
use smallvec::SmallVec;
use std::cell::{Cell, UnsafeCell};
use std::ffi::CStr;
use std::mem;
use std::ptr;
use std::sync::Arc;

/// An open stream. It stays at one address, and all but its lock is reached through [`Locked`].
#[repr(C)]
pub struct Handle {
    /// First, for the header: `own_window`, or the C library's window on a real file.
    window: Cell<*const Window>,
    own_window: Window,
    lock: StreamLock,
    real: Cell<Option<CFile>>,
    shortcut: Shortcut,
    /// Whether a change of mode must not make the open file writable.
    stays_read_only: Cell<bool>,
    /// What is read while there is no real file.
    packed: Exclusive<Packed>,
    scanner: Scanner,
    name: UnsafeCell<SmallVec<[u8; 128]>>,
}

/// A member's stream, if it is one. What cannot be read, such as a packed directory, is a stream whose reads fail.
struct Packed {
    stdio: Option<Stdio>,
    /// How many of its bytes the window showed when it was opened.
    shown: usize,
}

impl Recover for Packed {
    fn recover(&mut self) {
        self.shown = 0;
        if let Some(stdio) = &mut self.stdio {
            stdio.recover();
        }
    }
}

impl Handle {
    /// A stream on what has been opened. With `text`, a member's line ends are translated.
    ///
    /// A real file in `opened` must be open, and belongs to the stream from now on.
    #[inline]
    pub fn new(name: &[u8], opened: Opened, text: bool) -> Box<Self> {
        let (real, stdio) = split(opened, text);
        let handle = Box::write(
            Box::new_uninit(),
            Self {
                window: Cell::new(ptr::null()),
                own_window: Window::closed(),
                lock: StreamLock::default(),
                real: Cell::new(None),
                shortcut: Shortcut::new(real),
                stays_read_only: Cell::new(false),
                packed: Exclusive::new(Packed { stdio, shown: 0 }),
                scanner: Scanner::default(),
                name: UnsafeCell::new(SmallVec::new()),
            },
        );
        // SAFETY: no other thread has it yet.
        let stream = unsafe { handle.assume_locked() };
        stream.set_name(name);
        stream.set_real(real);
        drop(stream);
        handle
    }

    /// Takes the stream for one call.
    #[inline]
    pub fn locked(&self) -> Locked<'_> {
        Locked { handle: self, _held: self.lock.hold() }
    }

    /// Takes the stream for one call, without its lock.
    ///
    /// # Safety
    /// This thread holds the lock, or no other thread uses the stream.
    #[inline]
    pub unsafe fn assume_locked(&self) -> Locked<'_> {
        Locked { handle: self, _held: None }
    }

    /// Runs `write` on the real file with only that locked, if the stream allows it. It gives `failure` when it fails.
    #[inline]
    pub fn write_directly<T: PartialEq>(&self, failure: T, write: impl FnOnce(CFile) -> T) -> Option<T> {
        let result = self.shortcut.write(write)?;
        if result == failure {
            self.note_failed_write();
        }
        Some(result)
    }

    #[cold]
    fn note_failed_write(&self) {
        let errno = os::errno();
        report(Error::os(errno, self.locked().name()));
    }

    /// `fclose`, once any call that another thread is making has returned.
    ///
    /// # Safety
    /// Nothing is done with the handle afterwards but to drop it.
    #[inline]
    pub unsafe fn close(&self) -> Result<()> {
        let stream = self.locked();
        let real = self.real.get();
        // SAFETY: the caller vouches that neither file is used again.
        unsafe {
            if !real.is_some_and(|file| self.shortcut.keeps(file)) {
                self.shortcut.free_retired();
            }
            real.map_or(Ok(()), |file| file.close()).map_err(|error| error.or_of(&stream.name()))
        }
    }

    /// `flockfile`.
    pub fn lock(&self) {
        self.lock.lock();
        self.shortcut.end();
    }

    /// `funlockfile`.
    pub fn unlock(&self) {
        self.lock.unlock();
    }
}

#[inline]
fn split(opened: Opened, text: bool) -> (Option<CFile>, Option<Stdio>) {
    match opened {
        // SAFETY: the file is open until the stream closes it.
        Served::Real(file) => (unsafe { CFile::new(file) }, None),
        Served::Packed(reader) => (None, Some(Stdio::new(reader, text))),
    }
}

/// A stream that no other thread can use while this lives.
pub struct Locked<'a> {
    handle: &'a Handle,
    _held: Option<Held<'a>>,
}

impl<'a> Locked<'a> {
    /// The bytes that can be taken at once. They are good until another method is called.
    #[inline]
    pub fn window(&self) -> &'a Window {
        // SAFETY: it is the handle's own, or that of the real file, which is open.
        unsafe { &*self.handle.window.get() }
    }

    /// The path that it was opened by.
    pub fn name(&self) -> Vec<u8> {
        // SAFETY: the stream is locked, and no reference to the name outlives a method.
        unsafe { &*self.handle.name.get() }.to_vec()
    }

    #[inline]
    fn set_name(&self, name: &[u8]) {
        // SAFETY: as in `name`.
        let own = unsafe { &mut *self.handle.name.get() };
        own.clear();
        own.extend_from_slice(name);
    }

    #[inline]
    fn set_real(&self, real: Option<CFile>) {
        self.handle.window.set(real.and_then(CFile::window).unwrap_or(&raw const self.handle.own_window));
        self.handle.real.set(real);
    }

    /// Runs one of two bodies for a C caller, by what the stream is. Each gives `failure` when it fails.
    #[inline]
    pub fn run<T: PartialEq>(
        &self,
        failure: T,
        real: impl FnOnce(CFile) -> T,
        packed: impl FnOnce(&mut Stdio) -> Result<T>,
    ) -> T {
        let Some(file) = self.handle.real.get() else { return guard(failure, || self.with_stdio(packed)) };
        // This is outside the guard, so that a thread which waits on a pipe can be cancelled, as it can in stdio.
        let result = real(file);
        if result == failure {
            self.note_failure(file);
        }
        result
    }

    /// Like [`run`](Self::run), for a call that cannot fail on a real file.
    #[inline]
    pub fn run_infallible<T: Default>(&self, real: impl FnOnce(CFile) -> T, packed: impl FnOnce(&mut Stdio) -> T) -> T {
        match self.handle.real.get() {
            Some(file) => real(file),
            None => guard(T::default(), || self.with_stdio(|stdio| Ok(packed(stdio)))),
        }
    }

    /// Notes for `ppf_last_error` why a call on the real file has given its failure value, unless that is its end.
    #[cold]
    fn note_failure(&self, file: CFile) {
        let errno = os::errno();
        if errno != 0 && (file.has_failed() || !file.is_at_end()) {
            report(Error::os(errno, self.name()));
        }
    }

    /// Runs `work` on the member's stream, which first takes back what is left of the window and then shows it anew.
    #[inline]
    pub(super) fn with_stdio<T>(&self, work: impl FnOnce(&mut Stdio) -> Result<T>) -> Result<T> {
        let window = &self.handle.own_window;
        let in_turn = |packed: &mut Packed| {
            let stdio = packed.stdio.as_mut().ok_or_else(open::closed)?;
            stdio.consume(mem::take(&mut packed.shown).saturating_sub(window.close()));
            let outcome = work(stdio);
            let next = stdio.window();
            packed.shown = next.len();
            // SAFETY: whatever next changes the member's stream closes the window first.
            unsafe { window.open(next) };
            outcome
        };
        // SAFETY: the stream is locked.
        unsafe { self.handle.packed.with(in_turn) }.map_err(|error| error.or_of(&self.name()))
    }

    /// Gives `work` a `FILE` to scan. The stream then stands just after what was matched.
    #[inline]
    pub fn scan(&self, work: Work) -> c_int {
        if self.handle.real.get().is_none() {
            return self.handle.scanner.scan(self, work);
        }
        self.run(libc::EOF, |file| work(file.as_ptr()), |_| Ok(libc::EOF))
    }

    /// The handle itself, for a callback that runs while this lives.
    #[cfg(unix)]
    pub(super) fn handle(&self) -> &'a Handle {
        self.handle
    }

    /// The file's length, with what has been written and not yet flushed.
    pub fn size(&self) -> Result<u64> {
        match self.handle.real.get() {
            Some(file) => file.size().map_err(|error| error.or_of(&self.name())),
            None => self.with_stdio(|stdio| Ok(stdio.reader()?.size())),
        }
    }

    /// All of the file, to be read by offset. It does not depend on the stream.
    #[allow(dead_code, reason = "only some features mount streams")]
    pub fn to_source(&self, name: &[u8]) -> Result<Arc<dyn Source>> {
        if let Some(file) = self.handle.real.get() {
            if file.flush() != 0 {
                return Err(Error::os(os::errno(), name));
            }
            let duplicate = file.with_file(|file| file.try_clone()).about(name)?;
            return Ok(Arc::new(FileSource::new(duplicate, name)?));
        }
        let origin = self.with_stdio(|stdio| Ok(stdio.reader()?.origin().cloned()))?;
        Ok(vfs::member_source(origin.ok_or_else(|| Error::invalid(name, "this stream cannot be mounted"))?, name))
    }

    /// Refuses to make the file that is open now writable by a change of mode.
    #[allow(dead_code, reason = "only private trees ask for it")]
    pub fn keep_read_only(&self) {
        self.handle.stays_read_only.set(true);
    }

    /// `freopen`. Other threads wait for it, and so never find the stream closed unless it fails.
    pub fn reopen(&self, path: Option<&[u8]>, letters: &CStr) -> Result<()> {
        self.handle.shortcut.end();
        let Some(path) = path else {
            let outcome = self.change_mode(letters).map_err(|error| error.or_of(&self.name()));
            if outcome.is_err() {
                self.close_file()?;
            }
            return outcome;
        };
        // The old file is closed first, so that what was written to it is there to read.
        self.close_file()?;
        self.set_name(path);
        self.handle.stays_read_only.set(false);
        let mode = parse_mode(path, letters)?;
        let (real, stdio) = split(open::open(path, mode, letters)?, mode.text);
        self.set_real(real);
        self.replace_stdio(stdio)
    }

    fn change_mode(&self, letters: &CStr) -> Result<()> {
        let mode = parse_mode(b"", letters)?;
        if mode.access != Access::Read && self.handle.stays_read_only.get() {
            return Err(Error::new(libc::EROFS, "", "the mounts of a private tree are read-only"));
        }
        match self.handle.real.get() {
            Some(file) => {
                let outcome = file.reopen(None, letters);
                // The C library may have moved its window, or freed the whole stream.
                self.set_real(Some(file).filter(|_| outcome.is_ok() || CFile::OUTLIVES_FAILED_REOPEN));
                outcome
            }
            None if mode.access == Access::Read => self.with_stdio(|stdio| {
                stdio.restart(mode.text);
                Ok(())
            }),
            None => Err(open::read_only()),
        }
    }

    /// Closes the file, and like `freopen` ignores a failure. Every call on the stream then fails with `EBADF`.
    fn close_file(&self) -> Result<()> {
        self.replace_stdio(Some(Stdio::new(Err(open::closed()), false)))?;
        let Some(file) = self.handle.real.get() else { return Ok(()) };
        self.set_real(None);
        if self.handle.shortcut.keeps(file) {
            self.handle.shortcut.retire();
        } else {
            // SAFETY: the stream has just forgotten it.
            let _ = unsafe { file.close() };
        }
        Ok(())
    }

    fn replace_stdio(&self, stdio: Option<Stdio>) -> Result<()> {
        let replace = |packed: &mut Packed| {
            self.handle.own_window.close();
            Ok(mem::replace(packed, Packed { stdio, shown: 0 }))
        };
        // SAFETY: the stream is locked.
        unsafe { self.handle.packed.with(replace) }.map(drop)
    }
}
