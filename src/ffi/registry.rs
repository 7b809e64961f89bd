//! What belongs to a pointer whose type is not ours, such as a `FILE *`, a `DIR *` or a string.

use crate::os::Shared;
use hashbrown::HashMap;

/// Values by address.
pub struct Registry<T>(Shared<Option<HashMap<usize, T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Shared::new(None))
    }

    pub fn insert(&self, address: usize, value: T) {
        drop(self.0.write(|all| all.get_or_insert_default().insert(address, value)));
    }

    pub fn remove(&self, address: usize) -> Option<T> {
        self.0.write(|all| all.as_mut()?.remove(&address))
    }
}

impl<T: Clone> Registry<T> {
    pub fn get(&self, address: usize) -> Option<T> {
        self.0.read(|all| all.as_ref()?.get(&address).cloned())
    }
}
