//! Buffers that a thread reuses, so that reading a file neither allocates nor clears memory.

use crate::Result;
use crate::source::try_zeroed;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A thread keeps this many spare buffers at most: for stored and for decoded bytes, in a few sizes.
const MOST_SPARES: usize = 6;
const MOST_SPARE_BYTES: usize = 4 << 20;
const LARGEST_SPARE: usize = 2 << 20;

// The buffer that was used last is at the end.
thread_local!(static SPARES: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) });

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

    /// Takes the latest spare buffer of `len` to `largest` bytes, which is the likeliest to be cached, or makes one.
    fn reusing(len: usize, largest: usize) -> Result<Self> {
        let spare = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            let fitting = spares.iter().rposition(|store| (len..=largest).contains(&store.len()))?;
            Some(spares.remove(fitting))
        });
        let store = match spare {
            Ok(Some(store)) => store,
            // Room to spare lets the next, slightly larger need be met too.
            _ if len <= LARGEST_SPARE => try_zeroed(len.next_power_of_two())?,
            _ => try_zeroed(len)?,
        };
        Ok(Self { store, len })
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        if (1..=LARGEST_SPARE).contains(&self.store.len()) {
            keep_spare(std::mem::take(&mut self.store));
        }
    }
}

fn keep_spare(store: Vec<u8>) {
    let _ = SPARES.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        spares.push(store);
        while spares.len() > MOST_SPARES || spares.iter().map(Vec::len).sum::<usize>() > MOST_SPARE_BYTES {
            spares.remove(0);
        }
    });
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
