//! State that all threads share, and what becomes of it when the process forks.
//!
//! Locks are taken in this order: a `ppFile`'s own, the C library's list of streams, a `FILE`'s own, and last the gate
//! of [`Shared`]. `fork` waits for the list and the gate. The child takes the streams' locks over from the threads that
//! it does not have: see [`ThreadId::is_gone`].

use std::cell::{Cell, UnsafeCell};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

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
        self.0.get() <= LAST_THREAD_BEFORE_FORK.load(Relaxed) && self.0.get() != THREAD_THAT_FORKED.load(Relaxed)
    }
}

const LANES: usize = 8;

/// A lock on a cache line of its own.
#[repr(align(128))]
struct Lane(RwLock<()>);

/// One gate guards every [`Shared`], so that `fork` can wait for them all.
///
/// A reader locks only its thread's lane, so that readers do not slow each other. A writer locks every lane.
static GATE: [Lane; LANES] = [const { Lane(RwLock::new(())) }; LANES];

type ClosedGate = [RwLockWriteGuard<'static, ()>; LANES];

fn close_gate() -> ClosedGate {
    GATE.each_ref().map(|lane| lane.0.write().unwrap_or_else(PoisonError::into_inner))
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
            Some(lane.0.read().unwrap_or_else(PoisonError::into_inner))
        };
        // SAFETY: no writer runs while a lane is held for reading, or while there is no other thread.
        look(unsafe { &*self.0.get() })
    }

    /// Changes the value, while no other thread looks at any shared value.
    pub fn write<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let _held = if super::single_threaded() { None } else { Some(close_gate()) };
        // SAFETY: no other thread holds a lane, or there is no other thread.
        change(unsafe { &mut *self.0.get() })
    }
}

// This is not a module, since a linker takes from a static library only the modules that are referred to.
#[cfg(all(unix, not(target_os = "emscripten")))]
const _: () = {
    /// Runs when the library is loaded, before any of its locks can be taken.
    #[used]
    #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
    #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
    static ON_LOAD: extern "C" fn() = register_fork_handlers;

    /// What the thread that forks holds meanwhile.
    static HELD: Shared<Option<Held>> = Shared::new(None);

    struct Held(#[allow(dead_code, reason = "it is only dropped")] ClosedGate);

    // SAFETY: the thread that locked the gate is the one that unlocks it.
    unsafe impl Send for Held {}

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe extern "C" {
        fn _IO_list_lock();
        fn _IO_list_unlock();
        fn _IO_list_resetlock();
    }

    extern "C" fn register_fork_handlers() {
        // SAFETY: the handlers are plain functions, which the C library forgets if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
    }

    unsafe extern "C" fn before_fork() {
        // glibc locks its list only after this handler. By then `fflush(NULL)` may hold the list and be waiting for a
        // member's `FILE`, whose reader is waiting at the gate.
        // SAFETY: the lock is recursive, and the other two handlers release it.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        unsafe {
            _IO_list_lock();
        }
        let gate = close_gate();
        // SAFETY: this thread holds the gate.
        unsafe { *HELD.0.get() = Some(Held(gate)) };
    }

    unsafe fn open_gate() {
        // SAFETY: the caller holds the gate until what is taken here has been dropped.
        drop(unsafe { (*HELD.0.get()).take() });
    }

    unsafe extern "C" fn in_parent() {
        // SAFETY: `before_fork` has taken both locks.
        unsafe {
            open_gate();
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            _IO_list_unlock();
        }
    }

    unsafe extern "C" fn in_child() {
        FORK_COUNT.fetch_add(1, Relaxed);
        THREAD_THAT_FORKED.store(THIS_THREAD.get().map_or(0, |thread| thread.0.get()), Relaxed);
        LAST_THREAD_BEFORE_FORK.store(LAST_THREAD.load(Relaxed), Relaxed);
        // SAFETY: `before_fork` has taken both locks. glibc may have reset its own already, so that is not unlocked.
        unsafe {
            open_gate();
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            _IO_list_resetlock();
        }
    }
};
