//! `resources.xml`: which IDs there are, and in which files.

mod read;

use super::definition::Definition;
use super::xml::{Document, Element};
use hashbrown::{DefaultHashBuilder, HashTable};
use std::ffi::CStr;
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Acquire};

/// What an ID is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Bytes.
    Media,
    /// XML of the program's own shape.
    Data,
    /// Components with properties.
    Entity,
    /// Items with properties and datasets.
    List,
    /// Strings, in a file for each locale.
    Text,
    /// Global values.
    Settings,
    /// A document that is handed over unparsed.
    Xml,
    /// Not a resource, but a name for several.
    Collection,
}

pub struct Resource {
    /// Its element in the index, and the one that gives its type.
    entry: u32,
    group: Option<u32>,
    pub family: Family,
    /// Its file; for text, the number of its list of locales.
    pub file: u32,
    pub definition: OnceLock<Definition>,
    /// Set only with the graph locked, and read without.
    pub is_loaded: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Resource(u32),
    /// Each of these numbers a group of resources.
    Collection(u32),
    Substitution(u32),
}

/// A locale's tag, its file if it has one, and its element in the index.
pub type Locale = (String, Option<u32>, u32);

/// An ID's place in `ids`, and what it names.
type Named = (u32, u32, Name);

pub struct Index {
    pub document: Box<Document>,
    pub resources: Vec<Resource>,
    pub locales: Vec<Vec<Locale>>,
    pub preload: Vec<String>,
    groups: Vec<Vec<u32>>,
    ids: String,
    names: HashTable<Named>,
    hasher: DefaultHashBuilder,
}

impl Index {
    #[inline]
    pub fn find(&self, id: &[u8]) -> Option<Name> {
        let is_it = |&(start, end, _): &Named| &self.ids.as_bytes()[start as usize..end as usize] == id;
        self.names.find(self.hasher.hash_one(id), is_it).map(|named| named.2)
    }

    fn insert(&mut self, id: &str, name: Name) {
        let start = self.ids.len() as u32;
        self.ids.push_str(id);
        let hash = |&(start, end, _): &Named| self.hasher.hash_one(&self.ids.as_bytes()[start as usize..end as usize]);
        let named = (start, self.ids.len() as u32, name);
        self.names.insert_unique(hash(&named), named, hash);
    }

    /// The resources that a name stands for now. A substitution is its first candidate that is loaded, else its last.
    #[inline]
    pub fn members<'a>(&'a self, name: &'a Name) -> &'a [u32] {
        match name {
            Name::Resource(resource) => std::slice::from_ref(resource),
            Name::Collection(group) => &self.groups[*group as usize],
            Name::Substitution(group) => {
                let candidates = &self.groups[*group as usize];
                let loaded = candidates.iter().find(|&&candidate| self.is_loaded(candidate));
                loaded.or(candidates.last()).map_or(&[], std::slice::from_ref)
            }
        }
    }

    /// What loading a name may have to read: as [`members`](Self::members), but a substitution's last candidate.
    #[inline]
    pub fn to_read<'a>(&'a self, name: &'a Name) -> &'a [u32] {
        match name {
            Name::Substitution(group) => self.groups[*group as usize].last().map_or(&[], std::slice::from_ref),
            _ => self.members(name),
        }
    }

    #[inline]
    pub fn is_loaded(&self, resource: u32) -> bool {
        self.resources[resource as usize].is_loaded.load(Acquire)
    }

    pub fn entry(&self, resource: &Resource) -> Element<'_> {
        self.document.element(resource.entry)
    }

    pub fn id_text(&self, resource: &Resource) -> &str {
        self.entry(resource).attribute("id").unwrap_or_default()
    }

    pub fn id(&self, resource: &Resource) -> &CStr {
        self.entry(resource).c_str(self.id_text(resource))
    }

    pub fn type_of(&self, resource: &Resource) -> &CStr {
        let group = resource.group.map(|group| self.document.element(group));
        let is_media = resource.family == Family::Media;
        group
            .and_then(|group| Some(group.c_str(if is_media { group.name() } else { group.attribute("type")? })))
            .unwrap_or_default()
    }
}
