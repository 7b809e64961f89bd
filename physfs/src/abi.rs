//! The structures and callbacks that a program compiled against `physfs.h` passes and expects.

use std::ffi::{c_char, c_int, c_void};

pub const FILE: c_int = 0;
pub const DIRECTORY: c_int = 1;
pub const LINK: c_int = 2;
pub const OTHER: c_int = 3;

/// What an enumeration callback answers.
pub const ENUMERATION_FAILED: c_int = -1;
pub const ENUMERATION_GOES_ON: c_int = 1;

pub type StringCallback = unsafe extern "C" fn(data: *mut c_void, text: *const c_char);
pub type NameCallback = unsafe extern "C" fn(data: *mut c_void, dir: *const c_char, name: *const c_char);
pub type EnumerateCallback = unsafe extern "C" fn(data: *mut c_void, dir: *const c_char, name: *const c_char) -> c_int;

/// `PHYSFS_Stat`. Times are seconds since 1970, and -1 means unknown.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stat {
    pub size: i64,
    pub modified: i64,
    pub created: i64,
    pub accessed: i64,
    pub kind: c_int,
    pub read_only: c_int,
}

impl Stat {
    pub const UNKNOWN: Self = Self { size: -1, modified: -1, created: -1, accessed: -1, kind: OTHER, read_only: 1 };
}

/// `PHYSFS_Allocator`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Allocator {
    pub init: Option<unsafe extern "C" fn() -> c_int>,
    pub deinit: Option<unsafe extern "C" fn()>,
    pub malloc: Option<unsafe extern "C" fn(u64) -> *mut c_void>,
    pub realloc: Option<unsafe extern "C" fn(*mut c_void, u64) -> *mut c_void>,
    pub free: Option<unsafe extern "C" fn(*mut c_void)>,
}

/// `PHYSFS_Io`.
#[repr(C)]
pub struct Io {
    pub version: u32,
    pub opaque: *mut c_void,
    pub read: Option<unsafe extern "C" fn(*mut Io, *mut c_void, u64) -> i64>,
    pub write: Option<unsafe extern "C" fn(*mut Io, *const c_void, u64) -> i64>,
    pub seek: Option<unsafe extern "C" fn(*mut Io, u64) -> c_int>,
    pub tell: Option<unsafe extern "C" fn(*mut Io) -> i64>,
    pub length: Option<unsafe extern "C" fn(*mut Io) -> i64>,
    pub duplicate: Option<unsafe extern "C" fn(*mut Io) -> *mut Io>,
    pub flush: Option<unsafe extern "C" fn(*mut Io) -> c_int>,
    pub destroy: Option<unsafe extern "C" fn(*mut Io)>,
}

/// `PHYSFS_ArchiveInfo`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArchiveInfo {
    pub extension: *const c_char,
    pub description: *const c_char,
    pub author: *const c_char,
    pub url: *const c_char,
    pub supports_links: c_int,
}

pub type OpenFile = unsafe extern "C" fn(archive: *mut c_void, path: *const c_char) -> *mut Io;
pub type ChangeName = unsafe extern "C" fn(archive: *mut c_void, path: *const c_char) -> c_int;

/// `PHYSFS_Archiver`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArchiverTable {
    pub version: u32,
    pub info: ArchiveInfo,
    pub open_archive: Option<unsafe extern "C" fn(*mut Io, *const c_char, c_int, *mut c_int) -> *mut c_void>,
    pub enumerate: Option<
        unsafe extern "C" fn(*mut c_void, *const c_char, EnumerateCallback, *const c_char, *mut c_void) -> c_int,
    >,
    pub open_read: Option<OpenFile>,
    pub open_write: Option<OpenFile>,
    pub open_append: Option<OpenFile>,
    pub remove: Option<ChangeName>,
    pub mkdir: Option<ChangeName>,
    pub stat: Option<unsafe extern "C" fn(*mut c_void, *const c_char, *mut Stat) -> c_int>,
    pub close_archive: Option<unsafe extern "C" fn(*mut c_void)>,
}
