//! Passing a file's attributes to the file that replaces it. Its access control list comes from the directory.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Gives `new` the attributes of the old file, such as "hidden" and "read-only".
pub fn copy(_old_path: &Path, old: &Metadata, new: &File, _mode_mask: u32, _force: bool) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

/// Windows has no modes.
pub fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}
