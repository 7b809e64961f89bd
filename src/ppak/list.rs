//! `ls`.

use crate::Outcome;
use crate::cli::Ls;
use crate::output::{Output, complain, date, text, warn};
use ppfile::formats::{Archive, Entry};
use ppfile::name::Shown;
use ppfile::os::{Kind, SECOND};
use ppfile::{Result, vfs};
use serde_json::{Value, json};

/// Formats in which a member's place has a meaning: a map in a WAD is a marker and the lumps that follow it.
const ORDERED_FORMATS: [&str; 5] = ["wad", "grp", "hog", "hog2", "mvl"];

pub fn run(arguments: &Ls, out: &mut Output) -> Result<Outcome> {
    let archive = vfs::archive(&arguments.archive)?;
    archive.skipped().iter().for_each(warn);
    let in_stored_order = arguments.stored_order || ORDERED_FORMATS.contains(&archive.format());

    out.start_list()?;
    let mut is_complete = true;
    let mut unsorted = Vec::new();
    archive.walk(|path, entry| {
        match entry {
            Ok(entry) if in_stored_order => unsorted.push((path.to_vec(), *entry)),
            Ok(entry) => print(&*archive, path, entry, arguments.long, out)?,
            Err(error) => {
                complain(error);
                is_complete = false;
            }
        }
        Ok(true)
    })?;
    unsorted.sort_by_key(|(_, entry)| archive.stored_position(entry));
    for (path, entry) in &unsorted {
        print(&*archive, path, entry, arguments.long, out)?;
    }
    out.end_list()?;
    Ok(Outcome::success_if(is_complete))
}

fn print(archive: &dyn Archive, path: &[u8], entry: &Entry, long: bool, out: &mut Output) -> Result<()> {
    if out.json {
        return out.list_item(&describe(archive, path, entry)?);
    }
    let is_dir = entry.kind == Kind::Directory;
    let name = format_args!("{}{}", Shown(path), if is_dir { "/" } else { "" });
    if !long {
        return out.line(name);
    }
    let flag = |is_set, letter| if is_set { letter } else { '-' };
    let flags = String::from_iter([flag(is_dir, 'd'), flag(entry.compressed, 'c'), flag(entry.encrypted, 'e')]);
    let stored_size = archive.stored_size(entry)?;
    let time = date(archive.times(entry)?.modified);
    out.line(format_args!("{flags} {:>11} {stored_size:>11} {time} {name}", entry.size))
}

fn describe(archive: &dyn Archive, path: &[u8], entry: &Entry) -> Result<Value> {
    let times = archive.times(entry)?;
    let kind = match entry.kind {
        Kind::File => "file",
        Kind::Directory => "directory",
        Kind::Link | Kind::Special => "link",
    };
    Ok(json!({
        "name": text(path),
        "type": kind,
        "size": entry.size,
        "stored_size": archive.stored_size(entry)?,
        "compressed": entry.compressed,
        "encrypted": entry.encrypted,
        "mode": archive.permissions(entry)?,
        "mtime": times.modified.div_euclid(SECOND),
        "atime": times.accessed.div_euclid(SECOND),
        "ctime": times.changed.div_euclid(SECOND),
    }))
}
