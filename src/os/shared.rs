//! State that all threads share, and that a child process finds unlocked after `fork`.

use std::cell::UnsafeCell;
use std::sync::{PoisonError, RwLock};

/// One gate guards every [`Shared`], so that `fork` has one lock to take.
static GATE: RwLock<()> = RwLock::new(());

/// A value behind the process-wide gate.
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
        let _held = (!super::single_threaded()).then(|| {
            guard_fork();
            GATE.read().unwrap_or_else(PoisonError::into_inner)
        });
        // SAFETY: no writer runs while the gate is held for reading, or while there is no other thread.
        look(unsafe { &*self.0.get() })
    }

    /// Changes the value, while no other thread looks at any shared value.
    pub fn write<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        guard_fork();
        let _held = GATE.write().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: nobody else holds the gate.
        change(unsafe { &mut *self.0.get() })
    }
}

#[cfg(all(unix, not(target_os = "emscripten")))]
#[inline]
fn guard_fork() {
    use std::cell::Cell;
    use std::sync::RwLockWriteGuard;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    static REGISTERED: AtomicBool = AtomicBool::new(false);
    thread_local!(static HELD: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) });

    extern "C" fn before() {
        let _ = HELD.try_with(|held| held.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner))));
    }
    extern "C" fn after() {
        let _ = HELD.try_with(Cell::take);
    }
    if !REGISTERED.load(Relaxed) && !REGISTERED.swap(true, Relaxed) {
        // SAFETY: the handlers are plain functions, which the C library forgets if this library is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
    }
}

#[cfg(not(all(unix, not(target_os = "emscripten"))))]
fn guard_fork() {}
