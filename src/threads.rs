//! Work on several threads, none of which outlives the call that started it.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// No job uses more threads than this.
const MOST_THREADS: usize = 16;

static READ_THREADS: AtomicUsize = AtomicUsize::new(1);

/// Sets how many threads one large read may decode on. The caller's own thread counts as one.
pub fn set_read_threads(count: usize) {
    READ_THREADS.store(count.clamp(1, MOST_THREADS), Relaxed);
}

/// How many threads one large read may decode on.
pub fn read_threads() -> usize {
    READ_THREADS.load(Relaxed)
}

/// How many threads a job should use to keep every core busy.
pub fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// Runs `work` on `count` threads at once, the caller's among them, and waits for all of them to end.
///
/// Fewer run if the system has no thread to spare, so each call of `work` should take jobs from a shared queue until
/// that is empty.
pub fn run(count: usize, work: &(dyn Fn() + Sync)) {
    if count <= 1 {
        return work();
    }
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..count).map_while(spawn).collect();
        work();
        // The scope alone would wait for `work` to return, and not for the threads to exit.
        for helper in helpers {
            if let Err(panic) = helper.join() {
                resume_unwind(panic);
            }
        }
    });
}
