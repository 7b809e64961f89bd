//! The state beside each `DIR *` that the drop-in `opendir` has given out.

use crate::ffi::boundary::{bytes, call, guard, status};
use crate::ffi::native::DirentBuffer;
use crate::ffi::registry::Registry;
use crate::posix::listing::is_archive_name;
use crate::posix::stream::{self, Identity, Stream};
use crate::posix::working_directory;
use crate::{Error, Result, os};
use libc::{c_char, c_int, c_long, c_void};
use parking_lot::Mutex;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

/// The C library's `DIR`.
type Dir = c_void;

/// By the address of the `DIR`. One that is not here is left to the C library.
static STREAMS: Registry<Arc<Mutex<(Stream, DirentBuffer)>>> = Registry::new();

fn register(dir: *mut Dir, stream: Stream) {
    STREAMS.insert(dir.addr(), Arc::new(Mutex::new((stream, DirentBuffer::default()))));
}

/// Runs `work` on the state of `dir`, if it has any.
fn with_stream<T: Default>(dir: *mut Dir, work: impl FnOnce(&mut Stream, &mut DirentBuffer) -> Result<T>) -> Result<T> {
    let Some(state) = STREAMS.get(dir.addr()) else { return Ok(T::default()) };
    let (stream, buffer) = &mut *state.lock();
    work(stream, buffer)
}

#[cfg(unix)]
unsafe fn identity(dir: *mut Dir) -> Identity {
    // SAFETY: the caller's open directory.
    super::places::borrowed(unsafe { libc::dirfd(dir.cast()) }).and_then(stream::identity)
}

#[cfg(windows)]
unsafe fn identity(_dir: *mut Dir) -> Identity {
    None
}

/// Takes note of `dir`, which the C library has just opened: by `path`, or if that is null, from a descriptor.
#[cfg(unix)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_dir_opened(dir: *mut Dir, path: *const c_char) -> c_int {
    // SAFETY: the caller's directory and string.
    status(|| unsafe {
        let stream = if path.is_null() {
            super::places::borrowed(libc::dirfd(dir.cast())).map_or(Ok(None), Stream::of_descriptor)?
        } else {
            Stream::of_real_path(bytes(path)?)
        };
        match stream {
            Some(stream) => register(dir, stream),
            None => drop(STREAMS.remove(dir.addr())),
        }
        Ok(())
    })
}

/// `opendir` of a directory that the C library has not found.
#[cfg(unix)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_dir_open(path: *const c_char) -> *mut Dir {
    use std::os::fd::{AsFd, AsRawFd, IntoRawFd};
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let path = working_directory::canonical_directory(unsafe { bytes(path) }?)?;
        let directory = stream::open_directory(&path)?;
        let stream = Stream::packed(path, stream::identity(directory.as_fd()))?;
        // SAFETY: the descriptor is open, and the C library takes it over only on success.
        let dir = unsafe { libc::fdopendir(directory.as_raw_fd()) }.cast::<Dir>();
        if dir.is_null() {
            return Err(Error::os(os::errno(), ""));
        }
        let _ = directory.into_raw_fd();
        register(dir, stream);
        Ok(dir)
    })
}

/// Makes `dir`, which the C library has opened, list `path` instead.
#[cfg(windows)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_dir_take_over(dir: *mut Dir, path: *const c_char) -> c_int {
    status(|| {
        // SAFETY: the caller's string.
        let path = working_directory::canonical_directory(unsafe { bytes(path) }?)?;
        register(dir, Stream::packed(path, None)?);
        Ok(())
    })
}

/// `readdir`. `read_real` is the C library's, whose entries have their name at `name_offset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_dir_read(
    dir: *mut Dir,
    read_real: unsafe extern "C" fn(*mut Dir) -> *mut c_void,
    name_offset: usize,
    large: c_int,
) -> *mut c_void {
    // SAFETY: the caller's open directory.
    let identity = || unsafe { identity(dir) };
    let own_entry = |stream: &mut Stream, buffer: &mut DirentBuffer| {
        stream.advance().map_or(null_mut(), |entry| buffer.fill(&entry, large != 0))
    };
    if !stream::all_are_in_real_entries() {
        let own = call(Some(null_mut()), || {
            with_stream(dir, |stream, buffer| {
                Ok(if stream.is_in_real_entries(identity) { None } else { Some(own_entry(stream, buffer)) })
            })
        });
        if let Some(entry) = own {
            return entry;
        }
    }

    // The C library tells the end from a failure only by leaving errno alone.
    let errno_before = os::errno();
    os::set_errno(0);
    // SAFETY: the caller's function and directory.
    let entry = unsafe { read_real(dir) };
    let errno = os::errno();
    os::set_errno(errno_before);

    if entry.is_null() {
        return call(null_mut(), || {
            if errno != 0 {
                return Err(Error::os(errno, ""));
            }
            with_stream(dir, |stream, buffer| stream.leave_real_entries(identity).map(|()| own_entry(stream, buffer)))
        });
    }
    // SAFETY: the C library's entry has a terminated name there.
    let name = unsafe { CStr::from_ptr(entry.cast::<c_char>().add(name_offset)) };
    if is_archive_name(name.to_bytes()) {
        status(|| {
            with_stream(dir, |stream, _| {
                stream.has_archive = true;
                Ok(())
            })
        });
    }
    entry
}

/// `telldir` counts our entries down from here, since the C library's positions are not negative and -1 is a failure.
const FIRST_OF_OURS: c_long = -2;

/// `telldir` if the stream is among our entries, and otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_dir_tell(dir: *mut Dir) -> c_long {
    guard(0, || {
        let position = with_stream(dir, |stream, _| Ok(stream.position()))?;
        Ok(position.map_or(0, |position| FIRST_OF_OURS - position as c_long))
    })
}

/// `seekdir`. Gives 1 if `position` is among our entries; any other, the caller hands to the C library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_dir_seek(dir: *mut Dir, position: c_long) -> c_int {
    let ours = usize::try_from(FIRST_OF_OURS.saturating_sub(position));
    status(|| {
        with_stream(dir, |stream, _| match ours {
            // SAFETY: the caller's open directory.
            Ok(position) => stream.seek(position, || unsafe { identity(dir) }),
            Err(_) => stream.rewind(),
        })
    });
    ours.is_ok().into()
}

/// Forgets `dir`, which is about to be closed.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_dir_closed(dir: *mut Dir) {
    status(|| {
        STREAMS.remove(dir.addr());
        Ok(())
    });
}
