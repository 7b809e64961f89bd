//! ISO 9660 images. Names come from Rock Ridge if the image has it, else from Joliet, else from the plain tree.

mod record;
mod rock_ridge;

use super::stored::{Builder, Content, Item, Naming, has_signature};
use super::{ReadOptions, Recognised};
use crate::source::{Source, out_of_memory, try_push};
use crate::{Error, Result, name};
use hashbrown::HashSet;
use record::Record;
use rock_ridge::Attributes;
use std::sync::Arc;

const SECTOR: u64 = 2048;
const FIRST_DESCRIPTOR: u64 = 16;
const MOST_DESCRIPTORS: u64 = 256;

/// Where a tree's names come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Names {
    Plain,
    Joliet,
    /// The attributes of a record start after `skip` bytes of its system use area.
    RockRidge {
        skip: usize,
    },
}

/// What a volume descriptor says.
struct Volume {
    label: String,
    root: Directory,
}

struct Directory {
    path: Vec<u8>,
    start: u64,
    size: u64,
}

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, FIRST_DESCRIPTOR * SECTOR + 1, b"CD001")? {
        return Ok(None);
    }
    let (primary, joliet) = read_descriptors(&**source)?;
    let mut image = Image { source: &**source, unread: source.size() };
    let rock_ridge = if options.physfs_names { None } else { rock_ridge::detect(&mut image, primary.root.start)? };
    let (names, root) = match (rock_ridge, joliet) {
        (Some(skip), _) => (Names::RockRidge { skip }, primary.root),
        (None, Some(joliet)) => (Names::Joliet, joliet.root),
        (None, None) => (Names::Plain, primary.root),
    };
    // Plain names have been forced to upper case, so a program cannot be expected to spell them so.
    let naming = Naming { ignores_case: names == Names::Plain && !options.physfs_names, ..Naming::ANY_CASE };
    let mut builder = Builder::new("iso", source, options, naming, 0);
    builder.property("label", &primary.label);
    builder.property(
        "names",
        match names {
            Names::Plain => "ISO 9660",
            Names::Joliet => "Joliet",
            Names::RockRidge { .. } => "Rock Ridge",
        },
    );
    let mut walk = Walk { image, names, builder, pending: vec![root], visited: HashSet::new() };
    while let Some(directory) = walk.pending.pop() {
        walk.read_directory(&directory)?;
    }
    walk.builder.finish()
}

/// The primary volume, and the Joliet one if there is one.
fn read_descriptors(source: &dyn Source) -> Result<(Volume, Option<Volume>)> {
    const PRIMARY: u8 = 1;
    const SUPPLEMENTARY: u8 = 2;
    const TERMINATOR: u8 = 255;
    let mut primary = None;
    let mut joliet = None;
    for sector in FIRST_DESCRIPTOR..FIRST_DESCRIPTOR + MOST_DESCRIPTORS {
        let descriptor = source.read_vec(sector * SECTOR, SECTOR)?;
        if &descriptor[1..6] != b"CD001" || descriptor[0] == TERMINATOR {
            break;
        }
        let has_joliet_escape = matches!(&descriptor[88..91], b"%/@" | b"%/C" | b"%/E");
        if descriptor[0] == PRIMARY && primary.is_none() {
            primary = Some(read_volume(source, &descriptor)?);
        } else if descriptor[0] == SUPPLEMENTARY && has_joliet_escape && joliet.is_none() {
            joliet = Some(read_volume(source, &descriptor)?);
        }
    }
    let primary = primary.ok_or_else(|| Error::damaged(source.name(), "it has no primary volume descriptor"))?;
    Ok((primary, joliet))
}

fn read_volume(source: &dyn Source, descriptor: &[u8]) -> Result<Volume> {
    let block_size = u16::from_le_bytes([descriptor[128], descriptor[129]]);
    if u64::from(block_size) != SECTOR {
        let cause = format!("its blocks are {block_size} bytes long, and only 2,048 is supported");
        return Err(Error::new(libc::ENOTSUP, source.name(), cause));
    }
    let root = Record::parse(&descriptor[156..]).ok_or_else(|| damaged_record(source, b"/"))?;
    Ok(Volume {
        label: String::from_utf8_lossy(&descriptor[40..72]).trim_end_matches([' ', '\0']).into(),
        root: Directory { path: Vec::new(), start: root.start, size: root.size },
    })
}

fn damaged_record(source: &dyn Source, directory: &[u8]) -> Error {
    let directory = if directory.is_empty() { b"/" } else { directory };
    Error::damaged(source.name(), "a directory record is damaged").in_member(directory)
}

