//! Editing TADS games and resource files, for `add` and `rm` and for the old tools' command lines.

use crate::cli::Path;
use crate::edit::{Change, Changes};
use crate::guard::Guard;
use crate::items::{self, HIDDEN, Item};
use ppfile::formats::tads::{Bundle, Edit, Generation, Piece};
use ppfile::name::{self, Shown};
use ppfile::source::{FileSource, Source};
use ppfile::{Error, Result, os, pack};
use std::collections::HashMap;
use std::sync::Arc;

pub fn open(game: &[u8]) -> Result<Bundle> {
    let source: Arc<dyn Source> = Arc::new(FileSource::open(game)?);
    Bundle::open(&source)?.ok_or_else(|| Error::invalid(game, "not a TADS game or resource file"))
}

/// An empty resource file, dated now or by `SOURCE_DATE_EPOCH`.
pub fn create(file: &[u8], generation: Generation) -> Result<Edit> {
    let fixed = pack::source_date_epoch()?.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    let now = match fixed {
        Some(moment) => moment.to_zoned(jiff::tz::TimeZone::UTC),
        None => jiff::Zoned::now(),
    };
    let text = format!("{:24}", now.strftime("%a %b %e %H:%M:%S %Y").to_string());
    let timestamp = text.as_bytes().first_chunk().expect("it was padded to that length");
    Ok(Edit::create(file, generation, timestamp))
}

/// What one run has added, by name in lower case.
#[derive(Default)]
pub struct Added(HashMap<Vec<u8>, Item>);

impl Added {
    /// Notes `item`, and gives the file that this run has already given that very name, if there is one.
    pub fn note(&mut self, item: &Item, game: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(earlier) = self.0.insert(item.name.to_ascii_lowercase(), item.clone()) else { return Ok(None) };
        if earlier.name != item.name {
            let names = format!("{} and {}", Shown(&earlier.name), Shown(&item.name));
            return Err(Error::invalid(game, format!("{names} differ only in case, so a player could reach only one")));
        }
        Ok(Some(earlier.path))
    }
}

/// The family of resource files with this name.
fn generation_of(file: &[u8]) -> Option<Generation> {
    let (_, suffix) = name::stem_and_suffix(name::split_last(file).1)?;
    match &suffix.to_ascii_lowercase()[..] {
        [b'r', b's', b'0'..=b'9'] => Some(Generation::Tads2),
        [b'3', b'r', b'0'..=b'9'] | b"t3r" => Some(Generation::Tads3),
        _ => None,
    }
}

/// The files that `given` means. Hidden names are left out, except `.system`, which holds the cover art.
fn resources_of(given: &Item, recurse: bool, game: &[u8], guard: &Guard) -> Result<Vec<Item>> {
    let mut files = items::files_of(given, recurse, HIDDEN, game, guard)?;
    let system = given.child(b".system");
    if recurse && os::status(&system.path).is_ok() {
        files.extend(items::files_of(&system, recurse, HIDDEN, game, guard)?);
    }
    Ok(files)
}

pub fn add(game: &[u8], given: &[Item], recurse: bool, guard: &Guard) -> Result<Changes> {
    let out = guard.replace(game)?;
    let mut edit = match (open(game), generation_of(game)) {
        (Err(error), Some(generation)) if error.errno() == libc::ENOENT => create(game, generation)?,
        (bundle, _) => Edit::of(bundle?)?,
    };
    let mut added = Added::default();
    let mut changes = Changes::new();
    for given in given {
        for item in resources_of(given, recurse, game, guard)? {
            match added.note(&item, game)? {
                Some(earlier_path) if earlier_path == item.path => continue,
                Some(earlier_path) => return Err(items::clash(game, &earlier_path, &item)),
                None => {}
            }
            let change = if edit.contains(&item.name, false) { Change::Replaced } else { Change::Added };
            edit.insert(&item.name, false, Piece::file(&item.path)?)?;
            changes.push((change, item.name));
        }
    }
    edit.write(out)?;
    Ok(changes)
}

pub fn remove(game: &[u8], names: &[Path], guard: &Guard) -> Result<Changes> {
    let out = guard.replace(game)?;
    let mut edit = Edit::of(open(game)?)?;
    if let Some(absent) = names.iter().find(|name| !edit.contains(name, false)) {
        return Err(Error::new(libc::ENOENT, game, "no such resource, so nothing was deleted").in_member(absent));
    }
    let mut changes = Changes::new();
    for name in names {
        // A name may be given twice.
        if edit.remove(name, false) {
            changes.push((Change::Deleted, name.to_vec()));
        }
    }
    edit.write(out)?;
    Ok(changes)
}
