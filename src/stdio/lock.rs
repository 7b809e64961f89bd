//! Keeping a stream to one thread at a time, also in a child of `fork` that lacks the thread which was using it.
#![allow(unsafe_code)]

use crate::os::shared::ThreadId;
use crate::{Error, Result, os};
use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicUsize, compiler_fence};
use std::time::Duration;

const NOBODY: usize = 0;

/// A waiting thread yields this many times, and then sleeps between its attempts.
const YIELDS: u32 = 20;
const SHORTEST_SLEEP: Duration = Duration::from_micros(20);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

fn is_gone(thread: usize) -> bool {
    NonZeroUsize::new(thread).is_some_and(|id| ThreadId(id).is_gone())
}

/// A recursive lock, like a `FILE`'s.
///
/// Waiters poll, so unlocking is a plain store, and `fork` leaves no queue of threads that the child lacks.
#[derive(Default)]
pub struct StreamLock {
    owner: AtomicUsize,
    /// How many more times than once the owner has taken it.
    depth: Cell<usize>,
    /// A thread that has waited long. It is the next owner, so that a busy thread cannot starve it.
    next_owner: AtomicUsize,
}

impl StreamLock {
    #[inline]
    pub fn lock(&self) {
        let me = ThreadId::current().0.get();
        if self.owner.load(Relaxed) == me {
            self.depth.set(self.depth.get() + 1);
        } else if self.owner.compare_exchange(NOBODY, me, Acquire, Relaxed).is_err() {
            self.wait(me);
        }
    }

    #[cold]
    fn wait(&self, me: usize) {
        let errno = os::errno();
        let mut yields = 0;
        let mut sleep = SHORTEST_SLEEP;
        while !self.try_take(me) {
            if yields < YIELDS {
                yields += 1;
                std::thread::yield_now();
                continue;
            }
            let _ = self.next_owner.compare_exchange(NOBODY, me, Relaxed, Relaxed);
            // Sleeping is a cancellation point, which the guard turns off.
            super::guard::guard((), || {
                std::thread::sleep(sleep);
                Ok(())
            });
            sleep = LONGEST_SLEEP.min(sleep * 2);
        }
        let next_owner = self.next_owner.load(Relaxed);
        if next_owner == me || is_gone(next_owner) {
            self.next_owner.store(NOBODY, Relaxed);
        }
        self.depth.set(0);
        os::set_errno(errno);
    }

    fn try_take(&self, me: usize) -> bool {
        let owner = self.owner.load(Acquire);
        if owner == me {
            return true;
        }
        (owner == NOBODY || is_gone(owner)) && self.owner.compare_exchange(owner, me, Acquire, Relaxed).is_ok()
    }

    /// Undoes one `lock`. It does nothing unless this thread holds the lock.
    pub fn unlock(&self) {
        if self.owner.load(Relaxed) == ThreadId::current().0.get() {
            self.release();
        }
    }

    #[inline]
    fn release(&self) {
        match self.depth.get() {
            0 => self.owner.store(self.next_owner.load(Relaxed), Release),
            depth => self.depth.set(depth - 1),
        }
    }

    /// Holds the lock until the result is dropped. Like the C library, it skips that while there is only one thread.
    #[inline]
    pub fn hold(&self) -> Option<Held<'_>> {
        if os::single_threaded() {
            return None;
        }
        self.lock();
        Some(Held(self))
    }
}

/// Unlocks when dropped.
pub struct Held<'a>(&'a StreamLock);

impl Drop for Held<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.release();
    }
}

/// A stream's state that can be put in order after a call on it stopped at an unknown point.
pub trait Recover {
    /// Leaks whatever may be half changed, and starts afresh.
    fn recover(&mut self);
}

/// A value behind a stream's lock, which notices when a call on it has not finished.
///
/// That happens when another thread forks, and when a callback uses the very stream that it is serving.
pub struct Exclusive<T> {
    /// The thread whose call is under way.
    user: AtomicUsize,
    value: UnsafeCell<ManuallyDrop<T>>,
}

impl<T: Recover> Exclusive<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self { user: AtomicUsize::new(NOBODY), value: UnsafeCell::new(ManuallyDrop::new(value)) }
    }

    /// Runs `work` on the value.
    ///
    /// # Safety
    /// The caller holds the stream's lock, or no other thread uses the stream.
    #[inline]
    pub unsafe fn with<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let earlier_user = self.user.load(Relaxed);
        if earlier_user != NOBODY && !is_gone(earlier_user) {
            return Err(Error::new(libc::EDEADLK, "", "the stream is in use by a call that has not returned"));
        }
        let _in_use = InUse::mark(&self.user);
        // SAFETY: no call on the value is under way in this thread, and the caller rules out other threads.
        let value = unsafe { &mut **self.value.get() };
        if earlier_user != NOBODY {
            value.recover();
        }
        work(value)
    }
}

impl<T> Drop for Exclusive<T> {
    #[inline]
    fn drop(&mut self) {
        if *self.user.get_mut() == NOBODY {
            // SAFETY: the value is whole, and is not used again.
            unsafe { ManuallyDrop::drop(self.value.get_mut()) };
        }
    }
}

/// Marks a call as under way. The fences keep the call's changes between the two marks, where `fork` must see them.
struct InUse<'a>(&'a AtomicUsize);

impl<'a> InUse<'a> {
    #[inline]
    fn mark(user: &'a AtomicUsize) -> Self {
        user.store(ThreadId::current().0.get(), Relaxed);
        compiler_fence(SeqCst);
        Self(user)
    }
}

impl Drop for InUse<'_> {
    #[inline]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.store(NOBODY, Relaxed);
    }
}
