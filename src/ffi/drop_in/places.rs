//! Tells `attempts.h` which real path a call is to be made on.

use crate::ffi::boundary::{bytes, call, status};
use crate::ffi::posix::allocated;
use crate::ffi::status::ppStat;
use crate::posix::at;
use crate::posix::descriptor::{self, Opening};
use crate::posix::names::Target;
use crate::vfs::{self, Served};
use crate::{Error, Result};
use libc::{c_char, c_int};
use std::os::fd::BorrowedFd;

/// `enum purpose` in `internal.h`.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "C makes the values")]
pub enum Purpose {
    Look,
    CheckAccess,
    FindFileSystem,
    Open,
    Change,
    Remove,
    Create,
    Replace,
}

/// `enum answer` in `internal.h`.
#[repr(C)]
pub enum Answer {
    Failed = -1,
    AsGiven,
    Elsewhere,
    Packed,
}

/// `struct place` in `internal.h`, which describes the fields.
#[repr(C)]
pub struct Place {
    directory: c_int,
    path: *const c_char,
    purpose: Purpose,
    follows_link: c_int,
    flags: c_int,
    refusal: c_int,
    found: *mut c_char,
    descriptor: c_int,
    status: ppStat,
}

/// A descriptor that C has given us, or `AT_FDCWD`. A number that is not open only makes system calls fail.
pub(super) fn borrowed<'a>(descriptor: c_int) -> Option<BorrowedFd<'a>> {
    let is_possible = descriptor >= 0 || descriptor == libc::AT_FDCWD;
    // SAFETY: it is not -1, and is used only during the call that it was given to.
    is_possible.then(|| unsafe { BorrowedFd::borrow_raw(descriptor) })
}

impl Place {
    /// Fills in the results for `target`, and gives the real path, if it is not packed.
    fn resolve(&mut self, target: Target) -> Result<Option<Vec<u8>>> {
        match self.purpose {
            Purpose::Look => match target.for_looking()? {
                Served::Real(real) => Ok(Some(real)),
                Served::Packed(info) => {
                    self.status = info.into();
                    Ok(None)
                }
            },
            Purpose::CheckAccess => match target.for_looking()? {
                Served::Real(real) => Ok(Some(real)),
                Served::Packed(_) => vfs::access(target.path, self.flags).map(|()| None),
            },
            Purpose::Open => match descriptor::open(target, self.flags)? {
                Opening::Real(real, flags) => {
                    self.flags = flags;
                    Ok(Some(real))
                }
                Opening::Packed(descriptor) => {
                    self.descriptor = descriptor;
                    Ok(None)
                }
            },
            Purpose::FindFileSystem => target.nearest_real().map(Some),
            Purpose::Change | Purpose::Remove => target.for_changing().map(Some),
            Purpose::Create => target.for_creating().map(Some),
            Purpose::Replace => target.for_replacing().map(Some),
        }
    }
}

/// Looks for a path in the merged tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_find(place: &mut Place) -> Answer {
    call(Answer::Failed, || {
        // SAFETY: the caller's string.
        let given = unsafe { bytes(place.path) }?;
        if given.is_empty() {
            return Err(Error::os(libc::ENOENT, given));
        }
        let Some(joined) = borrowed(place.directory).and_then(|directory| at::join(directory, given)) else {
            return Ok(Answer::AsGiven);
        };
        let refusal = Some(place.refusal).filter(|&errno| errno != 0 && joined.is_equivalent);
        let target = Target { path: &joined.path, follows_link: place.follows_link != 0, refusal };
        let flags = place.flags;
        match place.resolve(target)? {
            None => Ok(Answer::Packed),
            Some(real) if joined.is_equivalent && real == joined.path && flags == place.flags => Ok(Answer::AsGiven),
            Some(real) => {
                place.found = allocated(&real, 0)?;
                Ok(Answer::Elsewhere)
            }
        }
    })
}

/// Whether `directory` stands in for a packed one. For any other, this is safe in a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_internal_is_placeholder(directory: c_int) -> c_int {
    borrowed(directory).and_then(at::packed_directory).is_some().into()
}

/// Lets a sealed tree know that a real name has been made or removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_internal_changed(directory: c_int, path: *const c_char) {
    if !vfs::is_sealed() {
        return;
    }
    status(|| {
        // SAFETY: the caller's string.
        let path = unsafe { bytes(path) }?;
        if let Some(joined) = borrowed(directory).and_then(|directory| at::join(directory, path)) {
            vfs::changed(&joined.path);
        }
        Ok(())
    });
}

/// `fchdir`.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_libc_fchdir(directory: c_int) -> c_int {
    status(|| match borrowed(directory).filter(|_| directory >= 0) {
        Some(directory) => crate::posix::working_directory::set_to_open(directory),
        None => Err(Error::os(libc::EBADF, "")),
    })
}
