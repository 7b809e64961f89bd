//! Integers in a stated byte order.

use super::files::{PHYSFS_readBytes, PHYSFS_writeBytes};
use crate::error::Code;
use crate::handle::Handle;
use std::ffi::c_int;

/// Defines the three functions for one type and byte order. `$convert` is its own inverse.
macro_rules! integer {
    ($type:ty, $convert:ident, $swap:ident, $read:ident, $write:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $swap(value: $type) -> $type {
            value.$convert()
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $read(file: *mut Handle, result: *mut $type) -> c_int {
            if result.is_null() {
                Code::INVALID_ARGUMENT.report();
                return 0;
            }
            let mut stored: $type = 0;
            let size = size_of::<$type>();
            if unsafe { PHYSFS_readBytes(file, (&raw mut stored).cast(), size as u64) } != size as i64 {
                return 0;
            }
            unsafe { result.write_unaligned(stored.$convert()) };
            1
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $write(file: *mut Handle, value: $type) -> c_int {
            let stored = value.$convert();
            let size = size_of::<$type>();
            (unsafe { PHYSFS_writeBytes(file, (&raw const stored).cast(), size as u64) } == size as i64).into()
        }
    };
}

integer!(i16, to_le, PHYSFS_swapSLE16, PHYSFS_readSLE16, PHYSFS_writeSLE16);
integer!(i32, to_le, PHYSFS_swapSLE32, PHYSFS_readSLE32, PHYSFS_writeSLE32);
integer!(i64, to_le, PHYSFS_swapSLE64, PHYSFS_readSLE64, PHYSFS_writeSLE64);
integer!(i16, to_be, PHYSFS_swapSBE16, PHYSFS_readSBE16, PHYSFS_writeSBE16);
integer!(i32, to_be, PHYSFS_swapSBE32, PHYSFS_readSBE32, PHYSFS_writeSBE32);
integer!(i64, to_be, PHYSFS_swapSBE64, PHYSFS_readSBE64, PHYSFS_writeSBE64);
integer!(u16, to_le, PHYSFS_swapULE16, PHYSFS_readULE16, PHYSFS_writeULE16);
integer!(u32, to_le, PHYSFS_swapULE32, PHYSFS_readULE32, PHYSFS_writeULE32);
integer!(u64, to_le, PHYSFS_swapULE64, PHYSFS_readULE64, PHYSFS_writeULE64);
integer!(u16, to_be, PHYSFS_swapUBE16, PHYSFS_readUBE16, PHYSFS_writeUBE16);
integer!(u32, to_be, PHYSFS_swapUBE32, PHYSFS_readUBE32, PHYSFS_writeUBE32);
integer!(u64, to_be, PHYSFS_swapUBE64, PHYSFS_readUBE64, PHYSFS_writeUBE64);
