//! Which real file a call on a name acts on: one that looks at it, changes it, or creates it.

use crate::error::Context;
use crate::os::{self, Kind};
use crate::vfs::{self, Access, Info, Served};
use crate::{Error, Result};
use std::path::Path;
use std::{fs, io};

/// A path as a call was given it, and what is already known of it.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// The path in the merged tree.
    pub path: &'a [u8],
    /// Whether a symbolic link at the end of the path is followed.
    pub follows_link: bool,
    /// The `errno` with which the system has just refused this very path, so that it is not asked again.
    pub refusal: Option<i32>,
}

impl<'a> Target<'a> {
    /// The name itself, even if it is a symbolic link.
    pub fn name(path: &'a [u8]) -> Self {
        Self { path, follows_link: false, refusal: None }
    }

    /// Gives `real` back if the system has a file there.
    pub fn probe(&self, real: &[u8]) -> Result<Vec<u8>> {
        if let Some(errno) = self.refusal.filter(|_| real == self.path) {
            return Err(Error::os(errno, real));
        }
        let status = if self.follows_link { os::status(real) } else { os::link_status(real) };
        status.about(real).map(|_| real.into())
    }

    /// The real path to look at, or the description of what is packed.
    pub fn for_looking(&self) -> Result<Served<Vec<u8>, Info>> {
        vfs::info_with(self.path, |real| self.probe(real))
    }

    /// The real path of a file that is to be changed or removed. Archives and mounts are read-only.
    pub fn for_changing(&self) -> Result<Vec<u8>> {
        self.for_looking()?;
        self.own_real_path().ok_or_else(|| {
            Error::new(libc::EROFS, self.path, "it exists only in an archive or a mount, which are read-only")
        })
    }

    /// The real path of a name that must not exist yet. A directory that is only packed is no obstacle.
    pub fn for_creating(&self) -> Result<Vec<u8>> {
        let is_directory = match self.for_looking() {
            Ok(Served::Real(real)) => os::status(&real).is_ok_and(|status| status.kind == Kind::Directory),
            Ok(Served::Packed(info)) => info.status.kind == Kind::Directory,
            Err(error) if error.is_absent() => return vfs::real_for_writing(self.path),
            Err(error) => return Err(error),
        };
        if !is_directory {
            return Err(Error::os(libc::EEXIST, self.path));
        }
        vfs::real_for_writing(self.path)
    }

    /// The real path of a name that is to be created or replaced.
    pub fn for_replacing(&self) -> Result<Vec<u8>> {
        self.own_real_path().map_or_else(|| vfs::real_for_writing(self.path), Ok)
    }

    /// The nearest real file or directory at or above the path, which must exist.
    #[cfg(unix)]
    pub fn nearest_real(&self) -> Result<Vec<u8>> {
        let canonical = vfs::canonical(self.path)?;
        let path = os::path_of(&canonical);
        let real = path.ancestors().map(os::bytes_of).find(|path| os::status(path).is_ok());
        real.map(Vec::from).ok_or_else(|| Error::os(libc::ENOENT, self.path))
    }

    /// The real file of this name, unless there is none or it lies in a mounted directory.
    fn own_real_path(&self) -> Option<Vec<u8>> {
        vfs::create_with(self.path, Access::Update, |real| self.probe(real)).ok()
    }
}

/// Runs `change` on the real file, and lets a sealed tree know.
fn change_real(real: &[u8], change: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    change(&os::path_of(real)).about(real)?;
    vfs::changed(real);
    Ok(())
}

/// `mkdir`.
pub fn make_directory(path: &[u8], #[cfg_attr(windows, allow(unused_variables))] mode: u32) -> Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, mode);
    change_real(&Target::name(path).for_creating()?, |real| builder.create(real))
}

/// `rmdir`.
pub fn remove_directory(path: &[u8]) -> Result<()> {
    change_real(&Target::name(path).for_changing()?, |real| fs::remove_dir(real))
}

/// `unlink`.
pub fn remove_file(path: &[u8]) -> Result<()> {
    change_real(&Target::name(path).for_changing()?, |real| fs::remove_file(real))
}

/// `remove`: a file or an empty directory.
pub fn remove(path: &[u8]) -> Result<()> {
    change_real(&Target::name(path).for_changing()?, |real| match fs::symlink_metadata(real)?.is_dir() {
        true => fs::remove_dir(real),
        false => fs::remove_file(real),
    })
}

/// `rename`.
pub fn rename(from: &[u8], to: &[u8]) -> Result<()> {
    let from = Target::name(from).for_changing()?;
    let to = Target::name(to).for_replacing()?;
    change_real(&from, |from| fs::rename(from, os::path_of(&to)))?;
    vfs::changed(&to);
    Ok(())
}
