//! The one directory that a tree may write to.
//!
//! It is held open, and cap-std resolves each name below it. So no `..` or link leads out, even if another process
//! changes the directory during a call.

use crate::error::Context;
use crate::name::{self, Case};
use crate::stream::Access;
use crate::{Error, Result, os};
use cap_fs_ext::{DirExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};
use std::io;
use std::path::Path;

pub struct WriteDir {
    dir: Dir,
    absolute_path: Vec<u8>,
}

impl WriteDir {
    pub fn open(path: &Path) -> Result<Self> {
        let name = os::bytes_of(path);
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).about(&name)?;
        Ok(Self { dir, absolute_path: os::real_path(&name).about(&name)? })
    }

    /// The relative path in the directory that a name of the tree means.
    pub fn locate(&self, path: &[u8], dos_paths: bool) -> Result<Vec<u8>> {
        if name::has_drive(path) {
            return Err(Error::new(libc::EACCES, path, "a name in a private tree has no drive"));
        }
        let separated = if dos_paths { name::forward_slashes(path) } else { path.into() };
        let mut inside = Vec::new();
        for part in name::components(&separated) {
            let spelled = if dos_paths { self.existing_spelling(&inside, part) } else { None };
            inside = name::join(&inside, spelled.as_deref().unwrap_or(part)).into_owned();
            if inside.len() > name::MAX_PATH {
                return Err(Error::os(libc::ENAMETOOLONG, path));
            }
        }
        if inside.is_empty() && !path.is_empty() {
            inside.push(b'.');
        }
        Ok(inside)
    }

    /// The name in `parent` that differs from `wanted` only in case, unless `wanted` itself is there.
    fn existing_spelling(&self, parent: &[u8], wanted: &[u8]) -> Option<Vec<u8>> {
        let parent = self.dir.open_dir(os::path_of(&name::join(b".", parent))).ok()?;
        if parent.symlink_metadata(os::path_of(wanted)).is_ok() {
            return None;
        }
        let names = parent.entries().ok()?.flatten().map(|entry| entry.file_name().into_encoded_bytes());
        names.filter(|name| Case::Folded.same(name, wanted)).min()
    }

    /// What the rest of the process calls a [located](Self::locate) path.
    pub fn real_path(&self, inside: &[u8]) -> Vec<u8> {
        name::join(&self.absolute_path, inside).into_owned()
    }

    pub fn open_file(&self, path: &Path, access: Access) -> io::Result<std::fs::File> {
        let mut options = OpenOptions::new();
        // Without `nonblock`, a FIFO of that name would make the call wait.
        options.read(true).write(true).nonblock(true);
        match access {
            Access::Read | Access::Update => &mut options,
            Access::Append => options.create(true).append(true),
            Access::Replace => options.create(true).truncate(true),
            Access::Create => options.create_new(true),
        };
        let file = self.dir.open_with(path, &options)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "not a regular file"));
        }
        Ok(file.into_std())
    }

    pub fn create_dir(&self, path: &Path) -> io::Result<()> {
        let ancestors: Vec<&Path> = path.ancestors().filter(|dir| *dir != Path::new("")).collect();
        for dir in ancestors.into_iter().rev() {
            match self.dir.create_dir(dir) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && self.dir.metadata(dir)?.is_dir() => {}
                outcome => outcome?,
            }
        }
        self.dir.metadata(path).map(drop)
    }

    pub fn remove(&self, path: &Path) -> io::Result<()> {
        if self.dir.symlink_metadata(path)?.is_dir() {
            self.dir.remove_dir(path)
        } else {
            self.dir.remove_file_or_symlink(path)
        }
    }
}
