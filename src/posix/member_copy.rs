//! The nameless copy behind a member's descriptor, on Linux.
//!
//! The copy has the member's permissions and times. What cannot be set on a file, such as its inode number, goes into a
//! label: the name that `/proc` shows for the descriptor. So `fstat` can be answered in any process that inherits it.

use crate::formats::Reader;
use crate::os::{self, Kind, SECOND, Status};
use crate::vfs::Info;
use rustix::fs::{MemfdFlags, Mode, OFlags, SealFlags, Timespec, Timestamps};
use rustix::io::DupFlags;
use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::PathBuf;

/// A larger member is copied to a disk, unless it is encrypted.
pub const MOST_IN_MEMORY: u64 = 16 << 20;

const PREFIX: &[u8] = b"ppfile-member:";

/// The longest name that `memfd_create` takes.
const LONGEST_LABEL: usize = 249;

/// `ppfile-member:DEVICE:INODE:CHANGED:PATH`, with the numbers in hexadecimal.
pub struct Label<'a> {
    id: (u64, u64),
    changed: i64,
    /// The member's absolute path, if there was room for it.
    pub path: Option<&'a [u8]>,
}

impl<'a> Label<'a> {
    /// The label in the text of a link in `/proc`, if it has one.
    pub fn parse(link: &'a [u8]) -> Option<Self> {
        let link = link.strip_suffix(b" (deleted)")?;
        let start = memchr::memmem::find(link, PREFIX)? + PREFIX.len();
        let mut fields = link[start..].splitn(4, |&byte| byte == b':');
        let mut number = || u64::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok();
        let id = (number()?, number()?);
        let changed = number()? as i64;
        Some(Self { id, changed, path: fields.next().filter(|path| os::is_absolute(path)) })
    }

    /// The label of a member, up to its path.
    fn start(status: &Status) -> Vec<u8> {
        let (device, inode) = status.id;
        [PREFIX, format!("{device:x}:{inode:x}:{:x}:", status.times.changed).as_bytes()].concat()
    }

    /// The member whose copy has this label and is open as `descriptor`.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ by processor")]
    pub fn describe(&self, descriptor: BorrowedFd) -> Option<Info> {
        let copy = rustix::fs::fstat(descriptor).ok()?;
        let moment = |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        let times = os::Times {
            changed: self.changed,
            accessed: moment(copy.st_atime as i64, copy.st_atime_nsec as i64),
            modified: moment(copy.st_mtime as i64, copy.st_mtime_nsec as i64),
        };
        let size = copy.st_size as u64;
        let status = Status { id: self.id, kind: Kind::File, size, mode: copy.st_mode, owner: 0, links: 1, times };
        Some(Info { status, packed: true, compressed: false, encrypted: false })
    }
}

/// Copies what `reader` has left into a read-only file in memory. `path` is absolute.
pub fn in_memory(reader: &mut Reader, path: &[u8], status: Option<&Status>) -> io::Result<File> {
    os::check_size_limit(reader.size())?;
    let mut label = status.map_or_else(|| b"ppfile".into(), Label::start);
    if label.len() + path.len() <= LONGEST_LABEL {
        label.extend_from_slice(path);
    }
    let mut file = File::from(rustix::fs::memfd_create(label, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    reader.copy_to(&mut file)?;
    rustix::fs::fcntl_add_seals(&file, SealFlags::SEAL | SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE)?;
    finish(file, status)
}

/// Copies what `reader` has left into a nameless file on a disk, or gives `None` if there is no place for one.
pub fn on_disk(reader: &mut Reader, status: Option<&Status>) -> Option<io::Result<File>> {
    let label = status.map_or_else(|| b"ppfile".into(), Label::start);
    let label = os::path_of(&label);
    let mut builder = tempfile::Builder::new();
    builder.prefix(label.as_os_str());
    // `/tmp` is often in memory, and `/var/tmp` seldom.
    let chosen = std::env::var_os("TMPDIR").filter(|_| os::trusts_environment()).map(PathBuf::from);
    let mut places = chosen.into_iter().chain(["/var/tmp".into(), "/tmp".into()]);
    let mut file = places.find_map(|place| builder.tempfile_in(place).ok())?.into_file();
    let copied = os::check_size_limit(reader.size()).and_then(|()| reader.copy_to(&mut file));
    Some(copied.and_then(|()| finish(file, status)))
}

/// Gives the copy the member's permissions and times, and opens it again for reading only.
fn finish(mut file: File, status: Option<&Status>) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOATIME;
    let file = match rustix::fs::open(format!("/proc/thread-self/fd/{}", file.as_raw_fd()), flags, Mode::empty()) {
        Ok(read_only) => {
            // The first number is kept, because `open` must give the lowest one that is free.
            let mut lowest = file.into();
            rustix::io::dup3(read_only, &mut lowest, DupFlags::CLOEXEC)?;
            File::from(lowest)
        }
        Err(_) => file.rewind().map(|()| file)?,
    };
    if let Some(status) = status {
        let moment = |time: i64| Timespec { tv_sec: time.div_euclid(SECOND), tv_nsec: time.rem_euclid(SECOND) as _ };
        let last_access = moment(status.times.accessed);
        let last_modification = moment(status.times.modified);
        rustix::fs::futimens(&file, &Timestamps { last_access, last_modification })?;
        rustix::fs::fchmod(&file, Mode::from_raw_mode(status.mode & 0o777))?;
    }
    Ok(file)
}
