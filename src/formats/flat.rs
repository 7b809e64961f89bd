//! An archive that is no more than named runs of bytes.

use super::catalog::Catalog;
use super::{Archive, Entry, Member, Verbatim, Visit};
use crate::formats::Prefetch;
use crate::name::Query;
use crate::source::{Slice, Source};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

pub struct Flat {
    pub format: &'static str,
    pub source: Arc<dyn Source>,
    /// Where the files' bytes are: the source itself, or what was decoded from it.
    pub content: Arc<dyn Source>,
    pub catalog: Catalog,
    /// Each item's place in `content`.
    pub items: Vec<Range<u64>>,
    pub properties: Vec<(String, String)>,
}

impl Flat {
    fn entry_of(&self, node: u64) -> Entry {
        self.catalog.entry(node, |item| self.items[item].end - self.items[item].start)
    }
}

impl Archive for Flat {
    fn format(&self) -> &'static str {
        self.format
    }

    fn source(&self) -> &dyn Source {
        &*self.source
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        Ok(self.catalog.find(query).map(|node| self.entry_of(node)))
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        self.catalog.prefetch(hash, step, &self.items);
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        self.catalog.list(dir, |node| self.entry_of(node), visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let item = self.catalog.item(file.id).ok_or_else(|| Error::os(libc::EISDIR, self.source.name()))?;
        let content = Slice::new(self.content.clone(), self.items[item].start, file.size)?;
        Ok(Box::new(Verbatim(if self.source.is_secret() { content.secret() } else { content })))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn properties(&self) -> Vec<(String, String)> {
        self.properties.clone()
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}
