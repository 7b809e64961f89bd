//! Buffers that a thread reuses, so that reading a file neither allocates nor clears memory.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A thread keeps one buffer for stored bytes and one for decoded ones.
const KEPT: usize = 2;
const LARGEST_KEPT: usize = 2 << 20;

thread_local!(static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) });

/// Bytes of unspecified content, handed back to the thread when dropped.
#[derive(Default)]
pub struct Scratch {
    store: Vec<u8>,
    len: usize,
}

impl Scratch {
    /// A buffer for the length of one call, which may be larger than it looks.
    pub fn new(len: usize) -> Self {
        Self::reusing(len, usize::MAX)
    }

    /// A buffer that a handle keeps, and which therefore is not much larger than it looks.
    pub fn snug(len: usize) -> Self {
        // Past the largest block of a `.tre` it is a whole member, and new memory for each would cost more than decoding.
        Self::reusing(len, if len > 256 << 10 { usize::MAX } else { (2 * len).max(1 << 16) })
    }

    fn reusing(len: usize, most: usize) -> Self {
        let spare = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let fitting = spare.iter().position(|store| (len..=most).contains(&store.len()))?;
            Some(spare.swap_remove(fitting))
        });
        // Room to spare lets the next, slightly larger need be met too.
        let fresh = || vec![0; if len <= LARGEST_KEPT { len.next_power_of_two() } else { len }];
        Self { store: spare.ok().flatten().unwrap_or_else(fresh), len }
    }

    /// Gives it another length, for a handle to keep. The content is lost.
    pub fn reshape(&mut self, len: usize) {
        if len > self.store.len() {
            *self = Self::snug(len);
        }
        self.len = len;
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !(1..=LARGEST_KEPT).contains(&self.store.len()) {
            return;
        }
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < KEPT {
                spare.push(std::mem::take(&mut self.store));
            } else if let Some(least) = spare.iter_mut().min_by_key(|store| store.len())
                && least.len() < self.store.len()
            {
                std::mem::swap(least, &mut self.store);
            }
        });
    }
}

impl Deref for Scratch {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.store[..self.len]
    }
}

impl DerefMut for Scratch {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.store[..self.len]
    }
}
