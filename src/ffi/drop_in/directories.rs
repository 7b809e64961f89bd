//! What `ppfile_stdio.h` puts in place of `opendir` and the calls on a `DIR *`.

use crate::ffi::boundary::{bytes, call, status};
use crate::ffi::directories::{Listing, dirent};
use crate::ffi::registry::Registry;
use crate::{Error, vfs};
use libc::{c_char, c_int, c_long, c_void};
use parking_lot::Mutex;
use std::ptr::null_mut;
use std::sync::Arc;

/// What our `opendir` gives as a `DIR *`.
struct Directory {
    path: Vec<u8>,
    listing: Listing,
    /// Opened when `dirfd` asks.
    #[cfg(unix)]
    real: Option<std::fs::File>,
}

/// By address. A `DIR *` that is not here is the C library's, from `fdopendir` or from code built without the header.
static DIRECTORIES: Registry<Arc<Mutex<Directory>>> = Registry::new();

/// What `native.c` asks of a directory.
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum Request {
    Read,
    ReadLarge,
    Rewind,
    Tell,
    Seek,
    Descriptor,
    Close,
}

/// `opendir`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_libc_opendir(path: *const c_char) -> *mut c_void {
    call(null_mut(), || {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        let directory = Arc::new(Mutex::new(Directory {
            listing: Listing::read(path)?,
            path: vfs::absolute_file(path),
            #[cfg(unix)]
            real: None,
        }));
        let address = Arc::as_ptr(&directory).cast_mut().cast::<c_void>();
        DIRECTORIES.insert(address.addr(), directory);
        Ok(address)
    })
}

/// Serves the other calls on a `DIR *` for `native.c`, and gives 0 if it is not ours. `number` goes in and out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_directory(
    dir: *mut c_void,
    request: Request,
    number: &mut c_long,
    entry: &mut *mut dirent,
) -> c_int {
    let Some(directory) = DIRECTORIES.get(dir.addr()) else { return 0 };
    let failed = status(|| {
        let directory = &mut *directory.lock();
        match request {
            Request::Read | Request::ReadLarge => {
                *entry = directory.listing.next_dirent(matches!(request, Request::ReadLarge))
            }
            Request::Rewind => directory.listing = Listing::read(&directory.path)?,
            Request::Tell => *number = directory.listing.next as c_long,
            Request::Seek => directory.listing.next = *number as usize,
            #[cfg(unix)]
            Request::Descriptor => {
                let open = || {
                    std::fs::File::open(crate::os::path_of(&directory.path))
                        .map_err(|_| Error::new(libc::ENOTSUP, &directory.path, "a packed directory has no descriptor"))
                };
                let real = directory.real.take().map_or_else(open, Ok)?;
                *number = std::os::fd::AsRawFd::as_raw_fd(directory.real.insert(real)) as c_long;
            }
            #[cfg(windows)]
            Request::Descriptor => return Err(Error::os(libc::ENOTSUP, &directory.path)),
            Request::Close => drop(DIRECTORIES.remove(dir.addr())),
        }
        Ok(())
    });
    *number |= c_long::from(failed);
    1
}
