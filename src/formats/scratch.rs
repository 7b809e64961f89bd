//! Buffers that a thread reuses, so that reading a file neither allocates nor clears memory.

use crate::Result;
use crate::source::try_zeroed;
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
    /// A buffer for the length of one call. It may hold on to more memory than `len` bytes.
    pub fn try_new(len: usize) -> Result<Self> {
        Self::reusing(len, usize::MAX)
    }

    /// Like [`try_new`](Self::try_new), but panics when there is no memory.
    #[allow(dead_code)]
    pub fn new(len: usize) -> Self {
        Self::try_new(len).expect("out of memory")
    }

    /// Gives it another length, for a handle to keep. The content is lost.
    pub fn reshape(&mut self, len: usize) -> Result<()> {
        if len > self.store.len() {
            // Thousands of handles may be open, so each takes little more than it needs. A very large buffer is a whole
            // member, though, and new memory for each of those would cost more than decoding it.
            let largest = if len > 256 << 10 { usize::MAX } else { (2 * len).max(64 << 10) };
            *self = Self::reusing(len, largest)?;
        }
        self.len = len;
        Ok(())
    }

    /// Takes a spare buffer of `len` to `largest` bytes, or else makes one.
    fn reusing(len: usize, largest: usize) -> Result<Self> {
        let spare = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let fitting = spare.iter().position(|store| (len..=largest).contains(&store.len()))?;
            Some(spare.swap_remove(fitting))
        });
        let store = match spare {
            Ok(Some(store)) => store,
            // Room to spare lets the next, slightly larger need be met too.
            _ if len <= LARGEST_KEPT => try_zeroed(len.next_power_of_two())?,
            _ => try_zeroed(len)?,
        };
        Ok(Self { store, len })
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
