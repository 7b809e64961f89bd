//! PhysicsFS's rules for names.

use crate::error::{Code, Result};
use caseless::Caseless;
use ppfile::name::{components, is_clean};
use std::borrow::Cow;
use std::ffi::CString;

/// `path` without spare slashes. It must hold no colon, no backslash and no `..`, and `.` only as its last part.
pub fn checked(path: &[u8]) -> Result<Cow<'_, [u8]>> {
    // Without an early exit, the compiler checks many bytes at a time.
    if path.iter().fold(false, |found, &byte| found | (byte == b':') | (byte == b'\\')) {
        return Err(Code::BAD_NAME);
    }
    if is_clean(path) {
        return Ok(path.into());
    }
    let parts: Vec<&[u8]> = components(path).collect();
    let may_end_in_dot = parts.len() > 1 && !path.ends_with(b"/");
    for (index, &part) in parts.iter().enumerate() {
        let is_last = index + 1 == parts.len();
        if part == b".." || (part == b"." && !(is_last && may_end_in_dot)) {
            return Err(Code::BAD_NAME);
        }
    }
    Ok(parts.join(&b'/').into())
}

/// What is left of `path` below `dir`, if it is `dir` or lies in it. Both are [`checked`].
pub fn below<'a>(dir: &[u8], path: &'a [u8]) -> Option<&'a [u8]> {
    if dir.is_empty() {
        return Some(path);
    }
    match path.strip_prefix(dir)? {
        [] => Some(&[]),
        [b'/', rest @ ..] => Some(rest),
        _ => None,
    }
}

/// `a/b/c` gives `a`, `a/b` and `a/b/c`.
pub fn prefixes(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = (0..=path.len()).filter(|&end| end == path.len() || path[end] == b'/');
    ends.map(|end| &path[..end])
}

/// The parts of a name of the form `path$password`.
pub fn split_password(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let dollar = name.iter().rposition(|&byte| byte == b'$')?;
    Some((&name[..dollar], &name[dollar + 1..]))
}

/// Whether `name` ends in a dot and `extension`, in any case.
pub fn has_extension(name: &[u8], extension: &[u8]) -> bool {
    let mut dots = (0..name.len()).filter(|&at| name[at] == b'.');
    dots.any(|at| same_but_for_case(&name[at + 1..], extension))
}

pub fn same_but_for_case(a: &[u8], b: &[u8]) -> bool {
    String::from_utf8_lossy(a).chars().default_caseless_match(String::from_utf8_lossy(b).chars())
}

/// A name for C.
pub fn terminated(name: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(name).map_err(|_| Code::BAD_NAME)
}
