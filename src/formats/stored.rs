//! An archive whose files lie in it as they are. A format of that kind only has to read its index into a [`Builder`].

use super::catalog::Catalog;
use super::{Archive, Entry, Member, Prefetch, ReadOptions, Recognised, Verbatim, Visit};
use crate::name::{Case, Query};
use crate::os::{self, Times};
use crate::source::{Slice, Source};
use crate::{Error, Result};
use std::sync::Arc;

const MOST_ENTRIES: u64 = 1 << 22;
const MOST_NAME_BYTES: usize = 256 << 20;

/// What an entry of the index stands for.
#[derive(Clone)]
pub enum Content {
    File {
        start: u64,
        size: u64,
    },
    Directory,
    /// A symbolic link, with its target.
    Link(Box<[u8]>),
    /// A file that is stored in a way that we cannot read. It is listed, and opening it is `ENOTSUP`.
    Unsupported {
        size: u64,
        cause: &'static str,
    },
}

/// An entry of the index, less its name.
#[derive(Clone)]
pub struct Item {
    pub content: Content,
    /// In seconds since 1970.
    pub modified: Option<i64>,
    pub permissions: Option<u16>,
}

impl Item {
    /// A file with no attributes.
    pub fn file(start: u64, size: u64) -> Self {
        Self { content: Content::File { start, size }, modified: None, permissions: None }
    }
}

/// How a format treats names.
#[derive(Clone, Copy)]
pub struct Naming {
    /// Whether names that differ only in ASCII case are one name.
    pub ignores_case: bool,
    /// Whether a file that a later one of its name hides stays reachable, as `NAME~1`, `NAME~2` and so on.
    pub keeps_duplicates: bool,
    /// Whether `\` separates the components of a path, as `/` does.
    pub backslash_separates: bool,
}

impl Naming {
    /// Names as a Unix file system has them, where a later file replaces an earlier one.
    pub const UNIX: Self = Self { ignores_case: false, keeps_duplicates: false, backslash_separates: false };
    /// Names in any case, with duplicates kept.
    pub const ANY_CASE: Self = Self { ignores_case: true, keeps_duplicates: true, ..Self::UNIX };
}

/// Collects the entries of an index in their stored order.
pub struct Builder {
    archive: Stored,
    name_bytes: usize,
}

impl Builder {
    /// `expected` is a hint of the number of entries, which must already have been checked against the source's size.
    pub fn new(
        format: &'static str,
        source: &Arc<dyn Source>,
        options: &ReadOptions,
        naming: Naming,
        expected: usize,
    ) -> Self {
        let mut catalog =
            Catalog::new(source.name(), expected, naming.ignores_case).with_encoding(options.name_encoding);
        if naming.keeps_duplicates && !options.physfs_names {
            catalog = catalog.numbering_duplicates();
        }
        if naming.backslash_separates {
            catalog = catalog.with_backslashes();
        }
        let mut items = Vec::new();
        // Where the room cannot be had, `add` reports it.
        let _ = items.try_reserve_exact(expected);
        Self {
            archive: Stored {
                format,
                source: source.clone(),
                content: source.clone(),
                catalog,
                items,
                properties: Vec::new(),
            },
            name_bytes: 0,
        }
    }

    /// Adds an entry. Of two with one name, the later wins.
    pub fn add(&mut self, name: &[u8], mut item: Item) -> Result<()> {
        let source = &*self.archive.source;
        check_entry_count(source, self.archive.items.len() as u64 + 1)?;
        self.name_bytes += name.len();
        check_name_bytes(source, self.name_bytes)?;
        match &mut item.content {
            // Writers put any offset on an empty file, such as a marker in a WAD.
            Content::File { start, size: 0 } => *start = 0,
            Content::File { start, size } => {
                source.check_range(*start, *size).map_err(|error| error.in_member(name))?
            }
            Content::Directory | Content::Link(_) | Content::Unsupported { .. } => {}
        }
        let catalog = &mut self.archive.catalog;
        let items = &mut self.archive.items;
        items.try_reserve(1).map_err(|_| Error::os(libc::ENOMEM, source.name()))?;
        catalog.add_stored(name, matches!(item.content, Content::Directory), items.len());
        if matches!(item.content, Content::Link(_)) {
            catalog.mark_link(items.len());
        }
        items.push(item);
        Ok(())
    }

    /// The file or link that has this name so far.
    pub fn file(&self, name: &[u8]) -> Option<&Item> {
        let node = self.archive.catalog.find(&Query::new(name, Case::Exact))?;
        self.archive.item(node).filter(|item| !matches!(item.content, Content::Directory))
    }

