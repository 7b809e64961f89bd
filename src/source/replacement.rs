//! Writing a file so that a failure leaves the old one whole.

use super::FileSource;
use crate::error::Context;
use crate::{Error, Result, name, os};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

const PREFIX: &str = ".ppak-";
const SUFFIX: &str = "-tmp";

/// A temporary file that takes the place of its target on [`commit`](Self::commit), and vanishes otherwise.
pub struct Replacement {
    file: File,
    temporary: TempPath,
    target: PathBuf,
    name: Vec<u8>,
}

impl Replacement {
    /// Starts to replace or create `path`. A symbolic link is written through, and an old file's mode is kept.
    pub fn new(path: &[u8]) -> Result<Self> {
        let mut target = path.to_vec();
        for _ in 0..40 {
            let Some(link) = os::read_link(&target) else { break };
            target = if os::is_absolute(&link) { link } else { [name::split_leaf(&target).0, &link].concat() };
        }
        let old = match fs::metadata(os::path_of(&target)) {
            Ok(old) if !old.is_file() => return Err(Error::invalid(path, "exists, and is not a regular file")),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Error::io(path, error)),
            old => old.ok(),
        };
        let replacement = Self::of_entry(&target, if old.is_some() { 0o600 } else { 0o666 })?;
        if let Some(old) = old {
            replacement.file.set_permissions(old.permissions()).about(path)?;
        }
        Ok(replacement)
    }

    /// Starts to replace the directory entry `path`, whatever it is, with a file of `mode` less the umask.
    pub fn of_entry(path: &[u8], mode: u32) -> Result<Self> {
        let target = os::path_of(path).into_owned();
        let mut builder = tempfile::Builder::new();
        os::create_with_mode(builder.prefix(PREFIX).suffix(SUFFIX), mode);
        let dir = target.parent().unwrap_or(Path::new(""));
        // The directory's own error, if it has one, is clearer than one that names the temporary file.
        let explain = |error| os::status(&os::bytes_of(dir)).err().unwrap_or(error);
        let (file, temporary) = builder.tempfile_in(dir).map_err(explain).about(path)?.into_parts();
        Ok(Self { file, temporary, target, name: path.to_vec() })
    }

    /// Whether `name` is that of such a temporary file, perhaps left by a run that was killed.
    pub fn is_temporary(name: &[u8]) -> bool {
        name.starts_with(PREFIX.as_bytes()) && name.ends_with(SUFFIX.as_bytes())
    }

    /// The target's name.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The temporary file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Writes `bytes` at `offset`.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        os::write_at(&self.file, bytes, offset).about(&self.name)
    }

    /// Lets `write` append through a buffer.
    pub fn append(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::new(&self.file);
        write(&mut out).and_then(|()| out.flush()).about(&self.name)
    }

    /// What has been written so far.
    pub fn source(&self) -> Result<FileSource> {
        FileSource::new(self.file.try_clone().about(&self.name)?, &self.name)
    }

    /// Flushes the file to the disk, then renames it over the target.
    pub fn commit(self) -> Result<()> {
        self.file.sync_all().about(&self.name)?;
        self.commit_unsynced()
    }

    /// Renames without waiting for the disk: safe against a kill, but not against a power cut.
    pub fn commit_unsynced(self) -> Result<()> {
        let Self { file, mut temporary, target, name } = self;
        drop(file);
        os::replace(&temporary, &target).about(name)?;
        temporary.disable_cleanup(true);
        Ok(())
    }
}
