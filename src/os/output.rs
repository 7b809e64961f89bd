//! A buffer that is written before it is read, such as the one that a C caller passes to `fread`.

use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};
use std::slice::SliceIndex;

/// Bytes that may be uninitialised. They can be written, and read only through what a write returns.
///
/// No method stores an uninitialised byte, so an ordinary `&mut [u8]` can safely be lent out as one.
#[repr(transparent)]
pub struct Output([MaybeUninit<u8>]);

impl Output {
    /// Lends out ordinary bytes.
    #[inline]
    pub fn new(bytes: &mut [u8]) -> &mut Self {
        // SAFETY: the layouts are the same, and nothing makes a byte of an `Output` uninitialised.
        unsafe { &mut *(std::ptr::from_mut(bytes) as *mut Self) }
    }

    /// Lends out bytes that may never have been written.
    #[inline]
    pub fn uninitialised(bytes: &mut [MaybeUninit<u8>]) -> &mut Self {
        // SAFETY: the type is a transparent wrapper of the slice.
        unsafe { &mut *(std::ptr::from_mut(bytes) as *mut Self) }
    }

    /// How many bytes there is room for.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no room at all.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fills it with a copy of `bytes`, which must have the same length.
    #[inline]
    pub fn copy_from(&mut self, bytes: &[u8]) -> &mut [u8] {
        assert_eq!(self.len(), bytes.len());
        let start = self.0.as_mut_ptr().cast::<u8>();
        // SAFETY: the lengths are equal, and the copy initialises every byte.
        unsafe {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            std::slice::from_raw_parts_mut(start, bytes.len())
        }
    }

    /// Fills it with zeros, for a decoder that takes only initialised bytes.
    #[inline]
    pub fn zeroed(&mut self) -> &mut [u8] {
        let start = self.0.as_mut_ptr().cast::<u8>();
        // SAFETY: the write initialises every byte.
        unsafe {
            start.write_bytes(0, self.len());
            std::slice::from_raw_parts_mut(start, self.len())
        }
    }

    /// Splits it into pieces of `len` bytes. The last may be shorter.
    pub fn chunks_mut(&mut self, len: usize) -> impl Iterator<Item = &mut Self> + Send {
        self.0.chunks_mut(len).map(Self::uninitialised)
    }

    /// The room itself, for a function that takes uninitialised bytes.
    ///
    /// # Safety
    /// Only initialised bytes may be stored through the result.
    #[inline]
    pub unsafe fn as_uninitialised(&mut self) -> &mut [MaybeUninit<u8>] {
        &mut self.0
    }

    /// The bytes, once they have been written piece by piece.
    ///
    /// # Safety
    /// Every byte has been written.
    #[inline]
    pub unsafe fn assume_written(&mut self) -> &mut [u8] {
        // SAFETY: the caller vouches for the bytes.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.len()) }
    }

    /// Lets a C function or a system call fill it. `fill` gets the address and the length, and says whether it worked.
    ///
    /// # Safety
    /// `fill` writes only initialised bytes, and gives `true` only if it has written all of them.
    #[inline]
    pub unsafe fn fill_with(&mut self, fill: impl FnOnce(*mut u8, usize) -> bool) -> Option<&mut [u8]> {
        let start = self.0.as_mut_ptr().cast::<u8>();
        if !fill(start, self.len()) {
            return None;
        }
        // SAFETY: the caller vouches that every byte has been written.
        Some(unsafe { std::slice::from_raw_parts_mut(start, self.len()) })
    }
}

impl<R: SliceIndex<[MaybeUninit<u8>], Output = [MaybeUninit<u8>]>> Index<R> for Output {
    type Output = Self;

    #[inline]
    fn index(&self, range: R) -> &Self {
        // SAFETY: the type is a transparent wrapper of the slice.
        unsafe { &*(std::ptr::from_ref(&self.0[range]) as *const Self) }
    }
}

impl<R: SliceIndex<[MaybeUninit<u8>], Output = [MaybeUninit<u8>]>> IndexMut<R> for Output {
    #[inline]
    fn index_mut(&mut self, range: R) -> &mut Self {
        Self::uninitialised(&mut self.0[range])
    }
}