/// Reads the image's directories and attributes.
struct Image<'a> {
    source: &'a dyn Source,
    /// How much more may be read. A sound image's structures do not overlap, so they cannot add up to more than it.
    unread: u64,
}

impl Image<'_> {
    fn read(&mut self, start: u64, len: u64) -> Result<Vec<u8>> {
        let bytes = self.source.read_vec(start, len)?;
        let overlap = || Error::damaged(self.source.name(), "its directories overlap each other");
        self.unread = self.unread.checked_sub(len).ok_or_else(overlap)?;
        Ok(bytes)
    }

    /// The first record of a directory, which describes the directory itself.
    fn read_own_record(&self, start: u64) -> Result<Vec<u8>> {
        let [len] = self.source.read_array(start)?;
        self.source.read_vec(start, len.into())
    }
}

struct Walk<'a> {
    image: Image<'a>,
    names: Names,
    builder: Builder,
    pending: Vec<Directory>,
    /// Where the directories that have been read start.
    visited: HashSet<u64>,
}

impl Walk<'_> {
    fn read_directory(&mut self, directory: &Directory) -> Result<()> {
        let source = self.image.source;
        self.visited.try_reserve(1).map_err(out_of_memory)?;
        if !self.visited.insert(directory.start) || directory.path.len() > name::MAX_PATH {
            return Err(Error::damaged(
                source.name(),
                "its directories form a loop, or a path is longer than 4,095 bytes",
            ));
        }
        let bytes = self.image.read(directory.start, directory.size)?;
        let records = record::parse_directory(&bytes)?.ok_or_else(|| damaged_record(source, &directory.path))?;
        // A file of 4 GiB or more has several records, and all but the last say that more follow.
        for parts in records.chunk_by(|earlier, _| earlier.has_more_parts()) {
            if parts.last().is_some_and(Record::has_more_parts) {
                return Err(damaged_record(source, &directory.path));
            }
            if !parts[0].is_self_or_parent() && !parts[0].is_resource_fork() {
                self.add(&directory.path, parts)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, directory: &[u8], parts: &[Record]) -> Result<()> {
        let record = &parts[0];
        let attributes = match self.names {
            Names::RockRidge { skip } => {
                Attributes::read(&mut self.image, record.system_use.get(skip..).unwrap_or(&[]))?
            }
            Names::Plain | Names::Joliet => Attributes::default(),
        };
        // A directory that was too deep has been moved, and is listed where a record links to it.
        if attributes.is_relocated {
            return Ok(());
        }
        let own_name = match self.names {
            Names::Joliet => record.joliet_name(),
            _ if attributes.name.is_empty() => record.plain_name().to_vec(),
            _ => attributes.name,
        };
        let path = name::join(directory, &own_name).into_owned();
        if !name::is_component(&own_name) {
            self.builder.skip(&path, "the name is empty, or holds a slash or a NUL");
            return Ok(());
        }
        let content = if let Some(start) = attributes.relocated_to {
            let bytes = self.image.read_own_record(start)?;
            let own = Record::parse(&bytes).ok_or_else(|| damaged_record(self.image.source, &path))?;
            try_push(&mut self.pending, Directory { path: path.clone(), start, size: own.size })?;
            Content::Directory
        } else if record.is_directory() {
            try_push(&mut self.pending, Directory { path: path.clone(), start: record.start, size: record.size })?;
            // The home of the moved directories shows only if something else is in it.
            if matches!(self.names, Names::RockRidge { .. }) && matches!(&*path, b"rr_moved" | b".rr_moved") {
                return Ok(());
            }
            Content::Directory
        } else if let Some(target) = attributes.link_target {
            Content::Link(target.into())
        } else if attributes.mode.is_some_and(rock_ridge::is_special_file) {
            self.builder.skip(&path, "it is not a file, a directory or a link");
            return Ok(());
        } else {
            file_content(parts, attributes.is_encoded)
        };
        let modified = attributes.modified.or(record.recorded);
        let permissions = attributes.mode.map(|mode| (mode & 0o7777) as u16);
        self.builder.add(&path, Item { content, modified, permissions })
    }
}

fn file_content(parts: &[Record], is_encoded: bool) -> Content {
    let size = parts.iter().map(|part| part.size).sum();
    let are_adjacent = parts.windows(2).all(|pair| pair[0].start + pair[0].size == pair[1].start);
    if is_encoded {
        Content::Unsupported { size, cause: "it is sparse or compressed with zisofs, which is not supported" }
    } else if !are_adjacent || parts.iter().any(|part| part.is_interleaved) {
        Content::Unsupported { size, cause: "it is interleaved or in scattered parts, which is not supported" }
    } else {
        Content::File { start: parts[0].start, size }
    }
}
