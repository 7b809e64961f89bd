//! A descriptor that is kept open in a process whose other code may close it.
//!
//! A daemon closes all descriptors when it starts, and its next file gets the number that was ours. So each of our
//! descriptors carries a mark: a file offset of its own, which positional reads neither use nor move.
#![allow(unsafe_code)]

use crate::os::{self, Output, Status};
use rustix::fs::SeekFrom;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, RawFd};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// Marks lie just below 2 GiB, an offset that every file system accepts.
const FIRST_MARK: u32 = 0x7000_0000;
const MARK_COUNT: u32 = 0x0fff_ffff;
const UNMARKED: u32 = 0;

/// A descriptor's number, and the offset by which it is recognised.
#[derive(Clone, Copy, PartialEq)]
struct Marked {
    number: RawFd,
    mark: u32,
}

impl Marked {
    /// Takes over a file whose offset no other descriptor shares.
    fn new(file: File) -> Self {
        static MARKS_USED: AtomicU32 = AtomicU32::new(0);
        let file = above_standard_streams(file);
        let mark = FIRST_MARK + MARKS_USED.fetch_add(1, Ordering::Relaxed) % MARK_COUNT;
        let is_marked = rustix::fs::seek(&file, SeekFrom::Start(mark.into())).is_ok();
        Self { number: file.into_raw_fd(), mark: if is_marked { mark } else { UNMARKED } }
    }

    fn from_bits(bits: u64) -> Self {
        Self { number: (bits >> 32) as RawFd, mark: bits as u32 }
    }

    fn to_bits(self) -> u64 {
        (self.number as u64) << 32 | u64::from(self.mark)
    }

    /// Whatever has this number now.
    fn file(self) -> ManuallyDrop<File> {
        // SAFETY: the file is never dropped, and is used only for calls that change nothing about it.
        ManuallyDrop::new(unsafe { File::from_raw_fd(self.number) })
    }

    fn is_ours(self, id: (u64, u64)) -> bool {
        let file = self.file();
        let has_mark = self.mark == UNMARKED || rustix::fs::tell(&*file) == Ok(self.mark.into());
        has_mark && os::file_status(&file).is_ok_and(|status| status.id == id)
    }

    fn close_if_ours(self, id: (u64, u64)) {
        if self.is_ours(id) {
            // SAFETY: the descriptor is still the one that we opened, and nothing uses it after this.
            unsafe { rustix::io::close(self.number) };
        }
    }
}

/// A program that has closed its standard streams expects its next files to get their numbers.
fn above_standard_streams(file: File) -> File {
    if file.as_raw_fd() > 2 {
        return file;
    }
    rustix::io::fcntl_dupfd_cloexec(&file, 3).map_or(file, File::from)
}

/// An open file that can be opened again when its descriptor has been closed behind our back.
pub struct Descriptor {
    /// The bits of a [`Marked`].
    current: AtomicU64,
    id: (u64, u64),
    /// The absolute path that it was opened by, if that is known.
    path: Option<Vec<u8>>,
}

impl Descriptor {
    /// Takes over `file`, which has just been opened by `path`.
    pub fn opened_by(path: &[u8], file: File, status: &Status) -> Self {
        Self { current: Marked::new(file).to_bits().into(), id: status.id, path: absolute(path) }
    }

    /// Takes over `file` without moving its offset, which other descriptors may share.
    pub fn adopt(file: File, status: &Status) -> Self {
        let unmarked = Marked { number: file.into_raw_fd(), mark: UNMARKED };
        Self { current: unmarked.to_bits().into(), id: status.id, path: None }
    }

    /// Runs `work` on the file. If that fails because the descriptor was lost, it runs again on a new one.
    ///
    /// `work` must have no effect on the file, because its first run may be given a file of the host's.
    #[inline]
    pub fn with_file<T>(&self, mut work: impl FnMut(&File) -> io::Result<T>) -> io::Result<T> {
        let used = Marked::from_bits(self.current.load(Ordering::Acquire));
        match work(&used.file()) {
            Err(_) if !used.is_ours(self.id) => work(&self.reopen(used)?.file()),
            outcome => outcome,
        }
    }

    /// False if the file is known to have the path that it was opened by.
    pub fn may_have_moved(&self) -> bool {
        !self.path.as_deref().is_some_and(|path| os::status(path).is_ok_and(|status| status.id == self.id))
    }

    #[cold]
    fn reopen(&self, lost: Marked) -> io::Result<Marked> {
        let gone = || io::Error::other("the program closed its descriptor, and it cannot be found again");
        let path = self.path.as_deref().ok_or_else(gone)?;
        let file = os::open_positional(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => gone(),
            _ => error,
        })?;
        let id = os::file_status(&file)?.id;
        let fresh = Marked::new(file);
        if id != self.id {
            fresh.close_if_ours(id);
            return Err(gone());
        }
        match self.current.compare_exchange(lost.to_bits(), fresh.to_bits(), Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => Ok(fresh),
            Err(opened_by_another_thread) => {
                fresh.close_if_ours(id);
                Ok(Marked::from_bits(opened_by_another_thread))
            }
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        Marked::from_bits(*self.current.get_mut()).close_if_ours(self.id);
    }
}

fn absolute(path: &[u8]) -> Option<Vec<u8>> {
    if os::is_absolute(path) {
        return Some(path.to_vec());
    }
    let directory = rustix::process::getcwd(Vec::new()).ok()?;
    Some([directory.as_bytes(), b"/", path].concat())
}

/// One `pread`. Gives the number of bytes that were written to the start of `into`.
#[inline]
pub fn read_at(file: &File, into: &mut Output, offset: u64) -> io::Result<usize> {
    // SAFETY: the kernel writes only initialised bytes.
    let room = unsafe { into.as_uninitialised() };
    let read = || rustix::io::pread(file, &mut *room, offset).map(|(written, _)| written.len());
    Ok(rustix::io::retry_on_intr(read)?)
}
