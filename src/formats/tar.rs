//! Uncompressed tar, in its V7, ustar, GNU and pax forms.

use super::large_stack::on_large_stack;
use super::source_reader::SourceReader;
use super::stored::{Builder, Content, Item, Naming};
use super::{ReadOptions, Recognised};
use crate::error::Context;
use crate::source::{Slice, Source};
use crate::{Error, Result, name};
use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use tar::{EntryType, Header};

const HEADER: u64 = 512;
const TYPE_OFFSET: u64 = 156;
/// The limit for one entry's long names and extended attributes, which the library reads into memory.
const MOST_HEADER_BYTES: usize = 16 << 20;
const SPARSE: &str = "it is a sparse file, which is not supported: make the archive without --sparse";

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !starts_with_header(&**source)? {
        return Ok(None);
    }
    on_large_stack(|| read(source, options)).about(source.name())?
}

fn read(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    // A later entry is an update, which `tar` extracts over the earlier one.
    let mut builder = Builder::new("tar", source, options, Naming::UNIX, 0);
    // The library refuses the blank size of a volume label, which can only come first.
    let has_label = source.read_array(TYPE_OFFSET)? == *b"V";
    let start = if has_label { HEADER } else { 0 };
    let entries = Slice::new(source.clone(), start, source.size() - start)?;
    let header_bytes = Cell::new(0);
    let mut archive =
        tar::Archive::new(HeaderReader { reader: SourceReader::new(&entries), header_bytes: &header_bytes });
    let failure = |error: io::Error| match error.downcast::<Error>() {
        Ok(ours) => ours,
        Err(other) => Error::damaged(source.name(), format!("a tar header is damaged: {other}")),
    };
    for entry in archive.entries_with_seek().map_err(failure)? {
        let mut entry = entry.map_err(failure)?;
        let sparse = pax_sparse_file(&mut entry).map_err(failure)?;
        add(&mut builder, &entry, start, sparse)?;
        header_bytes.set(0);
    }
    builder.finish()
}

/// The oldest form has no signature, so a right checksum counts as one.
fn starts_with_header(source: &dyn Source) -> Result<bool> {
    let mut header = Header::new_old();
    if source.size() < HEADER {
        return Ok(false);
    }
    source.read_at(0, header.as_mut_bytes())?;
    if header.as_ustar().is_some() || header.as_gnu().is_some() {
        return Ok(true);
    }
    let Ok(recorded) = header.cksum() else { return Ok(false) };
    header.set_cksum();
    Ok(header.cksum().is_ok_and(|computed| computed == recorded))
}

/// A sparse file in the pax form, whose header has a stand-in name and the size of its packed data.
#[derive(Default)]
struct PaxSparse {
    name: Option<Vec<u8>>,
    size: u64,
}

fn pax_sparse_file(entry: &mut tar::Entry<HeaderReader>) -> io::Result<Option<PaxSparse>> {
    let mut sparse: Option<PaxSparse> = None;
    for extension in entry.pax_extensions()?.into_iter().flatten().flatten() {
        let Some(key) = extension.key_bytes().strip_prefix(b"GNU.sparse.") else { continue };
        let sparse = sparse.get_or_insert_default();
        match key {
            b"name" => sparse.name = Some(extension.value_bytes().into()),
            b"size" | b"realsize" => sparse.size = extension.value().unwrap_or_default().parse().unwrap_or(0),
            _ => {}
        }
    }
    Ok(sparse)
}

/// `base` is the offset in the archive from which the library counts.
fn add(builder: &mut Builder, entry: &tar::Entry<HeaderReader>, base: u64, sparse: Option<PaxSparse>) -> Result<()> {
    let header = entry.header();
    let path = entry.path_bytes();
    let target = || entry.link_name_bytes().unwrap_or_default();
    let item = |content| Item {
        content,
        modified: header.mtime().ok().map(|seconds| seconds as i64),
        permissions: header.mode().ok().map(|mode| (mode & 0o7777) as u16),
    };
    if let Some(PaxSparse { name, size }) = sparse {
        return builder.add(name.as_deref().unwrap_or(&path), item(Content::Unsupported { size, cause: SPARSE }));
    }
    let content = match header.entry_type() {
        EntryType::Directory => Content::Directory,
        // V7 marks a directory by its slash alone, and an incremental dump has a type of its own for one.
        kind if (kind.is_file() || kind.as_byte() == b'D') && path.ends_with(b"/") => Content::Directory,
        EntryType::Regular | EntryType::Continuous => {
            Content::File { start: base + entry.raw_file_position(), size: entry.size() }
        }
        EntryType::Symlink => Content::Link(target().into()),
        EntryType::Link => match builder.file(&name::without_dots(&target())) {
            Some(original) => original.content.clone(),
            None => {
                builder.skip(&path, "it is a hard link to a file that is not in the archive");
                return Ok(());
            }
        },
        EntryType::GNUSparse => Content::Unsupported { size: entry.size(), cause: SPARSE },
        // This describes the archive, and is no file.
        EntryType::XGlobalHeader => return Ok(()),
        _ => {
            builder.skip(&path, "it is not a file, a directory or a link");
            return Ok(());
        }
    };
    builder.add(&path, item(content))
}

/// Gives the library the headers. It seeks past the files.
struct HeaderReader<'a> {
    reader: SourceReader<'a>,
    /// How much has been read for the current entry.
    header_bytes: &'a Cell<usize>,
}

impl Read for HeaderReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.header_bytes.get() > MOST_HEADER_BYTES {
            return Err(io::Error::other("it is longer than 16 MiB"));
        }
        let len = self.reader.read(into)?;
        self.header_bytes.set(self.header_bytes.get() + len);
        Ok(len)
    }
}

impl Seek for HeaderReader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}
