//! What a `PHYSFS_File *` points to, and the set of those that are open.

use crate::error::{Code, Result};
use crate::mount::{InUse, Mount};
use crate::stream::{Buffered, Stream};
use hashbrown::HashSet;
use ppfile::os::Shared;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Handle {
    file: Buffered,
    /// This is last, so that the mount outlives its file.
    _mount: InUse,
}

/// The addresses of the open handles. Closing one twice is an error, and `PHYSFS_deinit` closes those that are left.
///
/// They are spread over several sets, so that threads seldom meet. A set is locked only inside `Shared::read`, which
/// `fork` waits for.
static OPEN: Shared<[Mutex<Option<HashSet<usize>>>; SETS]> = Shared::new([const { Mutex::new(None) }; SETS]);

const SETS: usize = 31;

fn with_set<T>(number: usize, work: impl FnOnce(&mut HashSet<usize>) -> T) -> T {
    OPEN.read(|sets| work(sets[number % SETS].lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default()))
}

impl Handle {
    pub fn create(stream: Box<dyn Stream>, mount: &Arc<Mount>, writes: bool) -> *mut Self {
        let handle = Box::new(Self { file: Buffered::new(stream, writes), _mount: InUse::new(mount) });
        Self::register(handle)
    }

    fn register(handle: Box<Self>) -> *mut Self {
        let handle = Box::into_raw(handle);
        with_set(handle.addr(), |open| open.insert(handle.expose_provenance()));
        handle
    }

    /// # Safety
    /// `handle` is NULL or open, and no other thread uses it meanwhile.
    #[inline]
    pub unsafe fn file<'a>(handle: *mut Self) -> Result<&'a mut Buffered> {
        // SAFETY: the caller vouches for it.
        unsafe { handle.as_mut() }.map(|handle| &mut handle.file).ok_or(Code::INVALID_ARGUMENT)
    }

    /// Takes a handle back from the program, if it is open.
    pub fn take(handle: *mut Self) -> Result<Box<Self>> {
        if !with_set(handle.addr(), |open| open.remove(&handle.addr())) {
            return Err(Code::INVALID_ARGUMENT);
        }
        // SAFETY: it came from `register`, and only one caller can have removed it.
        Ok(unsafe { Box::from_raw(handle) })
    }

    /// Closes a handle. One whose bytes cannot be written stays open.
    pub fn close(handle: *mut Self) -> Result<()> {
        let mut handle = Self::take(handle)?;
        let outcome = handle.file.sync();
        if outcome.is_err() {
            Self::register(handle);
        }
        outcome
    }

    /// Closes every handle. Those that write go first, so that a failure leaves the others usable.
    pub fn close_all() -> Result<()> {
        let addresses = (0..SETS).flat_map(|number| with_set(number, |open| open.clone()));
        let mut handles: Vec<*mut Self> = addresses.map(std::ptr::with_exposed_provenance_mut).collect();
        // SAFETY: they are open, and no other thread may use the library while it shuts down.
        handles.sort_by_key(|&handle| !unsafe { &*handle }.file.writes());
        for handle in handles {
            match Self::close(handle) {
                // An archiver's stream may have closed a handle of its own on the way.
                Ok(()) | Err(Code::INVALID_ARGUMENT) => {}
                Err(code) => return Err(code),
            }
        }
        Ok(())
    }
}
