//! What a `ppFile *` points to, and how a call gets at it.

use super::boundary::{self, guard, report};
use crate::os::scan::{Input, Scanner};
use crate::os::{self, cfile};
use crate::stream::{Access, Mode, Reader, Stdio};
use crate::vfs::{self, Served};
use crate::{Error, Result};
use libc::FILE;
use parking_lot::lock_api::RawReentrantMutex;
use parking_lot::{RawMutex, RawThreadId};
use smallvec::SmallVec;
use std::cell::{Cell, UnsafeCell};
use std::ffi::CStr;
use std::ptr::{self, NonNull};

/// An open stream: a real file, or a member of an archive.
pub struct ppFile {
    _opaque: (),
}

/// Bytes that the header's inline functions may take: `struct ppf_window` there.
#[repr(C)]
pub struct Window {
    next: Cell<*const u8>,
    end: Cell<*const u8>,
}

impl Window {
    /// The next byte, if there is one.
    #[inline]
    pub unsafe fn take(&self) -> Option<u8> {
        let next = self.next.get();
        // SAFETY: below `end` are the stream's own buffered bytes, and the caller has the stream to itself.
        (next < self.end.get()).then(|| unsafe {
            self.next.set(next.add(1));
            *next
        })
    }
}

/// A member's stream. What is neither real nor readable, such as a packed directory, is one whose reads fail.
pub struct Packed {
    pub stdio: Stdio,
    pub scanner: Option<Scanner>,
}

#[repr(C)]
pub struct Handle {
    /// First, for the header: `own`, or the C library's window on a real file.
    window: Cell<*const Window>,
    own: Window,
    /// Where glibc's window goes on to its write pointers. A member has no room to write.
    unwritable: [usize; 4],
    /// Where `own` started.
    lent: Cell<*const u8>,
    /// The real file, or null.
    pub real: Cell<*mut FILE>,
    lock: RawReentrantMutex<RawMutex, RawThreadId>,
    packed: UnsafeCell<Option<Packed>>,
    name: UnsafeCell<SmallVec<[u8; 128]>>,
}

/// What opening a path gives.
pub type Opened = Served<*mut FILE, Result<Reader>>;

#[inline(always)]
pub fn parse_mode(path: &[u8], mode: &CStr) -> Result<Mode> {
    Mode::parse(mode.to_bytes()).ok_or_else(|| Error::invalid(path, "the mode must start with r, w or a"))
}

/// `fopen` through the merged tree, with `real` for a real file.
#[inline]
pub fn open_with<R>(
    path: &[u8],
    access: Access,
    real: impl FnMut(&[u8]) -> Result<R>,
) -> Result<Served<R, Result<Reader>>> {
    if access == Access::Read {
        vfs::open_with(path, real)
    } else {
        vfs::create_with(path, access, real).map(Served::Real)
    }
}

impl Handle {
    #[inline(always)]
    pub fn create(name: &[u8], opened: Opened, text: bool) -> *mut ppFile {
        let handle = Box::into_raw(Box::new(Self {
            window: Cell::new(ptr::null()),
            own: Window { next: Cell::new(ptr::null()), end: Cell::new(ptr::null()) },
            unwritable: [0; 4],
            lent: Cell::new(ptr::null()),
            real: Cell::new(ptr::null_mut()),
            lock: RawReentrantMutex::INIT,
            packed: UnsafeCell::new(None),
            name: UnsafeCell::new(SmallVec::new()),
        }));
        // SAFETY: it has just been made.
        unsafe { (*handle).fill(name, opened, text) };
        handle.cast()
    }

    /// Gives an empty handle, which no other thread can use, its stream.
    #[inline(always)]
    unsafe fn fill(&self, name: &[u8], opened: Opened, text: bool) {
        // SAFETY: the handle is ours alone.
        let (packed, own_name) = unsafe { (&mut *self.packed.get(), &mut *self.name.get()) };
        own_name.extend_from_slice(name);
        self.window.set(&raw const self.own);
        match opened {
            Served::Packed(reader) => *packed = Some(Packed { stdio: Stdio::new(reader, text), scanner: None }),
            Served::Real(file) => {
                self.real.set(file);
                // SAFETY: the file is open.
                NonNull::new(unsafe { cfile::window(file) }).inspect(|theirs| self.window.set(theirs.as_ptr().cast()));
            }
        }
    }

    /// Makes it another stream. A real file that it had is the caller's to close.
    pub unsafe fn replace(&self, name: &[u8], opened: Opened, text: bool) {
        let _locked = self.hold(true);
        self.reclaim();
        self.real.set(ptr::null_mut());
        // SAFETY: the lock is held.
        unsafe {
            (*self.packed.get(), *self.name.get()) = (None, SmallVec::new());
            self.fill(name, opened, text);
        }
    }

