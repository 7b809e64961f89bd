//! `add` and `rm`. A `.tre` is edited here, and a TADS file in `tads.rs`.

use crate::cli::Path;
use crate::guard::Guard;
use crate::items::{self, Item};
use crate::output::{Output, Progress, text};
use crate::tads;
use ppfile::formats::tads::Bundle;
use ppfile::name::{self, Case, Shown};
use ppfile::os::Kind;
use ppfile::source::{FileSource, Source};
use ppfile::{Error, Result, formats, pack, vfs};
use serde_json::json;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Change {
    Added,
    Replaced,
    Deleted,
}

impl Change {
    fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Replaced => "replaced",
            Self::Deleted => "deleted",
        }
    }
}

/// What was done to each name.
pub type Changes = Vec<(Change, Vec<u8>)>;

enum Format {
    Tre,
    Tads,
}

fn format_of(archive: &[u8]) -> Result<Format> {
    let source: Arc<dyn Source> = match FileSource::open(archive) {
        Ok(file) => Arc::new(file),
        // A TADS resource file is created on demand.
        Err(error) if error.errno() == libc::ENOENT => return Ok(Format::Tads),
        Err(error) => return Err(error),
    };
    if formats::find_tre(&source)?.is_some() {
        Ok(Format::Tre)
    } else if Bundle::open(&source)?.is_some() {
        Ok(Format::Tads)
    } else {
        Err(Error::invalid(archive, "only a .tre or a TADS file can be edited; ppak pack converts other archives"))
    }
}

pub fn add(archive: &[u8], arguments: &[Path], recurse: bool, guard: &Guard, out: &mut Output) -> Result<()> {
    let given: Vec<_> = arguments.iter().map(|argument| Item::parse(argument).with_plain_name()).collect();
    let changes = match format_of(archive)? {
        Format::Tre => add_to_tre(archive, given, recurse, guard)?,
        Format::Tads => tads::add(archive, &given, recurse, guard)?,
    };
    report(archive, &changes, out)
}

pub fn remove(archive: &[u8], names: &[Path], guard: &Guard, out: &mut Output) -> Result<()> {
    let changes = match format_of(archive)? {
        Format::Tre => {
            let remove: Vec<_> = names.iter().map(|name| name.to_vec()).collect();
            let changes = remove.iter().map(|name| (Change::Deleted, name.clone())).collect();
            edit_tre(archive, &pack::Edit { remove, add: Vec::new() }, guard)?;
            changes
        }
        Format::Tads => tads::remove(archive, names, guard)?,
    };
    report(archive, &changes, out)
}

fn add_to_tre(archive: &[u8], given: Vec<Item>, recurse: bool, guard: &Guard) -> Result<Changes> {
    let mut items = Vec::new();
    for item in given {
        if recurse {
            items.push(item);
        } else {
            items.extend(items::files_of(&item, false, &[], archive, guard)?);
        }
    }
    let changes = foresee_changes(archive, &items)?;
    let add = items.into_iter().map(|item| (item.name, item.path)).collect();
    edit_tre(archive, &pack::Edit { add, remove: Vec::new() }, guard)?;
    Ok(changes)
}

/// What adding `items` will do. Fails if two files would get one name; directories of one name are merged.
fn foresee_changes(archive: &[u8], items: &[Item]) -> Result<Changes> {
    let old = vfs::archive(archive)?;
    let mut paths_by_name = HashMap::new();
    let mut changes = Changes::new();
    for item in items {
        let name = name::without_dots(&item.name);
        if let Some(earlier_path) = paths_by_name.insert(name.clone(), &item.path)
            && *earlier_path != item.path
            && !item.is_dir()
        {
            return Err(items::clash(archive, earlier_path, item));
        }
        let is_file_there = old.find(&name, Case::Exact)?.is_some_and(|entry| entry.kind == Kind::File);
        let change = if is_file_there { Change::Replaced } else { Change::Added };
        changes.push((change, if name.is_empty() { b".".to_vec() } else { name }));
    }
    Ok(changes)
}

fn edit_tre(archive: &[u8], edit: &pack::Edit, guard: &Guard) -> Result<()> {
    let progress = Progress::new();
    let edited = pack::edit(archive, edit, &guard.pack_options(), &progress);
    progress.finish();
    edited.map(drop)
}

fn report(archive: &[u8], changes: &Changes, out: &mut Output) -> Result<()> {
    let mut described = Vec::new();
    for (change, name) in changes {
        out.line(format_args!("{} {}", change.word(), Shown(name)))?;
        described.push(json!({ "name": text(name), "change": change.word() }));
    }
    out.report(|| json!({ "file": text(archive), "changes": described }))
}
