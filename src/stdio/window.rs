//! Buffered bytes that can be taken without a call into the stream.
#![allow(unsafe_code)]

use crate::os::Output;
use std::cell::Cell;
use std::ptr;

/// `struct ppf_window` in the header, whose inline functions use it. glibc's `FILE` has the same after its flags.
///
/// The bytes from `next` to `end` are valid until the stream is next asked for more. A `&Window` is had only by a thread
/// that holds the stream's lock, or has the stream to itself.
#[repr(C)]
pub struct Window {
    next: Cell<*const u8>,
    end: Cell<*const u8>,
    unused: [Cell<usize>; 2],
    /// Room to write, which only a real file has.
    write_next: Cell<*mut u8>,
    write_end: Cell<*mut u8>,
}

impl Window {
    pub fn closed() -> Self {
        Self {
            next: Cell::new(ptr::null()),
            end: Cell::new(ptr::null()),
            unused: Default::default(),
            write_next: Cell::new(ptr::null_mut()),
            write_end: Cell::new(ptr::null_mut()),
        }
    }

    /// Shows `bytes`.
    ///
    /// # Safety
    /// They stay as they are until [`close`](Self::close).
    #[inline]
    pub unsafe fn open(&self, bytes: &[u8]) {
        let range = bytes.as_ptr_range();
        self.next.set(range.start);
        self.end.set(range.end);
    }

    /// Shows nothing more, and gives how many bytes were left.
    #[inline]
    pub fn close(&self) -> usize {
        self.end.replace(ptr::null()).addr().saturating_sub(self.next.replace(ptr::null()).addr())
    }

    /// The bytes that are left.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let next = self.next.get();
        if next >= self.end.get() {
            return &[];
        }
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts(next, self.end.get().addr() - next.addr()) }
    }

    /// Takes the next `len` bytes, if there are that many.
    #[inline]
    pub fn take(&self, len: usize) -> Option<&[u8]> {
        let taken = self.bytes().get(..len)?;
        self.next.set(self.next.get().wrapping_add(len));
        Some(taken)
    }

    /// Takes the next byte, if there is one.
    #[inline]
    pub fn take_byte(&self) -> Option<u8> {
        self.take(1).map(|byte| byte[0])
    }

    /// Writes one byte, if there is room.
    #[inline]
    pub fn put_byte(&self, byte: u8) -> bool {
        let next = self.write_next.get();
        if next >= self.write_end.get() {
            return false;
        }
        // SAFETY: the room from `write_next` to `write_end` is the stream's buffer.
        unsafe { next.write(byte) };
        self.write_next.set(next.wrapping_add(1));
        true
    }

    /// Copies the next line with its line end, or as much of it as fills `into`, if all of that is at hand.
    #[inline]
    pub fn take_line(&self, into: &mut Output) -> Option<usize> {
        let bytes = self.bytes();
        let searched = &bytes[..bytes.len().min(into.len())];
        let len = memchr::memchr(b'\n', searched).map_or(into.len(), |end| end + 1);
        into[..len].copy_from(self.take(len)?);
        Some(len)
    }

    /// Undoes the taking of `count` bytes.
    ///
    /// # Safety
    /// That many have been taken since it was opened.
    #[cfg(unix)]
    #[inline]
    pub unsafe fn give_back(&self, count: usize) {
        self.next.set(self.next.get().wrapping_sub(count));
    }
}
