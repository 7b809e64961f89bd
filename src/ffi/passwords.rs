//! Passwords, the encoding of names, and when large members are checked.

use super::boundary::{bytes, optional, status};
use crate::formats::encoding::NameEncoding;
use crate::formats::passwords::Passwords;
use crate::vfs;
use std::ffi::{c_char, c_int};

/// Adds a password to those that are tried on ZIP and 7z archives. NULL forgets them all. Returns 0.
///
/// The password is copied. A member that none of the passwords fits fails with EACCES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_set_password(password: *const c_char) -> c_int {
    status(|| {
        // SAFETY: the caller gives a string or NULL.
        let password = unsafe { bytes(password) }.ok();
        vfs::change_options(|options| {
            match password {
                Some(password) => options.passwords.add(password),
                None => options.passwords = Passwords::default(),
            }
            Ok(())
        })
    })
}

/// Names the encoding of names in archives that are not UTF-8, such as "shift_jis" or "cp866". 0, or -1 and EINVAL.
///
/// Such a member is listed as UTF-8, and opens by that name or by its stored bytes. NULL means the default, "cp437".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_set_name_encoding(label: *const c_char) -> c_int {
    status(|| {
        // SAFETY: the caller gives a string or NULL.
        let encoding = if label.is_null() {
            NameEncoding::default()
        } else {
            NameEncoding::for_label(unsafe { optional(label) })?
        };
        vfs::change_options(|options| {
            options.name_encoding = encoding;
            Ok(())
        })
    })
}

/// Lets ZIP and 7z members of more than `size` bytes be read before they are checked. Returns 0.
///
/// These formats have one checksum for a whole member, so by default the first read goes through all of it. A program
/// that streams huge videos can skip that wait. Damage in such a member then shows only to a stream that reads it from
/// start to end, as EIO at the end. Encrypted members are always checked first. UINT64_MAX restores the default.
#[unsafe(no_mangle)]
pub extern "C" fn ppf_set_precheck_limit(size: u64) -> c_int {
    status(|| {
        vfs::change_options(|options| {
            options.precheck_limit = Some(size);
            Ok(())
        })
    })
}