    /// Notes an entry that is never served.
    pub fn skip(&mut self, name: &[u8], cause: &'static str) {
        self.archive.catalog.skip(name, cause);
    }

    /// Notes something that the header says, unless it is empty.
    pub fn property(&mut self, key: &str, value: &str) {
        if !value.is_empty() {
            self.archive.properties.push((key.into(), value.into()));
        }
    }

    pub fn finish(self) -> Recognised {
        self.archive.catalog.check_complete()?;
        // These indexes have no checksum, so one that changed while it was read could be half old and half new.
        self.archive.source.confirm_unchanged()?;
        Ok(Some(Arc::new(self.archive)))
    }
}

/// Refuses an index that is larger than any real one.
pub fn check_entry_count(source: &dyn Source, count: u64) -> Result<()> {
    if count > MOST_ENTRIES {
        return Err(Error::damaged(source.name(), "its index has more than 4,194,304 entries"));
    }
    Ok(())
}

/// Refuses an index whose paths take more memory than any real one's.
pub fn check_name_bytes(source: &dyn Source, total: usize) -> Result<()> {
    if total > MOST_NAME_BYTES {
        return Err(Error::damaged(source.name(), "its paths together are longer than 256 MiB"));
    }
    Ok(())
}

/// Whether `source` has `signature` at `offset`.
pub fn has_signature(source: &dyn Source, offset: u64, signature: &[u8]) -> Result<bool> {
    let len = signature.len() as u64;
    Ok(offset + len <= source.size() && source.read_vec(offset, len)? == signature)
}

/// The archive itself. A format that needs more than a [`Builder`] offers fills in its own catalog.
pub struct Stored {
    pub format: &'static str,
    pub source: Arc<dyn Source>,
    /// Where the files' bytes are: the source itself, a part of it, or what was decoded from it.
    pub content: Arc<dyn Source>,
    /// Its item numbers are places in `items`.
    pub catalog: Catalog,
    pub items: Vec<Item>,
    pub properties: Vec<(String, String)>,
}

impl Stored {
    fn item(&self, node: u64) -> Option<&Item> {
        self.catalog.item(node).map(|number| &self.items[number])
    }

    fn entry_of(&self, node: u64) -> Entry {
        self.catalog.entry(node, |number| match self.items[number].content {
            Content::File { size, .. } | Content::Unsupported { size, .. } => size,
            Content::Directory | Content::Link(_) => 0,
        })
    }

    fn link_target(&self, number: usize) -> Result<Vec<u8>> {
        match &self.items[number].content {
            Content::Link(target) => Ok(target.to_vec()),
            _ => Err(Error::invalid(self.source.name(), "not a link")),
        }
    }
}

impl Archive for Stored {
    fn format(&self) -> &'static str {
        self.format
    }

    fn source(&self) -> &dyn Source {
        &*self.source
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        let node = self.catalog.find_following(query, |number| self.link_target(number))?;
        Ok(node.map(|node| self.entry_of(node)))
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        self.catalog.prefetch(hash, step, &self.items);
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        self.catalog.list_following(dir, |node| self.entry_of(node), |number| self.link_target(number), visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let archive = self.source.name();
        let error = match self.item(file.id).map(|item| &item.content) {
            Some(&Content::File { start, size }) => {
                let bytes = Slice::new(self.content.clone(), start, size)?;
                return Ok(Box::new(Verbatim(if self.source.is_secret() { bytes.secret() } else { bytes })));
            }
            Some(&Content::Unsupported { cause, .. }) => Error::new(libc::ENOTSUP, archive, cause),
            Some(Content::Link(_)) => Error::invalid(archive, "not a file"),
            Some(Content::Directory) | None => Error::os(libc::EISDIR, archive),
        };
        Err(error.in_member(self.catalog.path(file.id)))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn times(&self, entry: &Entry) -> Result<Times> {
        let own = self.item(entry.id).and_then(|item| item.modified);
        Ok(Times::all(own.map_or_else(|| self.source.modified(), |seconds| seconds.saturating_mul(os::SECOND))))
    }

    fn permissions(&self, entry: &Entry) -> Result<Option<u32>> {
        Ok(self.item(entry.id).and_then(|item| item.permissions).map(u32::from))
    }

    fn stored_position(&self, entry: &Entry) -> u64 {
        self.catalog.item(entry.id).unwrap_or(0) as u64
    }

    fn properties(&self) -> Vec<(String, String)> {
        self.properties.clone()
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}
