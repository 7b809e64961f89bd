//! What a path is.

use super::boundary::{bytes, null_argument, status};
use crate::os::{Kind, SECOND};
use crate::vfs::{self, Info};
use libc::{c_char, c_int};

/// `ppStat.type`: a regular file.
pub const PPF_FILE: u32 = 1;
/// `ppStat.type`: a directory.
pub const PPF_DIRECTORY: u32 = 2;
/// `ppStat.type`: a device, FIFO or socket.
pub const PPF_OTHER: u32 = 3;

/// `ppStat.flags`: it exists only in an archive or by a mount.
pub const PPF_PACKED: u32 = 1;
/// `ppStat.flags`: it has the "compressed" attribute.
pub const PPF_COMPRESSED: u32 = 2;
/// `ppStat.flags`: its content is encrypted.
pub const PPF_ENCRYPTED: u32 = 4;

/// What `ppstat` says. It has 128 bytes, laid out alike on every platform. Times are seconds since 1970.
#[repr(C)]
#[derive(Default)]
pub struct ppStat {
    /// The length in bytes, once decoded.
    pub size: i64,
    /// The last write.
    pub mtime: i64,
    /// The last read.
    pub atime: i64,
    /// The last change of status.
    pub ctime: i64,
    /// With `inode`, tells files apart.
    pub device: u64,
    /// See `device`.
    pub inode: u64,
    /// The nanoseconds of `mtime`.
    pub mtime_nsec: u32,
    /// The nanoseconds of `atime`.
    pub atime_nsec: u32,
    /// The nanoseconds of `ctime`.
    pub ctime_nsec: u32,
    /// Type and permissions, as in `st_mode`.
    pub mode: u32,
    /// `PPF_FILE`, `PPF_DIRECTORY` or `PPF_OTHER`.
    pub r#type: u32,
    /// `PPF_PACKED`, `PPF_COMPRESSED` and `PPF_ENCRYPTED`.
    pub flags: u32,
    /// Zero; room to grow.
    pub reserved: [u64; 7],
}

const _: () = assert!(size_of::<ppStat>() == 128);

impl From<Info> for ppStat {
    fn from(Info { status, packed, compressed, encrypted }: Info) -> Self {
        let times = [status.times.modified, status.times.accessed, status.times.changed];
        let [mtime, atime, ctime] = times.map(|time| time.div_euclid(SECOND));
        let [mtime_nsec, atime_nsec, ctime_nsec] = times.map(|time| time.rem_euclid(SECOND) as u32);
        let r#type = match status.kind {
            Kind::File => PPF_FILE,
            Kind::Directory => PPF_DIRECTORY,
            Kind::Link | Kind::Special => PPF_OTHER,
        };
        let flags = u32::from(packed) * PPF_PACKED
            + u32::from(compressed) * PPF_COMPRESSED
            + u32::from(encrypted) * PPF_ENCRYPTED;
        let (size, (device, inode), mode) = (status.size as i64, status.id, status.mode);
        Self {
            size,
            mtime,
            atime,
            ctime,
            device,
            inode,
            mtime_nsec,
            atime_nsec,
            ctime_nsec,
            mode,
            r#type,
            flags,
            reserved: [0; 7],
        }
    }
}

/// `stat`, in the tree that `ppfopen` sees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppstat(path: *const c_char, status_out: *mut ppStat) -> c_int {
    // SAFETY: the caller's string and structure.
    status(|| unsafe {
        if status_out.is_null() {
            Err(null_argument())
        } else {
            vfs::info(bytes(path)?).map(|info| status_out.write(info.into()))
        }
    })
}

/// `access`. A packed file can be read; asking to write it gives EROFS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppaccess(path: *const c_char, mode: c_int) -> c_int {
    // SAFETY: the caller's string.
    status(|| vfs::access(unsafe { bytes(path) }?, mode))
}
