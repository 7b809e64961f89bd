//! What no command may do to the user's files.

use crate::cli::Cli;
use ppfile::source::Replacement;
use ppfile::{Error, Result, os, pack, vfs};

/// Protects the key and password files that the command line or the environment names, and carries `--force`.
pub struct Guard {
    pub force: bool,
    pub secret_paths: Vec<Vec<u8>>,
    /// Their device and inode numbers, which find them under any other name.
    secret_ids: Vec<(u64, u64)>,
}

impl Guard {
    pub fn new(cli: &Cli) -> Self {
        let secrets = cli.keys.key_file.iter().chain(&cli.keys.password_file);
        let mut secret_paths: Vec<_> = secrets.map(|path| path.to_vec()).collect();
        secret_paths.extend(vfs::secret_files());
        let secret_ids = secret_paths.iter().filter_map(|path| file_id(path)).collect();
        Self { force: cli.force, secret_paths, secret_ids }
    }

    /// Fails if `path` is a key or password file, which is neither replaced nor put into an archive.
    pub fn refuse_secret(&self, path: &[u8]) -> Result<()> {
        if !self.secret_ids.is_empty() && file_id(path).is_some_and(|id| self.secret_ids.contains(&id)) {
            return Err(Error::new(libc::EEXIST, path, "it is a key or password file, which is only ever read"));
        }
        Ok(())
    }

    /// Options that hold the library's packer to the same rules.
    pub fn pack_options(&self) -> pack::Options {
        pack::Options { never: self.secret_paths.clone(), force: self.force, ..pack::Options::default() }
    }

    /// Starts to replace `path`, once other writers are done with it.
    pub fn replace(&self, path: &[u8]) -> Result<Replacement> {
        self.refuse_secret(path)?;
        Ok(Replacement::new(path)?.force(self.force))
    }
}

/// The device and inode numbers of the real file at `path`, if there is one.
pub fn file_id(path: &[u8]) -> Option<(u64, u64)> {
    os::status(path).ok().map(|status| status.id)
}

/// Whether two paths lead to one real file.
pub fn is_same_file(first: &[u8], second: &[u8]) -> bool {
    file_id(first).is_some_and(|id| file_id(second) == Some(id))
}
