//! Locking glibc's list of streams early in a `fork`, where the program has an allocator of its own.
//!
//! glibc locks the list after every fork handler, and before its own allocator. Another allocator has locked itself by
//! then. `fflush(NULL)` may hold the list and be waiting for a member's `FILE`, whose reader is waiting for memory.
//!
//! With glibc's allocator we leave the list alone: another library's handler may wait for a thread that is in `fopen`.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

unsafe extern "C" {
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn _IO_list_resetlock();
}

static IS_LOCKED_EARLY: AtomicBool = AtomicBool::new(false);

/// Where the program or library that holds `function` is loaded. It is `None` in a static program.
fn home_of(function: *const c_void) -> Option<*mut c_void> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: the call fills the structure unless it gives 0.
    unsafe { (libc::dladdr(function, info.as_mut_ptr()) != 0).then(|| info.assume_init().dli_fbase) }
}

/// Whether `malloc` is the C library's own.
pub fn malloc_is_plain() -> bool {
    home_of(libc::malloc as *const c_void) == home_of(_IO_list_lock as *const c_void)
}

/// Looks at the allocator, which cannot be done safely in a fork handler.
pub fn choose() {
    IS_LOCKED_EARLY.store(!malloc_is_plain(), Relaxed);
}

pub fn before_fork() {
    if IS_LOCKED_EARLY.load(Relaxed) {
        // SAFETY: the lock is recursive, and the other two handlers release it.
        unsafe { _IO_list_lock() };
    }
}

pub fn in_parent() {
    if IS_LOCKED_EARLY.load(Relaxed) {
        // SAFETY: `before_fork` has taken the lock.
        unsafe { _IO_list_unlock() };
    }
}

pub fn in_child() {
    if IS_LOCKED_EARLY.load(Relaxed) {
        // SAFETY: this is the only thread. glibc may have reset the lock already, so it is not unlocked.
        unsafe { _IO_list_resetlock() };
    }
}
