//! State that all threads share, and what becomes of it when the process forks.
//!
//! Locks are taken in this order: a `ppFile`'s own, the C library's list of streams, a `FILE`'s own, and last the gate
//! of [`Shared`]. A `fork` waits until the gate is empty, and other threads then wait in front of it. The child takes the
//! streams' locks over from the threads that it does not have: see [`ThreadId::is_gone`].
//!
//! Other libraries' fork handlers may run between ours and the `fork`. They may call us, or wait for a thread that is
//! waiting at the gate. So the thread that forks may pass, and the others wait only for so long.

use std::cell::{Cell, UnsafeCell};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};

/// A thread's number, which no other thread of the process ever gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(pub NonZeroUsize);

static LAST_THREAD: AtomicUsize = AtomicUsize::new(0);
static LAST_THREAD_BEFORE_FORK: AtomicUsize = AtomicUsize::new(0);
static THREAD_THAT_FORKED: AtomicUsize = AtomicUsize::new(0);
static FORK_COUNT: AtomicUsize = AtomicUsize::new(0);

/// A number that is another in a child of `fork`.
///
/// Its handler is registered when the library is loaded. One that is registered during a `fork` would not run in that child.
#[inline]
pub fn fork_count() -> u64 {
    notice_if_child();
    FORK_COUNT.load(Relaxed) as u64
}

thread_local!(static THIS_THREAD: Cell<Option<ThreadId>> = const { Cell::new(None) });

impl ThreadId {
    /// The calling thread.
    #[inline]
    pub fn current() -> Self {
        THIS_THREAD.get().unwrap_or_else(Self::assign)
    }

    #[cold]
    fn assign() -> Self {
        let id = Self(NonZeroUsize::MIN.saturating_add(LAST_THREAD.fetch_add(1, Relaxed)));
        THIS_THREAD.set(Some(id));
        id
    }

    /// Whether this process is a child of `fork`, and the thread stayed behind in the parent.
    pub fn is_gone(self) -> bool {
        notice_if_child();
        self.0.get() <= LAST_THREAD_BEFORE_FORK.load(Relaxed) && self.0.get() != THREAD_THAT_FORKED.load(Relaxed)
    }
}

const LANES: usize = 8;

/// A lock on a cache line of its own.
#[repr(align(128))]
struct Lane(UnsafeCell<RwLock<()>>);

// SAFETY: a lock is replaced only in a child of `fork`, which has one thread.
unsafe impl Sync for Lane {}

impl Lane {
    #[inline]
    fn lock(&self) -> &RwLock<()> {
        // SAFETY: see `Sync`. The thread that replaces it is not using it.
        unsafe { &*self.0.get() }
    }
}

/// One gate guards every [`Shared`], so that `fork` can wait for them all.
///
/// A reader locks only its thread's lane, so that readers do not slow each other. A writer locks every lane.
static GATE: [Lane; LANES] = [const { Lane(UnsafeCell::new(RwLock::new(()))) }; LANES];

