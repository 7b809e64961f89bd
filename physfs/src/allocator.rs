//! The allocator that the program has chosen. It provides the lists that the program is given.

use crate::abi::Allocator;
use crate::error::{Code, Result};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

extern "C" fn malloc(size: u64) -> *mut c_void {
    // SAFETY: any size may be asked for.
    usize::try_from(size).map_or(null_mut(), |size| unsafe { libc::malloc(size) })
}

unsafe extern "C" fn realloc(block: *mut c_void, size: u64) -> *mut c_void {
    // SAFETY: the caller's block came from `malloc`.
    usize::try_from(size).map_or(null_mut(), |size| unsafe { libc::realloc(block, size) })
}

impl Allocator {
    pub const DEFAULT: Self =
        Self { init: None, deinit: None, malloc: Some(malloc), realloc: Some(realloc), free: Some(libc::free) };

    fn allocate<T>(&self, count: usize) -> Result<*mut T> {
        let malloc = self.malloc.ok_or(Code::OUT_OF_MEMORY)?;
        // SAFETY: the program's function takes any size.
        let block = unsafe { malloc((count * size_of::<T>()) as u64) };
        if block.is_null() { Err(Code::OUT_OF_MEMORY) } else { Ok(block.cast()) }
    }

    /// Copies `texts` into an array that ends with NULL.
    pub fn make_list(&self, texts: &[impl AsRef<CStr>]) -> Result<*mut *mut c_char> {
        let list = self.allocate::<*mut c_char>(texts.len() + 1)?;
        // SAFETY: each block has room for what is written to it, and the list always ends with NULL.
        unsafe {
            list.write_bytes(0, texts.len() + 1);
            for (index, text) in texts.iter().enumerate() {
                let bytes = text.as_ref().to_bytes_with_nul();
                let copy = self.allocate::<u8>(bytes.len()).inspect_err(|_| self.free_list(list))?;
                copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                list.add(index).write(copy.cast());
            }
        }
        Ok(list)
    }

    /// # Safety
    /// `list` came from [`make_list`](Self::make_list), and is not used again.
    pub unsafe fn free_list(&self, list: *mut *mut c_char) {
        let Some(free) = self.free else { return };
        // SAFETY: the list ends with NULL, and this allocator gave each of its blocks.
        unsafe {
            let mut item = list;
            while !(*item).is_null() {
                free((*item).cast());
                item = item.add(1);
            }
            free(list.cast());
        }
    }
}
