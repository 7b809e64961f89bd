//! Large vectors that are about to be filled. Asking for their pages in one call is faster than a fault for each.
//!
//! Huge pages would be faster still on most machines, but in some virtual machines they take six times as long.
#![allow(unsafe_code)]

use crate::Result;
use crate::os::Output;
use crate::source::try_with_capacity;
use std::mem::MaybeUninit;

/// An empty vector with room for `capacity` elements, or `ENOMEM`.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut elements = try_with_capacity(capacity)?;
    populate(elements.spare_capacity_mut());
    Ok(elements)
}

/// `len` bytes that `fill` writes. They are not cleared first. `fill` returns what it has written.
pub fn filled(len: usize, fill: impl FnOnce(&mut Output) -> Result<&mut [u8]>) -> Result<Vec<u8>> {
    let mut bytes = with_capacity::<u8>(len)?;
    let room = &mut bytes.spare_capacity_mut()[..len];
    let start = room.as_ptr().cast::<u8>();
    let written = fill(Output::uninitialised(room))?;
    assert!(written.as_ptr() == start && written.len() == len, "the buffer was not filled");
    // SAFETY: `fill` has shown these very bytes to be initialised.
    unsafe { bytes.set_len(len) };
    Ok(bytes)
}

#[cfg(target_os = "linux")]
fn populate<T>(room: &mut [MaybeUninit<T>]) {
    /// This is a multiple of every page size.
    const ALIGNMENT: usize = 64 << 10;
    /// Less memory than this usually comes from pages that the process has already.
    const LEAST: usize = 512 << 10;
    if size_of_val(room) < LEAST {
        return;
    }
    let start = room.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
    let len = (size_of_val(room) - skipped) / ALIGNMENT * ALIGNMENT;
    // SAFETY: the range lies inside `room`, and the call changes no content. An old kernel refuses it, which is harmless.
    unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_POPULATE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn populate<T>(_room: &mut [MaybeUninit<T>]) {}
