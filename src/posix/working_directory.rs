//! A working directory that may be packed.

use crate::error::Context;
use crate::os::{self, Kind, placeholder};
use crate::{Error, Result, vfs};

/// `getcwd`.
pub fn get() -> Result<Vec<u8>> {
    match placeholder::packed_working_directory() {
        Some(packed) => Ok(packed),
        None => Ok(os::bytes_of(&std::env::current_dir().about(".")?).into()),
    }
}

/// `chdir`.
pub fn set(path: &[u8]) -> Result<()> {
    if path.is_empty() {
        return Err(Error::os(libc::ENOENT, path));
    }
    fix_relative_mounts();
    let outcome = match placeholder::packed_working_directory() {
        Some(packed) if !os::is_absolute(path) => enter(&crate::name::join(&packed, path)),
        _ => enter(path),
    };
    outcome.inspect(|()| vfs::changed(b"."))
}

/// Relative paths in `PPFILE_MOUNT` start where the program did, and are read when the tree is first used.
fn fix_relative_mounts() {
    vfs::default_tree();
}

fn enter(path: &[u8]) -> Result<()> {
    match enter_real(path) {
        Err(error) if error.is_absent() => {}
        outcome => return outcome,
    }
    let directory = canonical_directory(path)?;
    match enter_real(&directory) {
        Err(error) if error.is_absent() => enter_packed(&directory),
        outcome => outcome,
    }
}

/// The canonical path of the directory that `path` means in the merged tree.
pub fn canonical_directory(path: &[u8]) -> Result<Vec<u8>> {
    if vfs::info(path)?.status.kind != Kind::Directory {
        return Err(Error::os(libc::ENOTDIR, path));
    }
    vfs::canonical(path)
}

fn enter_real(path: &[u8]) -> Result<()> {
    std::env::set_current_dir(os::path_of(path)).about(path)
}

#[cfg(target_os = "linux")]
fn enter_packed(directory: &[u8]) -> Result<()> {
    placeholder::enter(directory).about(directory)
}

/// Other systems cannot tell a child process what a placeholder stands for, so the directory is made real, and empty.
#[cfg(not(target_os = "linux"))]
fn enter_packed(directory: &[u8]) -> Result<()> {
    std::fs::create_dir_all(os::path_of(directory)).about(directory)?;
    vfs::changed(directory);
    enter_real(directory)
}

/// `fchdir`.
#[cfg(unix)]
pub fn set_to_open(directory: std::os::fd::BorrowedFd) -> Result<()> {
    if let Some(packed) = super::at::packed_directory(directory) {
        return set(&packed);
    }
    fix_relative_mounts();
    rustix::process::fchdir(directory).map_err(std::io::Error::from).about("")?;
    vfs::changed(b".");
    Ok(())
}
