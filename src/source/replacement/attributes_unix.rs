//! Passing a file's owner, mode and extended attributes to the file that replaces it.

use crate::Error;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

const SET_USER_ID: u32 = 0o4000;
const SET_GROUP_ID: u32 = 0o2000;
const GROUP_ACCESS: u32 = 0o070;
const OTHERS_ACCESS: u32 = 0o007;

/// Gives `new` the attributes of the file at `old_path`, with only those bits of its mode that are in `mode_mask`.
///
/// Only root can give a file away. With `force`, others keep the file as their own instead of failing.
pub fn copy(old_path: &Path, old: &Metadata, new: &File, mode_mask: u32, force: bool) -> io::Result<()> {
    let created = new.metadata()?;
    let keeps_group = created.gid() == old.gid() || fchown(new, None, Some(old.gid())).is_ok();
    let keeps_owner = created.uid() == old.uid() || fchown(new, Some(old.uid()), None).is_ok();
    if !(keeps_owner && keeps_group || force) {
        let cause = "left alone, since its owner or group could not be kept; ppak --force overrides this";
        return Err(Error::new(libc::EPERM, "", cause).into());
    }

    let mut mode = old.mode() & mode_mask;
    if !keeps_owner {
        mode &= !SET_USER_ID;
    }
    if !keeps_group {
        // The members of the new group get no more than they had as others.
        mode &= !(SET_GROUP_ID | GROUP_ACCESS) | (mode & OTHERS_ACCESS) << 3;
    }
    // Capabilities are privileges like the set-ID bits, so they are kept only where those may be.
    let keeps_privileges = keeps_owner && mode_mask & SET_USER_ID != 0;
    copy_extended(old_path, new, keeps_privileges)?;
    set_mode(new, mode)
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// Copies extended attributes, which on Linux include the access control list.
#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
fn copy_extended(old_path: &Path, new: &File, keeps_privileges: bool) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr, getxattr_query, listxattr, listxattr_query};

    // The new file may have inherited a list from its directory that the old one did not have.
    let _ = fremovexattr(new, "system.posix_acl_access");
    // This fails where the file system has no extended attributes, or the old file has been deleted.
    let Ok(names_len @ 1..) = listxattr_query(old_path) else { return Ok(()) };
    let mut names = vec![0; names_len];
    let names_len = listxattr(old_path, &mut names[..])?;
    names.truncate(names_len);

    let copy_one = |name: &[u8]| {
        let mut value = vec![0; getxattr_query(old_path, name)?];
        let len = getxattr(old_path, name, &mut value[..])?;
        fsetxattr(new, name, &value[..len], XattrFlags::empty())
    };
    for name in names.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let is_digest_of_content = matches!(name, b"security.ima" | b"security.evm");
        if is_digest_of_content || (name == b"security.capability" && !keeps_privileges) {
            continue;
        }
        let copied = copy_one(name);
        // The system's policy decides about these, and has labelled the new file already.
        let belongs_to_system = name.starts_with(b"security.") || name.starts_with(b"com.apple.");
        if !belongs_to_system {
            copied?;
        }
    }
    Ok(())
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
fn copy_extended(_old_path: &Path, _new: &File, _keeps_privileges: bool) -> io::Result<()> {
    Ok(())
}
