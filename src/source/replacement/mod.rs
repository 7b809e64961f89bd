//! Writing a file so that nothing is lost: not to a failure, to a mistyped name, or to another writer.

#[cfg_attr(unix, path = "attributes_unix.rs")]
#[cfg_attr(windows, path = "attributes_windows.rs")]
mod attributes;
mod lock;

use super::{FileSource, Source};
use crate::error::Context;
use crate::name::{self, Shown};
use crate::{Error, Result, os};
use lock::WriteLock;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempPath;
use zeroize::Zeroizing;

/// Temporary files and lock files are named `PREFIX`, some letters, `SUFFIX`.
const PREFIX: &str = ".ppak-";
const SUFFIX: &str = "-tmp";

/// A temporary file that takes the place of its target on [`commit`](Self::commit), and vanishes otherwise.
pub struct Replacement {
    file: File,
    temporary: TempPath,
    target: PathBuf,
    /// The target as the user named it, for messages.
    name: Vec<u8>,
    /// The file that is being replaced, whose owner, mode and extended attributes pass to the new one.
    old: Option<fs::Metadata>,
    /// The bits of the old mode that the new file may have.
    mode_mask: u32,
    /// A mode that overrides the old file's, and the umask.
    fixed_mode: Option<u32>,
    force: bool,
    /// Declared last, so that it is released after the temporary file is gone.
    lock: Option<WriteLock>,
}

impl Replacement {
    /// The length of a key for the built-in cipher.
    pub const KEY_LEN: usize = 32;
    /// No longer file is taken for a key with blanks around it.
    pub const LONGEST_KEY_FILE: u64 = 2 * Self::KEY_LEN as u64;

    /// Starts to replace or create `path`. A symbolic link is written through.
    ///
    /// This waits until no other `Replacement`, in any process, is writing that file. So an edit calls it first, and
    /// reads the old file afterwards.
    pub fn new(path: &[u8]) -> Result<Self> {
        let target = follow_links(path);
        let find_old = || match fs::metadata(os::path_of(path)) {
            Ok(old) if old.is_file() => Ok(Some(old)),
            Ok(_) => Err(Error::invalid(path, "exists, and is not a regular file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io(path, error)),
        };
        // A device is refused before a lock file is made beside it. The file may then change while this waits.
        find_old()?;
        let lock = WriteLock::acquire(&target).about(path).map_err(|error| error.or_of(path))?;
        let old = find_old()?;
        let mut replacement = Self::start(&target, path, old, 0o666)?;
        replacement.lock = Some(lock);
        Ok(replacement)
    }

    /// Starts to replace the directory entry `path`, without following a link or waiting for other writers.
    ///
    /// A new file gets `mode` less the umask. One that replaces a file keeps that file's owner and mode, except
    /// for its set-ID bits.
    pub fn of_entry(path: &[u8], mode: u32) -> Result<Self> {
        let old = fs::symlink_metadata(os::path_of(path)).ok().filter(fs::Metadata::is_file);
        let mut replacement = Self::start(path, path, old, mode)?;
        replacement.mode_mask = 0o777;
        Ok(replacement)
    }

    fn start(target: &[u8], name: &[u8], old: Option<fs::Metadata>, mode: u32) -> Result<Self> {
        let target = os::path_of(target).into_owned();
        let dir = target.parent().unwrap_or(Path::new(""));
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).suffix(SUFFIX);
        // The old file may be private, so the new one is private until it is given the old one's mode.
        os::create_with_mode(&mut builder, if old.is_some() { 0o600 } else { mode });
        // The directory's own error, if it has one, is clearer than one that names the temporary file.
        let explain = |error| os::status(&os::bytes_of(dir)).err().unwrap_or(error);
        let (file, temporary) = builder.tempfile_in(dir).map_err(explain).about(name)?.into_parts();
        Ok(Self {
            file,
            temporary,
            target,
            name: name.to_vec(),
            old,
            mode_mask: 0o7777,
            fixed_mode: None,
            force: false,
            lock: None,
        })
    }

    /// With `force`, a file of another kind is replaced, and so is one whose owner cannot be kept.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Whether [`force`](Self::force) is on.
    pub fn is_forced(&self) -> bool {
        self.force
    }

    /// Keeps only these bits of the old file's mode.
    pub fn restrict_mode(&mut self, mask: u32) {
        self.mode_mask &= mask;
    }

    /// Gives the new file exactly this mode, on systems that have modes.
    pub fn set_mode(&mut self, mode: u32) {
        self.fixed_mode = Some(mode);
    }

    /// Opens the file that is being replaced, if there is one.
    pub fn old(&self) -> Result<Option<Arc<dyn Source>>> {
        if self.old.is_none() {
            return Ok(None);
        }
        Ok(Some(Arc::new(FileSource::open(&self.name)?)))
    }

    /// Fails unless the target is missing, is empty, or is of the `kind` ("a .tre archive") that `is_kind` accepts.
    ///
    /// [`force`](Self::force) waives this for any file that could not be a key.
    pub fn require_kind(&self, kind: &str, is_kind: impl FnOnce(&Arc<dyn Source>) -> bool) -> Result<()> {
        let Some(old) = self.old()? else { return Ok(()) };
        if old.size() == 0 || is_kind(&old) {
            return Ok(());
        }
        let cause = if Self::possible_key(&*old)?.is_some() {
            format!("not {kind}, and it has the length of a key, so it is never replaced")
        } else if self.force {
            return Ok(());
        } else {
            format!("not {kind}, so it is left alone; ppak --force overrides this")
        };
        Err(Error::new(libc::EEXIST, &self.name, cause))
    }

    /// Fails if `input` is a member of the target, whose other members would be lost. [`force`](Self::force) waives this.
    pub fn refuse_holder_of(&self, input: &dyn Source) -> Result<()> {
        if self.force || input.is_real_file() || !input.lies_in(&self.name) {
            return Ok(());
        }
        let cause = format!("it holds {}, so it is left alone; ppak --force overrides this", Shown(input.name()));
        Err(Error::new(libc::EEXIST, &self.name, cause))
    }

    /// The key in the content of a key file. One that was typed has a line end, and perhaps a byte order mark.
    pub fn key_in(content: &[u8]) -> &[u8] {
        let trimmed = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content).trim_ascii();
        if trimmed.len() == Self::KEY_LEN { trimmed } else { content }
    }

