//! ZIP, read-only.

mod directory;
mod large;
mod member;

use super::catalog::Catalog;
use super::{Archive, Entry, Member, Recognised, Visit};
use crate::formats::Prefetch;
use crate::formats::ReadOptions;
use crate::name::{self, Case, MAX_PATH, Query};
use crate::os::{self, Kind, Times};
use crate::source::Source;
use crate::{Error, Result};
use directory::{Item, Structure};
use member::ZipMember;
use std::sync::Arc;

const MOST_LINKS: usize = 40;

struct Zip {
    structure: Structure,
    catalog: Catalog,
    items: Vec<Item>,
    has_links: bool,
}

pub(super) fn recognise(source: &Arc<dyn Source>, _options: &ReadOptions) -> Recognised {
    let Some(structure) = directory::locate(source)? else { return Ok(None) };
    let (catalog, items) = directory::read(&structure)?;
    Ok(Some(Arc::new(Zip { has_links: items.iter().any(|item| item.is_link), structure, catalog, items })))
}

impl Zip {
    fn item(&self, node: u64) -> Option<&Item> {
        self.catalog.item(node).map(|item| &self.items[item])
    }

    fn entry_of(&self, node: u64) -> Entry {
        let entry = self.catalog.entry(node, |item| self.items[item].size);
        match self.item(node).filter(|_| entry.kind == Kind::File) {
            Some(item) if item.is_link => Entry::plain(Kind::Link, 0, node),
            Some(item) => Entry { compressed: item.method != 0, encrypted: item.encrypted, ..entry },
            None => entry,
        }
    }

    /// Finds `path` a component at a time, following link entries for as long as they stay inside the archive.
    fn follow(&self, path: &[u8], case: Case) -> Result<Option<u64>> {
        let (mut node, mut rest, mut links) = (0, path.to_vec(), 0);
        let refuse = |errno, cause| Err(Error::new(errno, self.source().name(), cause).in_member(path));
        while !rest.is_empty() {
            let ((part, after), here) = (name::split_first(&rest), self.catalog.path(node));
            let next = match part {
                b"" | b"." => Some(node),
                b".." if node == 0 => return refuse(libc::EACCES, "a link leads out of the archive"),
                b".." => self.catalog.find(&Query::new(name::split_last(here).0, Case::Exact)),
                _ => self.catalog.find(&Query::new(&name::join(here, part), case)),
            };
            let Some(next) = next else { return Ok(None) };
            let Some(link) = self.item(next).filter(|item| item.is_link) else {
                (node, rest) = (next, after.to_vec());
                continue;
            };
            links += 1;
            if links > MOST_LINKS || link.size > MAX_PATH as u64 {
                return refuse(libc::ELOOP, "its links form a loop, or are too long");
            }
            let mut target = vec![0; link.size as usize];
            let read = member::check_readable(self.source(), link)
                .and_then(|()| member::read_whole(self.source(), link, &mut target));
            read.map_err(|error| error.in_member(path))?;
            if target.starts_with(b"/") {
                return refuse(libc::EACCES, "a link leads out of the archive");
            }
            rest = name::join(&target, after).into_owned();
        }
        Ok(Some(node))
    }
}

impl Archive for Zip {
    fn format(&self) -> &'static str {
        "zip"
    }

    fn source(&self) -> &dyn Source {
        &*self.structure.get_ref().0
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        let entry = self.catalog.find(query).map(|node| self.entry_of(node));
        if self.has_links && entry.is_none_or(|entry| entry.kind == Kind::Link) {
            return Ok(self.follow(query.path, query.case)?.map(|node| self.entry_of(node)));
        }
        Ok(entry)
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        self.catalog.prefetch(hash, step, &self.items);
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        // Links to directories stay links here, so that no walk of the tree can go round in a circle.
        let entry_of = |node| match self.entry_of(node) {
            link if link.kind == Kind::Link => {
                let target = self.look_up(&Query::new(self.catalog.path(node), Case::Exact)).ok().flatten();
                target.filter(|target| target.kind == Kind::File).unwrap_or(link)
            }
            entry => entry,
        };
        self.catalog.list(dir, entry_of, visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let named = |error: Error| error.in_member(self.catalog.path(file.id));
        let item = self.item(file.id).filter(|_| file.kind == Kind::File);
        let item = *item.ok_or_else(|| named(Error::invalid(self.source().name(), "not a file")))?;
        member::check_readable(self.source(), &item).map_err(named)?;
        Ok(Box::new(ZipMember::new(self, item, file.id)))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn times(&self, entry: &Entry) -> Result<Times> {
        let own = self.item(entry.id).map(|item| item.modified.seconds().saturating_mul(os::SECOND));
        Ok(Times::all(own.unwrap_or_else(|| self.source().modified())))
    }

    fn stored_size(&self, file: &Entry) -> Result<u64> {
        Ok(self.item(file.id).map_or(0, |item| item.stored_size))
    }

    fn properties(&self) -> Vec<(String, String)> {
        let range = self.structure.comment();
        let comment = self.source().read_vec(range.position(), range.remaining()).ok().filter(|text| !text.is_empty());
        comment.iter().map(|text| ("comment".into(), directory::text(text).into_owned())).collect()
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}
