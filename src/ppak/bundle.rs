//! `add` and `rm`, and the editing of TADS bundles that the old tools' command lines share with them.

use crate::cli::Path;
use crate::output::{Output, Progress, text};
use ppfile::error::Context;
use ppfile::formats::tads::{Bundle, Edit, Generation, Piece};
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind};
use ppfile::pack::{self, Patterns};
use ppfile::source::{FileSource, Source};
use ppfile::{Error, Result};
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;

/// A real file, and the name that it is to have.
pub struct Item {
    pub path: Vec<u8>,
    pub name: Vec<u8>,
    pub size: u64,
}

pub fn open(game: &[u8]) -> Result<Bundle> {
    let source: Arc<dyn Source> = Arc::new(FileSource::open(game)?);
    Bundle::open(&source)?.ok_or_else(|| Error::invalid(game, "not a TADS game or resource file"))
}

pub fn create(file: &[u8], generation: Generation) -> Result<Edit> {
    let fixed = pack::source_date_epoch()?.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    let now = fixed.map_or_else(jiff::Zoned::now, |moment| moment.to_zoned(jiff::tz::TimeZone::UTC));
    let timestamp = format!("{:24.24}", now.strftime("%a %b %e %H:%M:%S %Y").to_string());
    Ok(Edit::create(file, generation, timestamp.as_bytes().first_chunk().unwrap_or(&[b' '; 24])))
}

/// The path and the name in `PATH` or `PATH=NAME`. A list that was written on Windows has backslashes.
pub fn split_item(item: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let split = item.iter().position(|&byte| byte == b'=').filter(|_| os::status(item).is_err());
    let (path, alias) = split.map_or((item, None), |at| (&item[..at], Some(&item[at + 1..])));
    let path = if os::status(path).is_ok() { path.into() } else { name::forward_slashes(path) };
    (path.to_vec(), alias.map_or(path, name::forward_slashes).into())
}

/// The files that an item means. In a directory, hidden names are passed over, and so is `game`.
pub fn expand(path: &[u8], name: &[u8], recurse: bool, game: &[u8]) -> Result<Vec<Item>> {
    let status = os::status(path).about(path)?;
    match status.kind {
        Kind::File => return Ok(vec![Item { path: path.into(), name: name.into(), size: status.size }]),
        Kind::Directory => {}
        _ => return Err(Error::invalid(path, "a FIFO, socket or device cannot be added")),
    }
    let (mut items, exclude) = (Vec::new(), Patterns::new(if recurse { &[".*"][..] } else { &[".*", "*/"] })?);
    pack::walk(path, &exclude, &[game], &Progress::new(), |below, status| {
        let (path, name) = (name::join(path, below).into(), name::join(name, below).into());
        items.extend((status.kind == Kind::File).then_some(Item { path, name, size: status.size }));
        Ok(())
    })?;
    Ok(items)
}

/// The names that one run has added, in lower case, each with its spelling and its file.
#[derive(Default)]
pub struct Added(HashMap<Vec<u8>, (Vec<u8>, Vec<u8>)>);

impl Added {
    /// Notes `item`, and gives the file that this run has already given that very name, if there is one.
    pub fn note(&mut self, item: &Item, game: &[u8]) -> Result<Option<Vec<u8>>> {
        match self.0.insert(item.name.to_ascii_lowercase(), (item.name.clone(), item.path.clone())) {
            Some((name, _)) if name != item.name => {
                let (first, second) = (Shown(&name), Shown(&item.name));
                Err(Error::invalid(
                    game,
                    format!("{first} and {second} differ only in case, so a player could reach only one"),
                ))
            }
            earlier => Ok(earlier.map(|(_, path)| path)),
        }
    }
}

/// The family of resource files with this name.
fn generation_of(file: &[u8]) -> Option<Generation> {
    match &name::stem_and_suffix(name::split_last(file).1)?.1.to_ascii_lowercase()[..] {
        [b'r', b's', b'0'..=b'9'] => Some(Generation::Tads2),
        [b'3', b'r', b'0'..=b'9'] | b"t3r" => Some(Generation::Tads3),
        _ => None,
    }
}

fn report(game: &[u8], changes: &[(&str, Vec<u8>)], out: &mut Output) -> Result<()> {
    changes.iter().try_for_each(|(change, name)| out.line(format_args!("{change} {}", Shown(name))))?;
    let changes = changes.iter().map(|(change, name)| json!({ "name": text(name), "change": change }));
    out.report(|| json!({ "file": text(game), "changes": changes.collect::<Vec<_>>() }))
}

pub fn add(game: &[u8], arguments: &[Path], recurse: bool, out: &mut Output) -> Result<()> {
    let mut edit = match (open(game), generation_of(game)) {
        (Err(error), Some(generation)) if error.errno() == libc::ENOENT => create(game, generation)?,
        (bundle, _) => Edit::of(bundle?)?,
    };
    let (mut added, mut changes) = (Added::default(), Vec::new());
    for (path, name) in arguments.iter().map(|argument| split_item(argument)) {
        // A game asks for title.png, never for ./title.png.
        let name = name
            .split(|&byte| byte == b'/')
            .enumerate()
            .filter(|&(at, part)| part != b"." && (at == 0 || !part.is_empty()));
        let name = name.map(|(_, part)| part).collect::<Vec<_>>().join(&b'/');
        let mut items = expand(&path, &name, recurse, game)?;
        // The one hidden directory that games use holds the cover art.
        let system = name::join(&path, b".system");
        if recurse && os::status(&system).is_ok() {
            items.extend(expand(&system, &name::join(&name, b".system"), recurse, game)?);
        }
        for item in items {
            match added.note(&item, game)? {
                Some(earlier) if earlier == item.path => continue,
                Some(earlier) => {
                    let cause =
                        format!("both {} and {} would be {}", Shown(&earlier), Shown(&item.path), Shown(&item.name));
                    return Err(Error::invalid(game, cause));
                }
                None => changes
                    .push((if edit.contains(&item.name, false) { "replaced" } else { "added" }, item.name.clone())),
            }
            edit.insert(&item.name, false, Piece::File(item.path, item.size))?;
        }
    }
    edit.write()?;
    report(game, &changes, out)
}

pub fn remove(game: &[u8], names: &[Path], out: &mut Output) -> Result<()> {
    let mut edit = Edit::of(open(game)?)?;
    if let Some(absent) = names.iter().find(|name| !edit.contains(name, false)) {
        return Err(Error::new(libc::ENOENT, game, "no such resource, so nothing was deleted").in_member(absent));
    }
    let changes: Vec<_> =
        names.iter().filter(|name| edit.remove(name, false)).map(|name| ("deleted", name.to_vec())).collect();
    edit.write()?;
    report(game, &changes, out)
}
