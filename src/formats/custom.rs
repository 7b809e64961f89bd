//! Formats that a program registers.
//!
//! The program parses the archive's index and says where each file's bytes are. Lookups, listings and streams are then
//! the same as for any other format.

use super::catalog::Catalog;
use super::encoding::NameEncoding;
use super::{Archive, Entry, Member, ReadOptions, Recognised, Verbatim, Visit};
use crate::name::{self, Query};
use crate::os::{Kind, Output};
use crate::source::{self, Slice, Source};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// The most bytes that an encoded file may have, stored or decoded, since both are in memory while it is decoded.
const LARGEST_ENCODED_FILE: u64 = 1 << 30;

/// Fills the index from the source. It gives `false` if the source is not of its format.
type Parser = dyn Fn(&dyn Source, &mut Index) -> Result<bool> + Send + Sync;

/// Is given a method and the stored bytes, fills the decoded ones, and says whether that worked.
type Decoder = dyn Fn(u64, &[u8], &mut [u8]) -> bool + Send + Sync;

/// An archive format of the program's own.
#[derive(Clone)]
pub struct CustomFormat {
    suffix: Vec<u8>,
    parse: Arc<Parser>,
}

impl CustomFormat {
    /// A format whose files usually end in a dot and `suffix`.
    ///
    /// `parse` adds the archive's files to the index. It gives `false` if the source is not of its format.
    pub fn new(
        suffix: impl AsRef<[u8]>,
        parse: impl Fn(&dyn Source, &mut Index) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        let suffix = suffix.as_ref();
        Self { suffix: suffix.strip_prefix(b".").unwrap_or(suffix).into(), parse: Arc::new(parse) }
    }

    fn has_suffix(&self, suffix: &[u8]) -> bool {
        !suffix.is_empty() && self.suffix.eq_ignore_ascii_case(suffix)
    }
}

/// The formats that one tree has been given.
#[derive(Clone, Default)]
pub struct CustomFormats(Vec<CustomFormat>);

impl CustomFormats {
    /// Adds a format. It is tried before those that were added earlier, and before the built-in ones.
    pub fn add(&mut self, format: CustomFormat) {
        self.0.insert(0, format);
    }

    /// Whether none has been registered.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one of the formats usually has this suffix.
    pub fn has_suffix(&self, suffix: &[u8]) -> bool {
        self.0.iter().any(|format| format.has_suffix(suffix))
    }
}

