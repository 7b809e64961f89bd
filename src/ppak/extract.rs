//! `extract`. Nothing is written outside the target: names are single components, and no link in it is followed.

use crate::Outcome;
use crate::output::{Output, complain, count, text};
use crate::workers::each_file;
use filetime::FileTime;
use ppfile::error::Context;
use ppfile::formats::{Archive, Entry};
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind, SECOND, Times};
use ppfile::source::Replacement;
use ppfile::stream::Reader;
use ppfile::{Error, Result, vfs};
use serde_json::json;
use std::sync::Arc;

fn accessed_and_modified(times: Times) -> [FileTime; 2] {
    [times.accessed, times.modified]
        .map(|time| FileTime::from_unix_time(time.div_euclid(SECOND), time.rem_euclid(SECOND) as u32))
}

fn target_of(dir: &[u8], path: &[u8]) -> Result<Vec<u8>> {
    let is_plain = os::is_plain_name(name::split_last(path).1);
    is_plain
        .then(|| name::join(dir, path).into())
        .ok_or_else(|| Error::invalid(path, "a file cannot have this name here"))
}

fn make_directory(target: &[u8]) -> Result<()> {
    match std::fs::create_dir(os::path_of(target)) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            match os::link_status(target).about(target)?.kind {
                Kind::Directory => Ok(()),
                _ => Err(Error::new(libc::ENOTDIR, target, "a file or a link is in the way of this directory")),
            }
        }
        made => made.about(target),
    }
}

fn write_file(archive: &Arc<dyn Archive>, entry: &Entry, target: &[u8]) -> Result<()> {
    if entry.kind == Kind::Link {
        return Err(Error::invalid(target, "not extracted: a link to no file of the archive"));
    }
    let (mut reader, out) = (Reader::new(archive.clone().open(entry)?), Replacement::of_entry(target, 0o666)?);
    reader.copy_to(&mut out.file()).about(target)?;
    let [accessed, modified] = accessed_and_modified(archive.times(entry)?);
    filetime::set_file_handle_times(out.file(), Some(accessed), Some(modified)).about(target)?;
    out.commit_unsynced()
}

pub fn run(path: &[u8], dir: &[u8], out: &mut Output) -> Result<Outcome> {
    let archive = vfs::archive(path)?;
    let mut directories = Vec::new();
    if os::status(dir).is_err() {
        directories.push((dir.to_vec(), archive.times(&archive.entry(b"")?)?));
    }
    std::fs::create_dir_all(os::path_of(dir)).and_then(|()| os::status(dir)).about(dir)?;
    let enter = |path: &[u8], entry: &Entry| {
        let target = target_of(dir, path)?;
        make_directory(&target)?;
        archive.times(entry).map(|times| directories.push((target, times)))
    };
    let (files, failures) =
        each_file(&*archive, enter, |path, entry| write_file(&archive, entry, &target_of(dir, path)?))?;
    // Writing into a directory changes its times, so they come last.
    for (target, times) in directories {
        let [accessed, modified] = accessed_and_modified(times);
        filetime::set_file_times(os::path_of(&target), accessed, modified).about(target)?;
    }
    let errors: Vec<_> =
        archive.skipped().iter().chain(failures.iter().map(|failure| &failure.1)).map(Error::to_string).collect();
    errors.iter().for_each(complain);
    out.line(format_args!("{}: {}, {}", Shown(dir), count(files, "file"), count(errors.len() as u64, "error")))?;
    out.report(|| json!({ "directory": text(dir), "files": files, "errors": errors }))
        .map(|()| errors.is_empty().into())
}
