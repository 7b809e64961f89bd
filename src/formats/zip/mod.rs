//! ZIP, read-only.

#[cfg(feature = "passwords")]
mod aes;
mod directory;
mod encryption;
mod end_record;
mod local_header;
mod member;
mod methods;
mod packed;
#[cfg(feature = "zip-methods")]
mod rare_methods;

use super::catalog::Catalog;
use super::encoding::NameEncoding;
use super::identities::Identities;
use super::passwords::Passwords;
use super::seekable::{Cache, Stream};
use super::{Archive, Entry, Member, Prefetch, ReadOptions, Recognised, Visit};
use crate::name::{MAX_PATH, Query};
use crate::os::{self, Kind, Output, Shared, Times};
use crate::source::Source;
use crate::{Error, Result};
use directory::{Attributes, Item};
use encryption::Encryption;
use end_record::Structure;
use hashbrown::HashMap;
use member::ZipMember;
use once_cell::race::OnceBox;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

struct Zip {
    structure: Structure,
    catalog: Catalog,
    items: Vec<Item>,
    /// One for each item, from when they are first asked for.
    attributes: OnceBox<Vec<Attributes>>,
    identities: Identities,
    encoding: NameEncoding,
    passwords: Passwords,
    /// Whether an encrypted member has been decoded and found sound.
    has_proven_password: AtomicBool,
    cache: Arc<Cache>,
    /// The large members that have been read, by their nodes.
    streams: Shared<HashMap<u64, Arc<Stream>>>,
}

pub(super) fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let Some(structure) = end_record::locate(source)? else { return Ok(None) };
    let (catalog, items) = directory::read(&structure, options.name_encoding)?;
    Ok(Some(Arc::new(Zip {
        structure,
        catalog,
        items,
        attributes: OnceBox::new(),
        identities: Identities::default(),
        encoding: options.name_encoding,
        passwords: options.passwords.clone(),
        has_proven_password: AtomicBool::new(false),
        cache: Cache::new(options),
        streams: Shared::new(HashMap::new()),
    })))
}

impl Zip {
    fn shared_source(&self) -> &Arc<dyn Source> {
        &self.structure.get_ref().0
    }

    fn item(&self, node: u64) -> Option<&Item> {
        self.catalog.item(node).map(|item| &self.items[item])
    }

    fn entry_of(&self, node: u64) -> Entry {
        let mut entry = self.catalog.entry(node, |item| self.items[item].size);
        if entry.kind == Kind::File
            && let Some(item) = self.item(node)
        {
            entry.compressed = item.method != methods::STORED;
            entry.encrypted = item.encryption != Encryption::None;
        }
        entry
    }

    /// A link's content is its target.
    fn link_target(&self, item: usize) -> Result<Vec<u8>> {
        let item = &self.items[item];
        if item.size > MAX_PATH as u64 {
            return Err(Error::new(libc::ENAMETOOLONG, self.source().name(), "a link's target is too long"));
        }
        let key = self.admit(item)?;
        let mut target = vec![0; item.size as usize];
        self.read_whole(item, key.as_ref(), Output::new(&mut target))?;
        Ok(target)
    }

    /// `None` for a directory that has no entry of its own.
    fn attributes(&self, entry: &Entry) -> Result<Option<&Attributes>> {
        let Some(item) = self.catalog.item(entry.id) else { return Ok(None) };
        let read_all = || Attributes::read_all(&self.structure, self.items.len()).map(Box::new);
        Ok(self.attributes.get_or_try_init(read_all)?.get(item))
    }
}

impl Archive for Zip {
    fn format(&self) -> &'static str {
        "zip"
    }

    fn source(&self) -> &dyn Source {
        &**self.shared_source()
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        let node = self.catalog.find_following(query, |link| self.link_target(link))?;
        Ok(node.map(|node| self.entry_of(node)))
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        self.catalog.prefetch(hash, step, &self.items);
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        self.catalog.list_following(dir, |node| self.entry_of(node), |link| self.link_target(link), visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let named = |error: Error| error.in_member(self.catalog.path(file.id));
        let Some(&item) = self.item(file.id).filter(|_| file.kind == Kind::File) else {
            return Err(named(Error::invalid(self.source().name(), "not a file")));
        };
        let key = self.admit(&item).map_err(named)?;
        Ok(Box::new(ZipMember::new(self, file.id, item, key)))
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn times(&self, entry: &Entry) -> Result<Times> {
        Ok(Times::all(match self.attributes(entry)? {
            Some(attributes) => attributes.modified().saturating_mul(os::SECOND),
            None => self.source().modified(),
        }))
    }

    fn permissions(&self, entry: &Entry) -> Result<Option<u32>> {
        Ok(self.attributes(entry)?.and_then(|attributes| attributes.permissions).map(u32::from))
    }

    fn identity(&self) -> Option<[u8; 16]> {
        self.identity_of_folder(b"")
    }

    fn try_identity_of_folder(&self, folder: &[u8]) -> Result<Option<[u8; 16]>> {
        self.identities.of_folder(self, folder, |entry| self.item(entry.id)?.recorded_checksum())
    }

    fn stored_size(&self, file: &Entry) -> Result<u64> {
        Ok(self.item(file.id).map_or(0, |item| item.stored_size))
    }

    fn properties(&self) -> Vec<(String, String)> {
        let range = self.structure.comment();
        let comment = self.source().read_vec(range.position(), range.remaining()).unwrap_or_default();
        if comment.is_empty() {
            return Vec::new();
        }
        let text = match str::from_utf8(&comment) {
            Ok(text) => text.into(),
            Err(_) => self.encoding.decode(&comment).unwrap_or_else(|| String::from_utf8_lossy(&comment)),
        };
        vec![("comment".into(), text.into_owned())]
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}