/// Opens `source` if one of the registered formats takes it. A file that no mount names must have that format's suffix.
pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions, is_mounted: bool) -> Recognised {
    let file_name = name::split_last(source.name()).1;
    let suffix = name::stem_and_suffix(file_name).map_or(&[][..], |(_, suffix)| suffix);
    let formats = &options.custom_formats.0;
    let usual = formats.iter().filter(|format| format.has_suffix(suffix));
    let others = formats.iter().filter(|format| is_mounted && !format.has_suffix(suffix));
    for format in usual.chain(others) {
        let mut index = Index::new(source.clone(), options.name_encoding);
        if (format.parse)(&**source, &mut index).map_err(|error| error.or_of(source.name()))? {
            index.catalog.check_complete()?;
            source.confirm_unchanged()?;
            return Ok(Some(Arc::new(index)));
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
struct Item {
    offset: u64,
    stored_size: u64,
    size: u64,
    /// `None` for a file that is stored as it is.
    method: Option<u64>,
}

/// The files of an archive in a [`CustomFormat`].
///
/// In a name, `/` and `\` separate directories. A name that climbs out with `..` is never served, and the later of two
/// equal names wins.
pub struct Index {
    source: Arc<dyn Source>,
    catalog: Catalog,
    items: Vec<Item>,
    decoder: Option<Box<Decoder>>,
}

impl Index {
    fn new(source: Arc<dyn Source>, encoding: NameEncoding) -> Self {
        let catalog = Catalog::new(source.name(), 0, false).with_backslashes().with_encoding(encoding);
        Self { source, catalog, items: Vec::new(), decoder: None }
    }

    /// Adds a file that is stored as it is. It fails if the bytes do not lie inside the archive.
    pub fn add(&mut self, name: impl AsRef<[u8]>, offset: u64, size: u64) -> Result<()> {
        self.add_item(name.as_ref(), Item { offset, stored_size: size, size, method: None })
    }

    /// Adds a file whose stored bytes the [decoder](Self::set_decoder) turns into `size` bytes. It is given `method`.
    pub fn add_encoded(
        &mut self,
        name: impl AsRef<[u8]>,
        offset: u64,
        stored_size: u64,
        size: u64,
        method: u64,
    ) -> Result<()> {
        self.add_item(name.as_ref(), Item { offset, stored_size, size, method: Some(method) })
    }

    /// Sets what decodes a whole file. It is given the method, the stored bytes, and room for exactly the decoded ones.
    /// It gives `false` if the file is damaged.
    pub fn set_decoder(&mut self, decoder: impl Fn(u64, &[u8], &mut [u8]) -> bool + Send + Sync + 'static) {
        self.decoder = Some(Box::new(decoder));
    }

    fn add_item(&mut self, name: &[u8], item: Item) -> Result<()> {
        self.source.check_range(item.offset, item.stored_size).map_err(|error| error.in_member(name))?;
        source::try_reserve(&mut self.items, 1)?;
        let is_directory = name.ends_with(b"/") && item.size == 0;
        self.catalog.add_stored(name, is_directory, self.items.len());
        self.items.push(item);
        Ok(())
    }

    fn item(&self, node: u64) -> Option<Item> {
        self.catalog.item(node).map(|item| self.items[item])
    }

    fn entry_of(&self, node: u64) -> Entry {
        let entry = self.catalog.entry(node, |item| self.items[item].size);
        Entry { compressed: self.item(node).is_some_and(|item| item.method.is_some()), ..entry }
    }

    fn failure(&self, errno: i32, node: u64, cause: &'static str) -> Error {
        Error::new(errno, self.source.name(), cause).in_member(self.catalog.path(node))
    }
}

impl Archive for Index {
    fn format(&self) -> &'static str {
        "custom"
    }

    fn source(&self) -> &dyn Source {
        &*self.source
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        Ok(self.catalog.find(query).map(|node| self.entry_of(node)))
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        self.catalog.list(dir, |node| self.entry_of(node), visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let item = self.item(file.id).filter(|_| file.kind == Kind::File);
        let item = item.ok_or_else(|| self.failure(libc::EISDIR, file.id, ""))?;
        let Some(method) = item.method else {
            return Ok(Box::new(Verbatim(Slice::new(self.source.clone(), item.offset, item.size)?)));
        };
        if self.decoder.is_none() {
            return Err(self.failure(libc::ENOTSUP, file.id, "it is encoded, and its format has no decoder"));
        }
        if item.size.max(item.stored_size) > LARGEST_ENCODED_FILE {
            return Err(self.failure(
                libc::EFBIG,
                file.id,
                "an encoded file of a custom format may have at most 1 GiB",
            ));
        }
        Ok(Box::new(EncodedFile { index: self, node: file.id, item, method }))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn stored_size(&self, file: &Entry) -> Result<u64> {
        Ok(self.item(file.id).map_or(0, |item| item.stored_size))
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}

/// A member that is one block.
struct EncodedFile {
    index: Arc<Index>,
    node: u64,
    item: Item,
    method: u64,
}

impl Member for EncodedFile {
    fn size(&self) -> u64 {
        self.item.size
    }

    fn block_at(&self, _offset: u64) -> Range<u64> {
        0..self.item.size
    }

    fn read_blocks(&mut self, _start: u64, into: &mut Output) -> Result<usize> {
        let mut stored = source::try_zeroed(self.item.stored_size as usize)?;
        self.index.source.read_confirmed(self.item.offset, Output::new(&mut stored))?;
        let decoded = into[..self.item.size as usize].zeroed();
        if !self.index.decoder.as_ref().is_some_and(|decode| decode(self.method, &stored, decoded)) {
            return Err(self.index.failure(libc::EIO, self.node, "the program's decoder has refused it"));
        }
        Ok(decoded.len())
    }

    fn is_secret(&self) -> bool {
        self.index.source.is_secret()
    }
}