    /// The content of `file`, if it has the length of a key.
    pub fn possible_key(file: &dyn Source) -> Result<Option<Zeroizing<Vec<u8>>>> {
        if file.size() > Self::LONGEST_KEY_FILE {
            return Ok(None);
        }
        let content = Zeroizing::new(file.read_vec(0, file.size())?);
        Ok(Some(content).filter(|content| Self::key_in(content).len() == Self::KEY_LEN))
    }

    /// Whether `name` is that of a temporary file or a lock file, perhaps left by a run that was killed.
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
        os::check_size_limit(offset + bytes.len() as u64).about(&self.name)?;
        os::write_at(&self.file, bytes, offset).about(&self.name)
    }

    /// Lets `write` append through a buffer.
    pub fn append(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::new(&self.file);
        write(&mut out).about(&self.name)?;
        out.flush().about(&self.name)
    }

    /// What has been written so far.
    pub fn source(&self) -> Result<FileSource> {
        FileSource::new(self.file.try_clone().about(&self.name)?, &self.name)
    }

    /// Flushes the file to the disk, then renames it over the target.
    pub fn commit(self) -> Result<()> {
        self.keep_attributes()?;
        self.file.sync_all().about(&self.name)?;
        self.rename()
    }

    /// Renames without waiting for the disk: safe against a kill, but not against a power cut.
    pub fn commit_unsynced(self) -> Result<()> {
        self.keep_attributes()?;
        self.rename()
    }

    /// Like [`commit`](Self::commit), but fails with `EEXIST` if anything has the target's name by now.
    pub fn commit_as_new(self) -> Result<()> {
        self.file.sync_all().about(&self.name)?;
        drop(self.file);
        self.temporary.persist_noclobber(&self.target).map_err(|failure| Error::io(&self.name, failure.error))
    }

    /// This comes after the last write, because a write clears set-ID bits and file capabilities.
    fn keep_attributes(&self) -> Result<()> {
        if let Some(old) = &self.old {
            let kept = attributes::copy(&self.target, old, &self.file, self.mode_mask, self.force);
            kept.map_err(|error| Error::io(&self.name, error).or_of(&self.name))?;
        }
        if let Some(mode) = self.fixed_mode {
            attributes::set_mode(&self.file, mode).about(&self.name)?;
        }
        Ok(())
    }

    fn rename(mut self) -> Result<()> {
        drop(self.file);
        os::replace(&self.temporary, &self.target).about(&self.name)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

/// The file that `path` leads to, which need not exist.
fn follow_links(path: &[u8]) -> Vec<u8> {
    let mut target = path.to_vec();
    for _ in 0..os::MOST_LINKS {
        let Some(link) = os::read_link(&target) else { break };
        target = if os::is_absolute(&link) { link } else { [name::split_leaf(&target).0, &link].concat() };
    }
    target
}