    #[inline]
    pub unsafe fn of<'a>(stream: *mut ppFile) -> Result<&'a Self> {
        // SAFETY: the caller's pointer is null, or came from `create`.
        unsafe { boundary::borrow(stream.cast()) }
    }

    pub fn name(&self) -> &[u8] {
        // SAFETY: it changes only in `replace`, while no other call runs.
        unsafe { &*self.name.get() }
    }

    pub fn lock(&self) {
        self.lock.lock();
    }

    pub fn unlock(&self) {
        if self.lock.is_owned_by_current_thread() {
            // SAFETY: this thread holds it.
            unsafe { self.lock.unlock() };
        }
    }

    /// Holds the lock, if asked to and if there are other threads, until the result is dropped.
    #[inline]
    fn hold(&self, wanted: bool) -> impl Drop {
        struct Held<'a>(Option<&'a Handle>);
        impl Drop for Held<'_> {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: `hold` has locked it.
                self.0.inspect(|handle| unsafe { handle.lock.unlock() });
            }
        }
        Held((wanted && !os::single_threaded()).then_some(self).inspect(|handle| handle.lock()))
    }

    /// Closes the window, and says how much of it has been read.
    #[inline]
    fn reclaim(&self) -> usize {
        self.own.end.set(ptr::null());
        self.own.next.replace(ptr::null()).addr() - self.lent.replace(ptr::null()).addr()
    }

    /// The next byte of a member, if it is at hand.
    #[inline]
    pub unsafe fn take_byte(&self, locked: bool) -> Option<u8> {
        let _locked = self.hold(locked && self.real.get().is_null());
        // SAFETY: the window is locked or ours alone.
        unsafe { self.own.take() }
    }

    #[inline]
    unsafe fn with_packed<T>(&self, locked: bool, work: impl FnOnce(&mut Packed) -> Result<T>) -> Result<T> {
        let _locked = self.hold(locked);
        // SAFETY: the lock is held, or there is one thread, or the caller has said that it holds the lock.
        let packed = unsafe { &mut *self.packed.get() }.as_mut().ok_or_else(|| Error::os(libc::EBADF, ""))?;
        packed.stdio.consume(self.reclaim());
        let outcome = work(packed);
        let window = packed.stdio.window().as_ptr_range();
        self.lent.set(window.start);
        self.own.next.set(window.start);
        self.own.end.set(window.end);
        outcome
    }

    /// Notes for `ppf_last_error` why a call on the real file has given its failure value, unless that is its end.
    #[cold]
    fn note_failure(&self) {
        let (errno, file) = (os::errno(), self.real.get());
        // SAFETY: a real file is open.
        if errno != 0 && unsafe { libc::ferror(file) != 0 || libc::feof(file) == 0 } {
            report(Error::os(errno, self.name()));
        }
    }
}

/// Runs one of two bodies, by what `stream` is. `locked` says whether a member's lock must be taken.
#[inline]
pub unsafe fn dispatch_with<T: PartialEq>(
    stream: *mut ppFile,
    locked: bool,
    failure: T,
    real: impl FnOnce(*mut FILE) -> T,
    packed: impl FnOnce(&mut Packed) -> Result<T>,
) -> T {
    // SAFETY: the caller's pointer is null, or came from `create`.
    match unsafe { Handle::of(stream) } {
        Ok(handle) if !handle.real.get().is_null() => {
            let result = real(handle.real.get());
            // A call without a result, or one that only asks, cannot fail.
            if result == failure && size_of::<T>() > 1 {
                handle.note_failure();
            }
            result
        }
        // SAFETY: the caller says whether it holds the lock.
        handle => guard(failure, || {
            handle.and_then(|handle| {
                unsafe { handle.with_packed(locked, packed) }.map_err(|error| error.or_of(handle.name()))
            })
        }),
    }
}

/// As [`dispatch_with`], for the usual call, which locks and needs only the stream.
#[inline]
pub unsafe fn dispatch<T: PartialEq>(
    stream: *mut ppFile,
    failure: T,
    real: impl FnOnce(*mut FILE) -> T,
    packed: impl FnOnce(&mut Stdio) -> Result<T>,
) -> T {
    // SAFETY: passed on.
    unsafe { dispatch_with(stream, true, failure, real, |own| packed(&mut own.stdio)) }
}

impl Input for Stdio {
    fn fill(&mut self) -> Result<&[u8]> {
        Stdio::fill(self)
    }

    fn consume(&mut self, count: usize) {
        Stdio::consume(self, count);
    }

    #[cfg(windows)]
    fn peek(&mut self, limit: usize) -> Result<Vec<u8>> {
        Stdio::peek(self, limit)
    }
}
