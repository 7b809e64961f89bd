//! Allocations whose size comes from a file. When one fails, that is `ENOMEM` and not the end of the process.
#![allow(unsafe_code)]

use crate::{Error, Result};
use std::alloc::{self, Layout};

#[cold]
fn out_of_memory() -> Error {
    Error::os(libc::ENOMEM, "")
}

/// `len` zeros. The system provides the pages of a large buffer only when they are used.
pub fn try_zeroed(len: usize) -> Result<Vec<u8>> {
    if len == 0 {
        return Ok(Vec::new());
    }
    let layout = Layout::array::<u8>(len).map_err(|_| out_of_memory())?;
    // SAFETY: the layout's size is not zero.
    let start = unsafe { alloc::alloc_zeroed(layout) };
    if start.is_null() {
        return Err(out_of_memory());
    }
    // SAFETY: the global allocator has given exactly `len` bytes, and all are initialised.
    Ok(unsafe { Vec::from_raw_parts(start, len, len) })
}

/// An empty vector with room for exactly `capacity` items.
pub fn try_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity).map_err(|_| out_of_memory())?;
    Ok(items)
}

/// Makes room for `more` items, so that pushing them allocates nothing.
pub fn try_reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| out_of_memory())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_enomem() {
        assert_eq!(try_zeroed(usize::MAX).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_with_capacity::<u64>(usize::MAX / 4).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_reserve(&mut vec![0u8], usize::MAX).unwrap_err().errno(), libc::ENOMEM);
        assert_eq!(try_zeroed(3).unwrap(), [0, 0, 0]);
    }
}
