//! `extract`. Nothing is written outside the target: names are single components, and no link in it is followed.

use crate::Outcome;
use crate::guard::Guard;
use crate::output::{Output, advise_on, complain, count, text, warn};
use crate::workers::each_file;
use filetime::FileTime;
use parking_lot::Mutex;
use ppfile::error::Context;
use ppfile::formats::{Archive, Entry, Reader};
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind, SECOND, Status, Times};
use ppfile::source::{FileSource, Replacement};
use ppfile::{Error, Result, vfs};
use serde_json::json;
use std::collections::HashSet;
use std::sync::Arc;

/// Reading, writing and executing. Set-ID bits and the sticky bit are never taken from an archive.
const ACCESS_BITS: u32 = 0o777;
/// What users may do who are neither the owner nor in the group.
const OTHERS_ACCESS: u32 = 0o007;

pub fn run(path: &[u8], dir: &[u8], guard: &Guard, out: &mut Output) -> Result<Outcome> {
    // An unset shell variable must not scatter files over the working directory.
    if dir.is_empty() {
        return Err(Error::invalid(path, "the name of the directory to extract it into is empty"));
    }
    let archive = vfs::archive(path)?;
    let mut directories = Vec::new();
    if os::status(dir).is_err() {
        let times = archive.times(&archive.entry(b"")?)?;
        directories.push(Directory { path: dir.to_vec(), times, mode: None });
    }
    std::fs::create_dir_all(os::path_of(dir)).about(dir)?;

    let extraction = Extraction { archive: &archive, dir, guard, written: Mutex::default() };
    let enter = |path: &[u8], entry: &Entry| {
        directories.push(extraction.make_directory(path, entry)?);
        Ok(())
    };
    let (files, failures) = each_file(&*archive, enter, |path, entry| extraction.write_file(path, entry))?;

    let (superseded, skipped): (Vec<_>, Vec<_>) =
        archive.skipped().iter().partition(|entry| is_superseded(&*archive, entry));
    let warnings: Vec<_> = superseded.iter().map(ToString::to_string).collect();
    let mut errors: Vec<_> = skipped.iter().map(ToString::to_string).collect();
    errors.extend(failures.iter().map(|(_, error)| error.to_string()));
    // Children come first, because a parent's mode may shut us out of them.
    for directory in directories.iter().rev() {
        if let Err(error) = directory.finish() {
            errors.push(error.to_string());
        }
    }

    warnings.iter().for_each(warn);
    errors.iter().for_each(complain);
    advise_on(failures.iter().map(|(_, error)| error));
    out.line(format_args!("{}: {}, {}", Shown(dir), count(files, "file"), count(errors.len() as u64, "error")))?;
    out.report(|| json!({ "directory": text(dir), "files": files, "errors": errors, "warnings": warnings }))?;
    Ok(Outcome::success_if(errors.is_empty()))
}

/// Whether a skipped entry is only an old version. In these formats, to add a name again is the way to replace it.
fn is_superseded(archive: &dyn Archive, skipped: &Error) -> bool {
    matches!(archive.format(), "tads2" | "tads3" | "script") && skipped.cause().starts_with("a later member")
}

struct Extraction<'a> {
    archive: &'a Arc<dyn Archive>,
    dir: &'a [u8],
    guard: &'a Guard,
    /// The device and inode numbers of each file that has been extracted.
    written: Mutex<HashSet<(u64, u64)>>,
}

