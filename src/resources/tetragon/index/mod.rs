//! `resources.xml`: which IDs there are, and in which files.

mod read;

use super::definition::Definition;
use super::xml::{Document, Element};
use crate::Result;
use crate::source::out_of_memory;
use hashbrown::{DefaultHashBuilder, HashTable};
use once_cell::race::OnceBox;
use std::ffi::CStr;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};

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
    /// Its element in the index.
    entry: u32,
    /// The element that gives its type.
    group: Option<u32>,
    pub family: Family,
    /// Its file; for text, the number of its list of locales.
    pub file: u32,
    pub definition: OnceBox<Definition>,
    /// Set only with the graph locked, and read without.
    is_loaded: AtomicBool,
}

/// What an ID names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Resource(u32),
    /// The number of the group that holds its members.
    Collection(u32),
    /// The number of the group that holds its candidates.
    Substitution(u32),
}

/// One locale of a text.
pub struct Locale {
    pub tag: String,
    pub file: Option<u32>,
    /// Its element in the index.
    pub element: u32,
}

/// An entry of the table of IDs.
struct Named {
    /// Where the ID is in [`Index::ids`].
    start: u32,
    end: u32,
    name: Name,
}

impl Named {
    fn id<'a>(&self, ids: &'a str) -> &'a [u8] {
        &ids.as_bytes()[self.start as usize..self.end as usize]
    }
}

pub struct Index {
    pub document: Box<Document>,
    pub resources: Vec<Resource>,
    /// For each text, its locales.
    pub locales: Vec<Vec<Locale>>,
    pub preload: Vec<String>,
    groups: Vec<Vec<u32>>,
    /// All IDs, one after another. Keeping them together makes lookups kind to the processor's cache.
    ids: String,
    names: HashTable<Named>,
    hasher: DefaultHashBuilder,
}

impl Index {
    pub fn find(&self, id: &[u8]) -> Option<Name> {
        let named = self.names.find(self.hasher.hash_one(id), |named| named.id(&self.ids) == id)?;
        Some(named.name)
    }

    fn insert(&mut self, id: &str, name: Name) -> Result<()> {
        self.ids.try_reserve(id.len()).map_err(out_of_memory)?;
        let start = self.ids.len() as u32;
        self.ids.push_str(id);
        let named = Named { start, end: self.ids.len() as u32, name };
        let hash = |named: &Named| self.hasher.hash_one(named.id(&self.ids));
        self.names.try_reserve(1, hash).map_err(out_of_memory)?;
        self.names.insert_unique(hash(&named), named, hash);
        Ok(())
    }

    /// The resources that a name stands for now. A substitution is its first candidate that is loaded, else its last.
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
    pub fn to_read<'a>(&'a self, name: &'a Name) -> &'a [u32] {
        match name {
            Name::Substitution(group) => self.groups[*group as usize].last().map_or(&[], std::slice::from_ref),
            _ => self.members(name),
        }
    }

    pub fn resource(&self, number: u32) -> &Resource {
        &self.resources[number as usize]
    }

    pub fn is_loaded(&self, number: u32) -> bool {
        self.resource(number).is_loaded.load(Ordering::Acquire)
    }

    pub fn set_loaded(&self, number: u32, is_loaded: bool) {
        self.resource(number).is_loaded.store(is_loaded, Ordering::Release);
    }

    pub fn locales_of(&self, text: &Resource) -> &[Locale] {
        &self.locales[text.file as usize]
    }

    /// A resource's element in the index.
    pub fn entry(&self, resource: &Resource) -> Element<'_> {
        self.document.element(resource.entry)
    }

    pub fn id_text(&self, resource: &Resource) -> &str {
        self.entry(resource).attribute("id").unwrap_or_default()
    }

    pub fn id(&self, resource: &Resource) -> &CStr {
        self.entry(resource).c_str(self.id_text(resource))
    }

    /// The type of a resource's group, or its kind of media. It is empty if there is none.
    pub fn type_of(&self, resource: &Resource) -> &CStr {
        let Some(group) = resource.group else { return c"" };
        let group = self.document.element(group);
        let kind = if resource.family == Family::Media { Some(group.name()) } else { group.attribute("type") };
        kind.map_or(c"", |kind| group.c_str(kind))
    }
}
