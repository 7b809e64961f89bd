//! A lock of one set's own, which a child process never finds taken.

use crate::os::Shared;
use std::sync::{Mutex, PoisonError};

/// A mutex that is taken only inside the process-wide gate, which `fork` waits for.
///
/// The gate is held for reading, so work on one set does not keep other threads from opening files.
#[derive(Default)]
pub(crate) struct Lock<T>(Shared<Mutex<T>>);

impl<T> Lock<T> {
    #[cfg(feature = "tetragon")]
    pub fn new(value: T) -> Self {
        Self(Shared::new(Mutex::new(value)))
    }

    /// Runs `work` with the lock held. The rules of [`Shared`] apply: no I/O, no callback and no other lock.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.0.read(|mutex| work(&mut mutex.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}
