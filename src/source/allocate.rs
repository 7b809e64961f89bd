//! Allocations whose size comes from a file. When one fails, that is `ENOMEM` and not the end of the process.
#![allow(unsafe_code)]

use crate::{Error, Result};
use std::alloc::{self, Layout};

/// `ENOMEM`, in place of the error of any `try_reserve`.
#[cold]
pub fn out_of_memory<Cause>(_: Cause) -> Error {
    Error::os(libc::ENOMEM, "")
}

/// `len` zeros. The system provides the pages of a large buffer only when they are used.
pub fn try_zeroed(len: usize) -> Result<Vec<u8>> {
    if len == 0 {
        return Ok(Vec::new());
    }
    let layout = Layout::array::<u8>(len).map_err(out_of_memory)?;
    // SAFETY: the layout's size is not zero.
    let start = unsafe { alloc::alloc_zeroed(layout) };
    if start.is_null() {
        return Err(out_of_memory(()));
    }
    // SAFETY: the global allocator has given exactly `len` bytes, and all are initialised.
    Ok(unsafe { Vec::from_raw_parts(start, len, len) })
}

/// An empty vector with room for exactly `capacity` items.
pub fn try_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(out_of_memory)?;
    Ok(items)
}

/// Makes room for `more` items, so that pushing them allocates nothing.
#[inline]
pub fn try_reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(out_of_memory)
}

/// Appends one item.
#[inline]
pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    try_reserve(items, 1)?;
    items.push(item);
    Ok(())
}

/// Appends a copy of `more`.
#[inline]
pub fn try_append<T: Copy>(items: &mut Vec<T>, more: &[T]) -> Result<()> {
    try_reserve(items, more.len())?;
    items.extend_from_slice(more);
    Ok(())
}

/// `len` items, each of which `make` gives.
pub fn try_filled<T>(len: usize, make: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut items = try_with_capacity(len)?;
    items.resize_with(len, make);
    Ok(items)
}

/// All of `items` in a vector.
pub fn try_collect<T>(mut items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut all = try_with_capacity(items.size_hint().0)?;
    items.try_for_each(|item| try_push(&mut all, item))?;
    Ok(all)
}

/// A large value on the heap.
pub fn try_box<T>(value: T) -> Result<Box<T>> {
    let mut one = try_with_capacity(1)?;
    one.push(value);
    // SAFETY: a slice of one item has the layout of that item.
    Ok(unsafe { Box::from_raw(Box::into_raw(one.into_boxed_slice()).cast()) })
}

/// Fails unless this much memory can be had. Call it before a library that aborts or panics when an allocation fails.
///
/// It is the last resort, because another thread may take the memory before the library does.
pub fn check_memory(bytes: usize) -> Result<()> {
    // An allocation that is never used could be optimised away.
    std::hint::black_box(try_with_capacity::<u8>(bytes)?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_enomem() {
        assert_eq!(try_zeroed(usize::MAX).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_with_capacity::<u64>(usize::MAX / 4).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_reserve(&mut vec![0u8], usize::MAX).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_filled(usize::MAX, || 0u8).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_collect(0..usize::MAX).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(*try_box([7u64; 3]).unwrap(), [7, 7, 7]);
        assert_eq!(try_zeroed(3).unwrap(), [0, 0, 0]);
    }
}
