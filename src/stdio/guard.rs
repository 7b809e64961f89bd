//! Rust code that C calls, as an export or as a callback: errors and panics become `errno` and a message.

use crate::{Error, Result, os};
use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Makes `error` this thread's last, and sets `errno`.
pub fn report(error: Error) {
    let errno = error.errno();
    let _ = LAST_ERROR.try_with(|last| last.set(Some(error)));
    os::set_errno(errno);
}

/// The error that this thread has reported since it last asked, if any.
pub fn take_last_error() -> Option<Error> {
    LAST_ERROR.try_with(Cell::take).ok().flatten()
}

/// Whether this thread is inside one of our calls. It allocates nothing.
#[allow(dead_code, reason = "only the preload library asks")]
#[inline]
pub fn is_inside() -> bool {
    INSIDE.get()
}

/// Runs `work` for a C caller. An error or a panic gives `failure`. The thread cannot be cancelled meanwhile.
#[inline]
pub fn guard<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    static SILENCED: AtomicBool = AtomicBool::new(false);
    if !SILENCED.load(Relaxed) && !std::thread::panicking() && !SILENCED.swap(true, Relaxed) {
        silence_panics();
    }
    let outcome = INSIDE.with(|inside| {
        let was_inside = inside.replace(true);
        let _postponed = if was_inside { None } else { cancellation::postpone() };
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        inside.set(was_inside);
        outcome
    });
    match outcome {
        Ok(Ok(result)) => return result,
        Ok(Err(error)) => report(error),
        Err(panic) => report(internal_error(&*panic)),
    }
    failure
}

/// Keeps panics inside our calls off standard error. Those of a Rust host still reach its own hook.
#[cold]
fn silence_panics() {
    let hosts_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !INSIDE.get() {
            hosts_hook(panic);
        }
    }));
}

#[cold]
fn internal_error(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::damaged("", format!("internal error in ppfile: {}", text.unwrap_or("unknown")))
}

/// `pthread_cancel` would end a thread inside a C library call of ours, and Rust's frames do not survive that.
#[cfg(all(unix, not(any(target_os = "android", target_os = "emscripten"))))]
#[allow(unsafe_code)]
mod cancellation {
    use libc::c_int;

    unsafe extern "C" {
        safe fn ppf_c_disable_cancellation() -> c_int;
        safe fn ppf_c_restore_cancellation(state: c_int);
    }

    /// While this lives, a request to cancel the thread stays pending.
    pub struct Postponed(c_int);

    #[inline]
    pub fn postpone() -> Option<Postponed> {
        if crate::os::single_threaded() { None } else { Some(Postponed(ppf_c_disable_cancellation())) }
    }

    impl Drop for Postponed {
        #[inline]
        fn drop(&mut self) {
            ppf_c_restore_cancellation(self.0);
        }
    }
}

/// These platforms cannot cancel a thread.
#[cfg(not(all(unix, not(any(target_os = "android", target_os = "emscripten")))))]
mod cancellation {
    pub fn postpone() -> Option<()> {
        None
    }
}
