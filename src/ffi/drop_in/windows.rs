//! What `windows.c` asks for. The C runtime's own calls would not take UTF-8, so real files are opened here too.

use crate::ffi::boundary::{bytes, call};
use crate::posix::descriptor::{self, Opening};
use crate::posix::names::Target;
use crate::stdio::cfile;
use crate::vfs;
use libc::{c_char, c_int};

/// `open`, once `mode` has been taken from the variable arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_open_utf8(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    call(-1, || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        match descriptor::open(Target { path, follows_link: true, refusal: None }, flags)? {
            Opening::Packed(descriptor) => Ok(descriptor),
            Opening::Real(real, flags) => {
                let descriptor = cfile::open_descriptor(&real, flags, mode)?;
                if flags & libc::O_CREAT != 0 {
                    vfs::changed(&real);
                }
                Ok(descriptor)
            }
        }
    })
}
