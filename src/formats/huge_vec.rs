//! A vector for large tables and buffers, which reports a lack of memory and uses huge pages where it can.
#![allow(unsafe_code)]

use crate::os::Output;
use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// The size of a huge page. Filling memory 4 KiB at a time costs more in page faults than decoding into it does.
const HUGE_PAGE: usize = 2 << 20;

/// An allocation has failed.
#[derive(Debug)]
pub struct OutOfMemory;

/// Like `Vec<T>`, for a `T` that is not empty. The first `len` of the `capacity` places at `start` are initialised.
pub struct HugeVec<T: Copy> {
    start: NonNull<T>,
    len: usize,
    capacity: usize,
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl<T: Copy + Send> Send for HugeVec<T> {}
// SAFETY: a shared reference gives only shared access to the elements.
unsafe impl<T: Copy + Sync> Sync for HugeVec<T> {}

impl<T: Copy> Default for HugeVec<T> {
    fn default() -> Self {
        Self { start: NonNull::dangling(), len: 0, capacity: 0 }
    }
}

impl<T: Copy> HugeVec<T> {
    pub fn with_capacity(capacity: usize) -> Result<Self, OutOfMemory> {
        let layout = Self::layout(capacity).ok_or(OutOfMemory)?;
        if layout.size() == 0 {
            return Ok(Self::default());
        }
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or(OutOfMemory)?;
        #[cfg(target_os = "linux")]
        if layout.align() == HUGE_PAGE {
            // SAFETY: the range is ours, and this advice changes no content. It does not matter if it is refused.
            unsafe { libc::madvise(start.as_ptr().cast(), layout.size(), libc::MADV_HUGEPAGE) };
        }
        Ok(Self { start: start.cast(), len: 0, capacity })
    }

    fn layout(capacity: usize) -> Option<Layout> {
        let layout = Layout::array::<T>(capacity).ok()?;
        if cfg!(target_os = "linux") && layout.size() >= HUGE_PAGE / 2 {
            Some(layout.align_to(HUGE_PAGE).ok()?.pad_to_align())
        } else {
            Some(layout)
        }
    }

    #[inline]
    pub fn push(&mut self, element: T) -> Result<(), OutOfMemory> {
        self.extend_from_slice(&[element])
    }

    #[inline]
    pub fn extend_from_slice(&mut self, elements: &[T]) -> Result<(), OutOfMemory> {
        if elements.len() > self.capacity - self.len {
            self.grow(elements.len())?;
        }
        // SAFETY: there is room for the elements, and they cannot lie in a vector that is borrowed mutably.
        unsafe { self.start.as_ptr().add(self.len).copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        self.len += elements.len();
        Ok(())
    }

    #[cold]
    fn grow(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        let capacity = self.len.saturating_add(additional).saturating_mul(2);
        let mut grown = Self::with_capacity(capacity)?;
        grown.extend_from_slice(self)?;
        *self = grown;
        Ok(())
    }
}

impl HugeVec<u8> {
    /// A buffer of `len` zeros.
    pub fn zeroed(len: usize) -> Result<Self, OutOfMemory> {
        Self::with_capacity(len)?.filled(|room| Ok(room.zeroed())).map_err(|_| OutOfMemory)
    }

    /// Lets `fill` write the whole capacity, which is not cleared first. `fill` returns the bytes that it has written.
    pub fn filled(mut self, fill: impl FnOnce(&mut Output) -> crate::Result<&mut [u8]>) -> crate::Result<Self> {
        let start = self.start.as_ptr();
        // SAFETY: the allocation has this many bytes, and nothing else refers to it.
        let room = unsafe { std::slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), self.capacity) };
        let written = fill(Output::uninitialised(room))?;
        assert!(written.as_mut_ptr() == start, "the bytes are not those of the buffer");
        self.len = written.len();
        Ok(self)
    }
}

impl<T: Copy> Deref for HugeVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: these elements are initialised.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy> DerefMut for HugeVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: these elements are initialised, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Copy> Drop for HugeVec<T> {
    fn drop(&mut self) {
        if let Some(layout) = Self::layout(self.capacity).filter(|layout| layout.size() > 0) {
            // SAFETY: `with_capacity` allocated it with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr().cast(), layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_past_a_huge_page_keeps_the_elements() {
        let mut numbers = HugeVec::default();
        for number in 0..600_000_u32 {
            numbers.push(number).unwrap();
        }
        assert!(numbers.iter().copied().eq(0..600_000));
    }

    #[test]
    fn an_impossible_capacity_is_an_error() {
        assert!(HugeVec::<u64>::with_capacity(usize::MAX / 4).is_err());
    }
}
