//! Threads.

use libc::c_int;

/// Sets how many threads one large read from a .tre may decode on, the caller's among them: 1, the default, to 16.
///
/// The read starts the threads and ends them. They also run the archive's cipher hooks and read callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_set_threads(count: c_int) {
    crate::threads::set_read_threads(usize::try_from(count).unwrap_or(1));
}
