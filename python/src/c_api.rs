//! The declarations of `ppfile.h` that this module uses. The released ones never change.
#![allow(non_camel_case_types)]

use ppfile as _;
use std::ffi::{c_char, c_int, c_void};

pub type ppFile = c_void;
pub type ppDir = c_void;
pub type ppTree = c_void;
pub type ResSet = c_void;

pub const PPF_MOUNT_FRONT: u32 = 0;
pub const PPF_MOUNT_BEHIND: u32 = 1;

#[repr(C)]
#[derive(Default)]
pub struct ppStat {
    pub size: i64,
    pub mtime: i64,
    atime: i64,
    ctime: i64,
    device: u64,
    inode: u64,
    pub mtime_nsec: u32,
    atime_nsec: u32,
    ctime_nsec: u32,
    pub mode: u32,
    kind: u32,
    pub flags: u32,
    reserved: [u64; 7],
}

#[repr(C)]
#[derive(Default)]
pub struct ResOptions {
    pub resource_dir: *const c_char,
    pub loose_dir: *const c_char,
    pub locale: *const c_char,
    pub default_locale: *const c_char,
    pub reserved: [*mut c_void; 8],
}

#[repr(C)]
#[derive(Default)]
pub struct ResInfo {
    pub offset: i64,
    pub size: i64,
    pub container: *const c_char,
    pub is_direct: c_int,
    pub layer: c_int,
    pub file_number: c_int,
    pub media_type: c_int,
    reserved: [*mut c_void; 8],
}

unsafe extern "C" {
    pub fn ppf_version() -> *const c_char;
    pub fn ppf_last_error() -> *const c_char;
    pub fn ppf_set_threads(count: c_int);
    #[cfg_attr(all(target_os = "linux", target_env = "gnu"), link_name = "ppf_libc_open64")]
    pub fn ppf_libc_open(path: *const c_char, flags: c_int, ...) -> c_int;

    pub fn ppfclose(stream: *mut ppFile) -> c_int;
    pub fn ppfread(buffer: *mut c_void, size: usize, count: usize, stream: *mut ppFile) -> usize;
    pub fn ppfwrite(buffer: *const c_void, size: usize, count: usize, stream: *mut ppFile) -> usize;
    pub fn ppfgetc(stream: *mut ppFile) -> c_int;
    pub fn ppgetline(line: *mut *mut c_char, capacity: *mut usize, stream: *mut ppFile) -> isize;
    pub fn ppfseeko(stream: *mut ppFile, offset: i64, whence: c_int) -> c_int;
    pub fn ppftello(stream: *mut ppFile) -> i64;
    pub fn ppf_length(stream: *mut ppFile) -> i64;
    pub fn ppfflush(stream: *mut ppFile) -> c_int;
    pub fn ppferror(stream: *mut ppFile) -> c_int;
    pub fn ppclearerr(stream: *mut ppFile);

    pub fn ppf_next_name(dir: *mut ppDir, is_directory: *mut c_int) -> *const c_char;
    pub fn ppclosedir(dir: *mut ppDir) -> c_int;

    pub fn ppf_tree_new() -> *mut ppTree;
    pub fn ppf_tree_free(tree: *mut ppTree);
    pub fn ppf_tree_mount(
        tree: *mut ppTree,
        path: *const c_char,
        folder: *const c_char,
        point: *const c_char,
        flags: u32,
    ) -> c_int;
    pub fn ppf_tree_mount_memory(
        tree: *mut ppTree,
        name: *const c_char,
        block: *const c_void,
        size: usize,
        release: unsafe extern "C" fn(*mut c_void),
        folder: *const c_char,
        point: *const c_char,
        flags: u32,
    ) -> c_int;
    pub fn ppf_tree_unmount(tree: *mut ppTree, name: *const c_char) -> c_int;
    pub fn ppf_tree_set_write_dir(tree: *mut ppTree, path: *const c_char) -> c_int;
    pub fn ppf_tree_mkdir(tree: *mut ppTree, path: *const c_char) -> c_int;
    pub fn ppf_tree_remove(tree: *mut ppTree, path: *const c_char) -> c_int;
    pub fn ppf_tree_fopen(tree: *mut ppTree, path: *const c_char, mode: *const c_char) -> *mut ppFile;
    pub fn ppf_tree_opendir(tree: *mut ppTree, path: *const c_char) -> *mut ppDir;
    pub fn ppf_tree_stat(tree: *mut ppTree, path: *const c_char, status: *mut ppStat) -> c_int;
    pub fn ppf_tree_set_key(tree: *mut ppTree, key: *const c_void, length: usize) -> c_int;
    pub fn ppf_tree_set_password(tree: *mut ppTree, password: *const c_char) -> c_int;
    pub fn ppf_tree_set_name_encoding(tree: *mut ppTree, label: *const c_char) -> c_int;
    pub fn ppf_tree_set_dos_paths(tree: *mut ppTree, on: c_int) -> c_int;
    pub fn ppf_tree_seal(tree: *mut ppTree, sealed: c_int);
    pub fn ppf_tree_refresh(tree: *mut ppTree);

    pub fn res_set_open(path: *const c_char, options: *const ResOptions) -> *mut ResSet;
    pub fn res_set_close(set: *mut ResSet);
    pub fn res_lookup(set: *mut ResSet, name: *const c_char, info: *mut ResInfo) -> c_int;
    pub fn res_fopen(set: *mut ResSet, name: *const c_char) -> *mut ppFile;
    pub fn res_count(set: *mut ResSet) -> usize;
    pub fn res_at(set: *mut ResSet, index: usize) -> *const c_char;
}

/// A pointer that the C interface lets any thread use.
#[derive(Clone, Copy)]
pub struct Handle(*mut c_void);

// SAFETY: the C interface promises it of streams, trees and sets.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}
