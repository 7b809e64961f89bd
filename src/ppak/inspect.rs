//! `ls`, `cat`, `info` and `which`.

use crate::Outcome;
use crate::cli::Which;
use crate::output::{Output, complain, date, text};
use ppfile::error::Context;
use ppfile::formats::tre::Volume;
use ppfile::formats::{self, Archive, Entry};
use ppfile::name::{self, Shown};
use ppfile::os::{Kind, SECOND};
use ppfile::stream::Reader;
use ppfile::vfs::{self, Layer};
use ppfile::{Error, Result};
use serde_json::{Map, Value, json};

fn describe(archive: &dyn Archive, path: &[u8], entry: &Entry) -> Result<Value> {
    let times = archive.times(entry)?;
    let kind = match entry.kind {
        Kind::File => "file",
        Kind::Directory => "directory",
        Kind::Link | Kind::Special => "link",
    };
    Ok(json!({
        "name": text(path), "type": kind, "size": entry.size, "stored_size": archive.stored_size(entry)?,
        "compressed": entry.compressed, "encrypted": entry.encrypted,
        "mtime": times.modified.div_euclid(SECOND), "atime": times.accessed.div_euclid(SECOND), "ctime": times.changed.div_euclid(SECOND),
    }))
}

pub fn list(path: &[u8], long: bool, out: &mut Output) -> Result<Outcome> {
    let (archive, mut described, mut is_whole) = (vfs::archive(path)?, Vec::new(), true);
    archive.skipped().iter().for_each(|skipped| complain(format_args!("warning: {skipped}")));
    archive.walk(|name, entry| {
        let Ok(entry) = entry.inspect_err(|error| complain(error)) else { return Ok(std::mem::take(&mut is_whole)) };
        let (is_dir, flag) = (entry.kind == Kind::Directory, |set, letter| if set { letter } else { '-' });
        let shown = format_args!("{}{}", Shown(name), if is_dir { "/" } else { "" });
        if out.json {
            described.push(describe(&*archive, name, entry)?);
        } else if long {
            let flags = String::from_iter([flag(is_dir, 'd'), flag(entry.compressed, 'c'), flag(entry.encrypted, 'e')]);
            let (stored, time) = (archive.stored_size(entry)?, date(archive.times(entry)?.modified));
            out.line(format_args!("{flags} {:>11} {stored:>11} {time} {shown}", entry.size))?;
        } else {
            out.line(shown)?;
        }
        Ok(true)
    })?;
    out.report(|| described.into()).map(|()| is_whole.into())
}

pub fn cat(path: &[u8], member: &[u8], out: &mut Output) -> Result<()> {
    let archive = vfs::archive(path)?;
    let entry = archive.entry(&name::without_dots(member))?;
    if entry.kind == Kind::Directory {
        return Err(Error::os(libc::EISDIR, path).in_member(member));
    }
    Reader::new(archive.open(&entry)?).copy_to(out).about(path)
}

pub fn info(path: &[u8], out: &mut Output) -> Result<()> {
    let source = vfs::source(path)?;
    let (archive, [mut files, mut directories, mut bytes]) =
        (formats::open(&source, &ppfile::vfs::options())?, [0u64; 3]);
    archive.walk(|_, entry| {
        let entry = entry?;
        *(if entry.kind == Kind::Directory { &mut directories } else { &mut files }) += 1;
        bytes = bytes.saturating_add(entry.size);
        Ok(true)
    })?;
    let mut facts = Map::from_iter([("format".into(), archive.format().into())]);
    facts.extend(
        [("size", source.size()), ("files", files), ("directories", directories), ("bytes", bytes)]
            .map(|(key, number)| (key.into(), number.into())),
    );
    if let Some(volume) = Volume::find(&source)? {
        facts.extend([("parity".into(), volume.parity_percent().into()), ("cipher".into(), volume.cipher_id().into())]);
    }
    let header = archive.properties();
    for (key, value) in facts.iter().filter(|fact| !fact.1.is_null()) {
        out.line(format_args!("{key}: {}", value.as_str().map_or_else(|| value.to_string(), String::from)))?;
    }
    for (key, value) in header.iter().filter(|pair| !pair.1.is_empty()) {
        let moment =
            value.parse().ok().filter(|_| key == "created").map(|seconds: i64| date(seconds.saturating_mul(SECOND)));
        out.line(format_args!("{}: {}", Shown(key.as_bytes()), Shown(moment.as_ref().unwrap_or(value).as_bytes())))?;
    }
    facts.insert("header".into(), header.into_iter().collect());
    out.report(|| facts.into())
}

pub fn which(arguments: &Which, out: &mut Output) -> Result<Outcome> {
    if arguments.dos_paths {
        vfs::set_dos_paths(true);
    }
    arguments.mount.iter().try_for_each(|(archive, dir)| vfs::mount(archive.as_bytes(), dir.as_bytes()))?;
    let (layers, outcome) = vfs::which(&arguments.path);
    match outcome {
        Err(error) if layers.is_empty() => return Err(error),
        outcome => outcome.unwrap_or_else(|error| complain(format_args!("warning: below these: {error}"))),
    }
    let mut described = Vec::new();
    for (layer, verb) in layers.iter().zip(["serves"].into_iter().chain(std::iter::repeat("shadowed"))) {
        let (line, value) = match layer {
            Layer::Real(path) => (format!("real file {}", Shown(path)), json!({ "layer": "real", "path": text(path) })),
            Layer::Member { archive, member } => (
                format!("archive {}, member {}", Shown(archive), Shown(member)),
                json!({ "layer": "archive", "path": text(archive), "member": text(member) }),
            ),
            Layer::MountPoint => ("the way to a mount".into(), json!({ "layer": "mount-point" })),
        };
        out.line(format_args!("{verb:8}  {line}"))?;
        described.push(value);
    }
    out.report(|| json!({ "serves": described[0], "shadowed": described[1..] })).map(|()| Outcome::Success)
}