impl Extraction<'_> {
    fn target_of(&self, path: &[u8]) -> Result<Vec<u8>> {
        if !os::is_plain_name(name::split_last(path).1) {
            return Err(Error::invalid(path, "a file cannot have this name here"));
        }
        Ok(name::join(self.dir, path).into())
    }

    fn make_directory(&self, path: &[u8], entry: &Entry) -> Result<Directory> {
        let target = self.target_of(path)?;
        let times = self.archive.times(entry)?;
        let mode = self.archive.permissions(entry)?;
        match std::fs::create_dir(os::path_of(&target)) {
            Ok(()) => {
                // Others are shut out at once, and the owner only when all is written.
                if let Some(mode) = mode {
                    restrict_access(&target, mode | 0o700)?;
                }
                Ok(Directory { path: target, times, mode })
            }
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                if os::link_status(&target).about(&target)?.kind != Kind::Directory {
                    return Err(Error::new(libc::ENOTDIR, target, "a file or a link is in the way of this directory"));
                }
                Ok(Directory { path: target, times, mode: None })
            }
            Err(error) => Err(Error::io(target, error)),
        }
    }

    fn write_file(&self, path: &[u8], entry: &Entry) -> Result<()> {
        let target = self.target_of(path)?;
        if entry.kind == Kind::Link {
            return Err(Error::invalid(target, "not extracted: a link to no file of the archive"));
        }
        let mut reader = Reader::new(self.archive.clone().open(entry)?);
        let mode = self.archive.permissions(entry)?.map(|mode| mode & ACCESS_BITS);
        let mut out = Replacement::of_entry(&target, mode.unwrap_or(0o666))?.force(self.guard.force);
        out.restrict_mode(mode.unwrap_or(ACCESS_BITS));
        reader.copy_to(&mut out.file()).about(&target)?;
        let times = self.archive.times(entry)?;
        let (accessed, modified) = (file_time(times.accessed), file_time(times.modified));
        filetime::set_file_handle_times(out.file(), Some(accessed), Some(modified)).about(&target)?;
        let id = os::file_status(out.file()).about(&target)?.id;

        // The lock is held until the rename, so that of two names for one file, the second always sees the first.
        let mut written = self.written.lock();
        if let Ok(old) = os::link_status(&target) {
            if written.contains(&old.id) {
                let cause = "not extracted: this file system takes its name for that of another member";
                return Err(Error::new(libc::EEXIST, target, cause));
            }
            self.refuse_precious(&old, &out)?;
        }
        out.commit_unsynced()?;
        written.insert(id);
        Ok(())
    }

    /// Fails if the file that `out` would replace is a key, a special file, or the one that holds the archive.
    fn refuse_precious(&self, old: &Status, out: &Replacement) -> Result<()> {
        let target = out.name();
        self.guard.secrets.refuse(target)?;
        let what = if changes_key(old, out)? {
            if old.mode & OTHERS_ACCESS == 0 {
                return Err(Error::new(libc::EEXIST, target, "it looks like a key, so it is never replaced"));
            }
            "a file that looks like a key"
        } else if self.archive.source().file_id() == Some(old.id) {
            "the archive itself"
        } else if old.kind == Kind::Special {
            "a FIFO, socket or device"
        } else {
            return Ok(());
        };
        if self.guard.force {
            return Ok(());
        }
        Err(Error::new(libc::EEXIST, target, format!("not extracted over {what}; ppak --force overrides this")))
    }
}

/// Whether `old` has the length of a key and is not text, and `out` would give it other content.
fn changes_key(old: &Status, out: &Replacement) -> Result<bool> {
    let key_sizes = Replacement::KEY_LEN as u64..=Replacement::LONGEST_KEY_FILE;
    if old.kind != Kind::File || !key_sizes.contains(&old.size) {
        return Ok(false);
    }
    let Some(key) = Replacement::possible_key(&FileSource::open(out.name())?)? else { return Ok(false) };
    let is_text = str::from_utf8(&key).is_ok();
    Ok(!is_text && Replacement::possible_key(&out.source()?)? != Some(key))
}

/// What is left to do for a directory once all in it is written.
struct Directory {
    path: Vec<u8>,
    times: Times,
    /// `None` if the archive records none, or the directory was there before.
    mode: Option<u32>,
}

impl Directory {
    fn finish(&self) -> Result<()> {
        let (accessed, modified) = (file_time(self.times.accessed), file_time(self.times.modified));
        filetime::set_file_times(os::path_of(&self.path), accessed, modified).about(&self.path)?;
        match self.mode {
            Some(mode) => restrict_access(&self.path, mode),
            None => Ok(()),
        }
    }
}

/// Takes from a directory those of its access bits that `allowed` lacks.
#[cfg(unix)]
fn restrict_access(path: &[u8], allowed: u32) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let old_mode = os::status(path).about(path)?.mode;
    let new_mode = old_mode & (allowed | !ACCESS_BITS);
    if new_mode == old_mode {
        return Ok(());
    }
    std::fs::set_permissions(os::path_of(path), PermissionsExt::from_mode(new_mode)).about(path)
}

#[cfg(not(unix))]
fn restrict_access(_path: &[u8], _allowed: u32) -> Result<()> {
    Ok(())
}

fn file_time(nanoseconds: i64) -> FileTime {
    FileTime::from_unix_time(nanoseconds.div_euclid(SECOND), nanoseconds.rem_euclid(SECOND) as u32)
}
