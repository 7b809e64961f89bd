//! The key and password files, which are neither packed nor replaced.

use crate::{Error, Result, os, vfs};

/// Key and password files. Those that the `PPFILE_` variables name are always among them.
#[derive(Clone)]
pub struct Secrets {
    paths: Vec<Vec<u8>>,
    /// Their device and inode numbers, which find them under any other name.
    ids: Vec<(u64, u64)>,
}

impl Secrets {
    /// The files at `paths`, and those of the environment.
    pub fn new(mut paths: Vec<Vec<u8>>) -> Self {
        paths.extend(vfs::secret_files());
        let ids = paths.iter().filter_map(|path| os::status(path).ok()).map(|status| status.id).collect();
        Self { paths, ids }
    }

    /// Fails if `path` is one of them.
    pub fn refuse(&self, path: &[u8]) -> Result<()> {
        if !self.ids.is_empty() && os::status(path).is_ok_and(|status| self.ids.contains(&status.id)) {
            return Err(Error::new(
                libc::EEXIST,
                path,
                "it is a key or password file, which is never replaced or packed",
            ));
        }
        Ok(())
    }

    /// Their paths and `output`: all that a [`walk`](super::walk) for that output must leave out.
    pub fn paths_and<'a>(&'a self, output: &'a [u8]) -> Vec<&'a [u8]> {
        self.paths.iter().map(Vec::as_slice).chain([output]).collect()
    }
}

impl Default for Secrets {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}
