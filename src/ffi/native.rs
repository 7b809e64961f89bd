//! Exports that are written in C, in `native.c`, because they take variable arguments or the C library's structures.
//!
//! A shared library made by rustc exports only Rust's symbols, so each is a Rust symbol that jumps to the C function.

use super::handle::{Stream, ppFile};
use libc::{EOF, FILE, c_int, c_void};

unsafe extern "C" {
    /// Fills a `struct dirent`, or a `struct dirent64` if `large`, after which there must be room for the name.
    pub fn ppf_c_fill_dirent(entry: *mut c_void, large: c_int, name: *const u8, len: usize, kind: c_int, inode: u64);
}

/// Lets `work` print to, or scan, `stream` as a `FILE *`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ppf_internal_format(
    stream: *mut ppFile,
    is_printing: c_int,
    work: unsafe extern "C-unwind" fn(*mut FILE, *mut c_void) -> c_int,
    arguments: *mut c_void,
) -> c_int {
    // SAFETY: the caller's function and its arguments.
    let mut work = move |file| unsafe { work(file, arguments) };
    // SAFETY: the caller's stream.
    let stream = unsafe { Stream::new(stream) };
    if is_printing != 0 {
        return stream.run(EOF, |file| work(file.as_ptr()), |stdio| Err(stdio.refuse_write()));
    }
    stream.locked(EOF, |stream| stream.scan(&mut work))
}

/// Panics, so that a test can show that a library, as it was finally linked, turns that into -1 and prints nothing.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_panic() -> c_int {
    super::boundary::status(|| panic!("asked for"))
}

/// Where there is no jump, `native.c` defines the names itself, and only static linking reaches them.
macro_rules! jumps {
    ($($name:ident)*) => {$(
        #[cfg(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"))]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name() {
            unsafe extern "C" {
                #[link_name = concat!("ppf_c_", stringify!($name))]
                fn target();
            }
            #[cfg(not(target_arch = "aarch64"))]
            std::arch::naked_asm!("jmp {}", sym target);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("b {}", sym target);
        }
    )*};
}

jumps! {
    ppfscanf ppvfscanf ppfprintf ppvfprintf
    ppf_libc_open ppf_libc_open64 ppf_libc_stat ppf_libc_stat64 ppf_libc_lstat ppf_libc_lstat64
    ppf_libc_readdir ppf_libc_readdir64 ppf_libc_readdir_r ppf_libc_readdir64_r
    ppf_libc_closedir ppf_libc_rewinddir ppf_libc_telldir ppf_libc_seekdir ppf_libc_dirfd
}
