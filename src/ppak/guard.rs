//! What no command may do to the user's files.

use crate::cli::Cli;
use ppfile::pack::{self, Secrets};
use ppfile::source::{Replacement, Source};
use ppfile::{Error, Result, vfs};
use std::sync::Arc;

/// Protects the key and password files that the command line or the environment names, and carries `--force`.
pub struct Guard {
    pub force: bool,
    pub secrets: Secrets,
}

impl Guard {
    pub fn new(cli: &Cli) -> Self {
        let named = cli.keys.key_file.iter().chain(&cli.keys.password_file);
        Self { force: cli.force, secrets: Secrets::new(named.map(|path| path.to_vec()).collect()) }
    }

    /// Options that hold the library's packer to the same rules.
    pub fn pack_options(&self) -> pack::Options {
        pack::Options { secrets: self.secrets.clone(), force: self.force, ..pack::Options::default() }
    }

    /// Starts to replace `path`, once other writers are done with it.
    pub fn replace(&self, path: &[u8]) -> Result<Replacement> {
        self.secrets.refuse(path)?;
        Ok(Replacement::new(path)?.force(self.force))
    }
}

/// Opens an archive that is to be copied into `out` as it is. One that lies in an encrypted archive needs `decrypt`.
pub fn archive_to_copy(path: &[u8], out: &Replacement, decrypt: bool) -> Result<Arc<dyn Source>> {
    let archive = vfs::source(path)?;
    out.refuse_holder_of(&*archive)?;
    if archive.is_secret() && !decrypt {
        let cause = "it lies in an encrypted archive, and its copy would not: give --decrypt to allow that";
        return Err(Error::new(libc::EACCES, path, cause));
    }
    Ok(archive)
}
