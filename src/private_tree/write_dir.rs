//! The one directory that a tree may write to.
//!
//! It is held open, and cap-std resolves each name below it. So no `..` or link leads out, even if another process
//! changes the directory during a call.

use crate::error::Context;
use crate::name;
use crate::vfs::Access;
use crate::{Error, Result, os, vfs};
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
        if path.len() > name::MAX_PATH {
            return Err(Error::os(libc::ENAMETOOLONG, path));
        }
        let inside = if dos_paths {
            vfs::respell(&self.dir, &name::forward_slashes(path))
        } else {
            name::components(path).collect::<Vec<_>>().join(&b'/')
        };
        let is_root = inside.is_empty() && !path.is_empty();
        Ok(if is_root { b".".into() } else { inside })
    }

    /// What the rest of the process calls a [located](Self::locate) path.
    pub fn real_path(&self, inside: &[u8]) -> Vec<u8> {
        name::join(&self.absolute_path, inside).into_owned()
    }

    pub fn open_file(&self, path: &Path, access: Access) -> io::Result<std::fs::File> {
        let mut options = OpenOptions::new();
        // Without `nonblock`, a FIFO of that name would make the call wait.
        options.read(true).write(true).nonblock(cfg!(unix));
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
