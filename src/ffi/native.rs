//! Exports that are written in C, in `native.c`, because they take variable arguments or the C library's structures.
//!
//! A shared library made by rustc exports only Rust's symbols, so each is a Rust symbol that jumps to the C function.

use super::handle::{Stream, ppFile};
use crate::posix::listing::Entry;
use libc::{EOF, FILE, c_int, c_void};

unsafe extern "C" {
    /// Fills a `struct dirent`, or a `struct dirent64` if `large`, after which there must be room for the name.
    fn ppf_c_fill_dirent(entry: *mut c_void, large: c_int, name: *const u8, len: usize, kind: c_int, inode: u64);
}

/// Holds the directory entry that a call has handed to C, until the next call.
#[derive(Default)]
pub struct DirentBuffer(Vec<u64>);

impl DirentBuffer {
    /// More than any platform's `struct dirent` takes.
    const STRUCTURE: usize = 1100;

    #[inline]
    fn room_for(&mut self, name: &[u8]) -> *mut c_void {
        let words = (Self::STRUCTURE + name.len()).div_ceil(size_of::<u64>());
        if self.0.len() < words {
            self.0.resize(words, 0);
        }
        self.0.as_mut_ptr().cast()
    }

    /// `entry` as a `struct dirent`, or as a `struct dirent64` if `large`.
    #[inline]
    pub fn fill(&mut self, entry: &Entry, large: bool) -> *mut c_void {
        let Entry { name, kind, inode } = *entry;
        let room = self.room_for(name);
        // SAFETY: there is room for the structure and the name.
        unsafe { ppf_c_fill_dirent(room, large.into(), name.as_ptr(), name.len(), kind as c_int, inode) };
        room
    }

    /// `name` as a C string.
    pub fn fill_name(&mut self, name: &[u8]) -> *const libc::c_char {
        // SAFETY: there is room for the name and its NUL.
        unsafe { super::posix::copied(name, self.room_for(name).cast()) }
    }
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
        return stream.write(EOF, |file| work(file.as_ptr()));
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
    ppf_libc_open
}

#[cfg(not(target_env = "msvc"))]
jumps! {
    ppf_libc_stat ppf_libc_opendir ppf_libc_readdir ppf_libc_closedir ppf_libc_rewinddir ppf_libc_telldir ppf_libc_seekdir
}

#[cfg(windows)]
jumps! {
    ppf_libc_creat ppf_libc_mkdir ppf_libc_getcwd
    ppf_libc_stat32 ppf_libc_stat64 ppf_libc_stat32i64 ppf_libc_stat64i32
}

#[cfg(unix)]
jumps! {
    ppf_libc_openat ppf_libc_creat ppf_libc_lstat ppf_libc_fstat ppf_libc_fstatat ppf_libc_access ppf_libc_faccessat
    ppf_libc_readlink ppf_libc_readlinkat ppf_libc_realpath ppf_libc_getcwd
    ppf_libc_mkdir ppf_libc_mkdirat ppf_libc_rmdir ppf_libc_unlink ppf_libc_unlinkat ppf_libc_remove
    ppf_libc_rename ppf_libc_renameat ppf_libc_symlink ppf_libc_chmod ppf_libc_utime ppf_libc_utimes
    ppf_libc_mkstemp ppf_libc_mkstemps ppf_libc_mkostemp ppf_libc_mkdtemp
    ppf_libc_fdopendir ppf_libc_readdir_r ppf_libc_dirfd ppf_libc_scandir
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
jumps! {
    ppf_libc_open64 ppf_libc_openat64 ppf_libc_creat64
    ppf_libc_stat64 ppf_libc_lstat64 ppf_libc_fstat64 ppf_libc_fstatat64
    ppf_libc_mkstemp64 ppf_libc_mkstemps64 ppf_libc_mkostemp64
    ppf_libc_readdir64 ppf_libc_readdir64_r ppf_libc_scandir64
    ppf_libc_glob ppf_libc_glob64 ppf_libc_ftw ppf_libc_ftw64 ppf_libc_nftw ppf_libc_nftw64
    ppf_libc_fts_open ppf_libc_fts_read ppf_libc_fts_children ppf_libc_fts_close
    ppf_libc_fts64_open ppf_libc_fts64_read ppf_libc_fts64_children ppf_libc_fts64_close
    ppf_libc_get_current_dir_name
    ppf_libc_fgetwc ppf_libc_fgetwc_unlocked ppf_libc_getwc ppf_libc_getwc_unlocked ppf_libc_ungetwc
    ppf_libc_fgetws ppf_libc_fgetws_unlocked ppf_libc___fgetws_chk ppf_libc___fgetws_unlocked_chk
    ppf_libc_fwide ppf_libc_fwscanf ppf_libc_vfwscanf
    ppf_libc___isoc99_fwscanf ppf_libc___isoc99_vfwscanf ppf_libc___isoc23_fwscanf ppf_libc___isoc23_vfwscanf
    ppf_libc___getcwd_chk ppf_libc___realpath_chk ppf_libc___readlink_chk ppf_libc___readlinkat_chk
}
