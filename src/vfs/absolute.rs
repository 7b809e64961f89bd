//! Absolute forms of paths that need not exist.

use crate::name;
use crate::os::{self, Kind};

/// `dir` from the root, and without links as far as it is on the disk.
fn absolute_dir(dir: &[u8]) -> Vec<u8> {
    let root_len = os::root_len(dir);
    let ends = memchr::memrchr_iter(b'/', dir).filter(|&slash| slash > root_len);
    let is_directory = |end: &usize| os::status(&dir[..*end]).is_ok_and(|status| status.kind == Kind::Directory);
    let real_len = [dir.len()].into_iter().chain(ends).find(is_directory).unwrap_or(root_len);
    let mut absolute = os::real_path(&dir[..real_len]).unwrap_or_else(|_| dir[..real_len].into());
    for part in name::components(&dir[real_len..]) {
        match part {
            b"." => {}
            b".." => absolute.truncate(os::split_parent(&absolute).0.len()),
            _ => absolute = name::join(&absolute, part).into_owned(),
        }
    }
    absolute
}

/// `path` from the root, and without links as far as it is on the disk. A last component that is a link stays one.
pub fn absolute_file(path: &[u8]) -> Vec<u8> {
    let packed = if os::is_absolute(path) { None } else { os::placeholder::packed_working_directory() };
    let path = name::join(packed.as_deref().unwrap_or_default(), path);
    match name::split_leaf(&path) {
        (_, b"" | b"." | b"..") => absolute_dir(&path),
        (dir, leaf) => name::join(&absolute_dir(dir), leaf).into_owned(),
    }
}
