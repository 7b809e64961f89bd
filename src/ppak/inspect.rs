//! `cat`, `info` and `which`.

use crate::cli::Which;
use crate::output::{Output, date, text, warn};
use ppfile::error::Context;
use ppfile::formats::tre::Tre;
use ppfile::formats::{self, Archive, Reader};
use ppfile::name::{self, Shown};
use ppfile::os::{Kind, SECOND};
use ppfile::vfs::{self, Layer};
use ppfile::{Error, Result};
use serde_json::{Map, Value, json};

pub fn cat(path: &[u8], member: &[u8], out: &mut Output) -> Result<()> {
    let archive = vfs::archive(path)?;
    let entry = archive.entry(&name::without_dots(member))?;
    if entry.kind == Kind::Directory {
        return Err(Error::os(libc::EISDIR, path).in_member(member));
    }
    Reader::new(archive.open(&entry)?).copy_to(out).about(path)
}

#[derive(Default)]
struct Totals {
    files: u64,
    directories: u64,
    bytes: u64,
}

fn add_up(archive: &dyn Archive) -> Result<Totals> {
    let mut totals = Totals::default();
    archive.walk(|_, entry| {
        let entry = entry?;
        match entry.kind {
            Kind::Directory => totals.directories += 1,
            _ => totals.files += 1,
        }
        totals.bytes = totals.bytes.saturating_add(entry.size);
        Ok(true)
    })?;
    Ok(totals)
}

pub fn info(path: &[u8], out: &mut Output) -> Result<()> {
    let source = vfs::source(path)?;
    let archive = formats::open(&source, &vfs::options())?;
    let totals = add_up(&*archive)?;

    let mut facts = Map::new();
    let mut add = |key: &str, value: Value| facts.insert(key.into(), value);
    add("format", archive.format().into());
    add("size", source.size().into());
    add("files", totals.files.into());
    add("directories", totals.directories.into());
    add("bytes", totals.bytes.into());
    let mut deletions = Vec::new();
    if let Some(volume) = formats::find_tre(&source)? {
        add("parity", volume.parity_percent().into());
        add("cipher", volume.cipher_id().into());
        add("mount", volume.mount_point()?.as_deref().map(text).into());
        if volume.is_patch() {
            deletions = Tre::open(volume, &vfs::options().ciphers)?.deletions()?;
        }
    }
    if let Some(patch) = archive.patch() {
        add("patch_for", patch.base_name.as_str().into());
    }
    for (key, value) in &facts {
        match value {
            Value::Null => {}
            Value::String(value) => print_field(key, value, out)?,
            number => print_field(key, &number.to_string(), out)?,
        }
    }

    let header = archive.properties();
    for (key, value) in header.iter().filter(|(_, value)| !value.is_empty()) {
        match value.parse::<i64>() {
            Ok(seconds) if key == "created" => print_field(key, &date(seconds.saturating_mul(SECOND)), out)?,
            _ => print_field(key, value, out)?,
        }
    }
    for path in &deletions {
        out.line(format_args!("deletes: {}", Shown(path)))?;
    }
    if archive.patch().is_some() {
        facts.insert("deletes".into(), deletions.iter().map(|path| text(path)).collect());
    }
    facts.insert("header".into(), header.into_iter().collect());
    out.report(|| facts.into())
}

fn print_field(key: &str, value: &str, out: &mut Output) -> Result<()> {
    out.line(format_args!("{}: {}", Shown(key.as_bytes()), Shown(value.as_bytes())))
}

pub fn which(arguments: &Which, out: &mut Output) -> Result<()> {
    if arguments.dos_paths {
        vfs::set_dos_paths(true);
    }
    for (archive, dir) in &arguments.mount {
        vfs::mount(archive.as_bytes(), dir.as_bytes())?;
    }
    let (layers, outcome) = vfs::which(&arguments.path);
    if let Err(error) = outcome {
        if layers.is_empty() {
            return Err(error);
        }
        warn(format_args!("below these: {error}"));
    }

    let mut described = Vec::new();
    for layer in &layers {
        let role = if described.is_empty() { "serves" } else { "shadowed" };
        let (line, value) = describe_layer(layer);
        out.line(format_args!("{role:8}  {line}"))?;
        described.push(value);
    }
    out.report(|| json!({ "serves": described[0], "shadowed": described[1..] }))
}

/// A layer in words, and as JSON.
fn describe_layer(layer: &Layer) -> (String, Value) {
    match layer {
        Layer::Real(path) => (format!("real file {}", Shown(path)), json!({ "layer": "real", "path": text(path) })),
        Layer::Member { archive, member } => (
            format!("archive {}, member {}", Shown(archive), Shown(member)),
            json!({ "layer": "archive", "path": text(archive), "member": text(member) }),
        ),
        Layer::MountPoint => ("the way to a mount".into(), json!({ "layer": "mount-point" })),
    }
}
