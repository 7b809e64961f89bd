//! What a `PHYSFS_File *` points to, and the set of those that are open.

use crate::error::{Code, Result};
use crate::mount::{InUse, Mount};
use crate::stream::{Buffered, Stream};
use hashbrown::HashSet;
use ppfile::os::Shared;
use std::sync::Arc;

pub struct Handle {
    file: Buffered,
    /// This is last, so that the mount outlives its file.
    _mount: InUse,
}

/// The addresses of the open handles. Closing one twice is an error, and `PHYSFS_deinit` closes those that are left.
static OPEN: Shared<Option<HashSet<usize>>> = Shared::new(None);

impl Handle {
    pub fn create(stream: Box<dyn Stream>, mount: &Arc<Mount>, writes: bool) -> *mut Self {
        let handle = Box::new(Self { file: Buffered::new(stream, writes), _mount: InUse::new(mount) });
        Self::register(handle)
    }

    fn register(handle: Box<Self>) -> *mut Self {
        let handle = Box::into_raw(handle);
        OPEN.write(|open| open.get_or_insert_default().insert(handle.expose_provenance()));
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
        if !OPEN.write(|open| open.as_mut().is_some_and(|open| open.remove(&handle.addr()))) {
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
        let addresses: Vec<usize> = OPEN.read(|open| open.iter().flatten().copied().collect());
        let mut handles: Vec<*mut Self> = addresses.into_iter().map(std::ptr::with_exposed_provenance_mut).collect();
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