type ClosedGate = [RwLockWriteGuard<'static, ()>; LANES];

fn close_gate() -> ClosedGate {
    GATE.each_ref().map(|lane| lane.lock().write().unwrap_or_else(PoisonError::into_inner))
}

/// A `fork` that has not ended after this long is taken to be waiting for one of the threads at the gate.
const LONGEST_WAIT_FOR_FORK: Duration = Duration::from_secs(1);

static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static FORKS_BEGUN: AtomicUsize = AtomicUsize::new(0);
static FORK_IS_STUCK: AtomicBool = AtomicBool::new(false);

// While this thread forks, this is the ID of the parent process.
thread_local!(static FORKING_IN: Cell<Option<u32>> = const { Cell::new(None) });

/// Gives what `lock` gives, at a moment when no other thread is forking.
#[inline]
fn enter<Guard>(lock: impl Fn() -> Guard) -> Guard {
    notice_if_child();
    loop {
        let guard = lock();
        if !must_wait_for_fork() {
            return guard;
        }
        drop(guard);
        wait_for_fork();
    }
}

#[inline]
fn must_wait_for_fork() -> bool {
    FORKS_UNDER_WAY.load(Relaxed) > 0 && FORKING_IN.get().is_none() && !FORK_IS_STUCK.load(Relaxed)
}

#[cold]
fn wait_for_fork() {
    let fork = FORKS_BEGUN.load(Relaxed);
    let start = Instant::now();
    while must_wait_for_fork() && FORKS_BEGUN.load(Relaxed) == fork {
        if start.elapsed() > LONGEST_WAIT_FOR_FORK {
            FORK_IS_STUCK.store(true, Relaxed);
        }
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// Does our fork handler's work early, if another library's handler has called us first in the child.
#[inline]
fn notice_if_child() {
    if FORKS_UNDER_WAY.load(Relaxed) > 0 && FORKING_IN.get().is_some_and(|parent| parent != std::process::id()) {
        start_as_child();
    }
}

#[cold]
fn start_as_child() {
    FORKING_IN.set(None);
    FORKS_UNDER_WAY.store(0, Relaxed);
    FORK_COUNT.fetch_add(1, Relaxed);
    THREAD_THAT_FORKED.store(THIS_THREAD.get().map_or(0, |thread| thread.0.get()), Relaxed);
    LAST_THREAD_BEFORE_FORK.store(LAST_THREAD.load(Relaxed), Relaxed);
    // Another thread may have held a lane for a moment, to learn that it must wait.
    for lane in &GATE {
        // SAFETY: this is the only thread, and it is outside the gate.
        unsafe { lane.0.get().write(RwLock::new(())) };
    }
}

/// A value that all threads share, and that a child of `fork` never finds locked or half changed.
///
/// The closures must be short: no I/O, no callback, no other `Shared`, and no dropping of anything that might do
/// those. Return what is displaced, so that it is dropped outside.
#[derive(Default)]
pub struct Shared<T>(UnsafeCell<T>);

// SAFETY: the value is reached only with the gate held, as an `RwLock<T>` would have it.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// Shares `value`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Looks at the value. Any number of threads may do so at once.
    #[inline]
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        let _held = if super::single_threaded() {
            None
        } else {
            let lane = &GATE[ThreadId::current().0.get() % LANES];
            Some(enter(|| lane.lock().read().unwrap_or_else(PoisonError::into_inner)))
        };
        // SAFETY: no writer runs while a lane is held for reading, or while there is no other thread.
        look(unsafe { &*self.0.get() })
    }

    /// Changes the value, while no other thread looks at any shared value.
    pub fn write<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let _held = if super::single_threaded() { None } else { Some(enter(close_gate)) };
        // SAFETY: no other thread holds a lane, or there is no other thread.
        change(unsafe { &mut *self.0.get() })
    }
}

// This is not a module, since a linker takes from a static library only the modules that are referred to.
#[cfg(all(unix, not(target_os = "emscripten")))]
const _: () = {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    use super::stream_list;

    /// Runs when the library is loaded, before any of its locks can be taken.
    #[used]
    #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
    #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
    static ON_LOAD: extern "C" fn() = register_fork_handlers;

    extern "C" fn register_fork_handlers() {
        // An allocator registers its handlers when it is first used. It must lock itself after ours have emptied the gate.
        drop(std::hint::black_box(Box::new(0u8)));
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        stream_list::choose();
        // SAFETY: the handlers are plain functions, which the C library forgets if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
    }

    extern "C" fn before_fork() {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        stream_list::before_fork();
        FORKING_IN.set(Some(std::process::id()));
        FORKS_BEGUN.fetch_add(1, Relaxed);
        FORK_IS_STUCK.store(false, Relaxed);
        FORKS_UNDER_WAY.fetch_add(1, Relaxed);
        drop(close_gate());
    }

    extern "C" fn in_parent() {
        FORKING_IN.set(None);
        FORKS_UNDER_WAY.fetch_sub(1, Relaxed);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        stream_list::in_parent();
    }

    extern "C" fn in_child() {
        if FORKING_IN.get().is_some() {
            start_as_child();
        }
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        stream_list::in_child();
    }
};
