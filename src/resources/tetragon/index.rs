//! `resources.xml`: which IDs there are, and in which files.

use super::definition::Definition;
use super::files::Files;
use super::problems::{ProblemKind, Problems};
use super::values::normal_tag;
use super::xml::{Document, Element};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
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
    pub fn read(document: Box<Document>, files: &mut Files, problems: &Problems) -> Self {
        let index = Self {
            document: Box::default(),
            resources: Vec::new(),
            locales: Vec::new(),
            preload: Vec::new(),
            groups: Vec::new(),
            ids: String::new(),
            names: HashTable::new(),
            hasher: Default::default(),
        };
        let mut reader = Reader { index, root: document.root(), files, problems, collections: Vec::new() };
        reader.read();
        let index = reader.index;
        Self { document, ..index }
    }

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

struct Reader<'a> {
    index: Index,
    root: Element<'a>,
    files: &'a mut Files,
    problems: &'a Problems,
    /// Groups and media types that may have an ID.
    collections: Vec<Element<'a>>,
}

impl<'a> Reader<'a> {
    /// The children of every section with this tag.
    fn section(&self, name: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.root.all(name).flat_map(Element::children)
    }

    fn required(&self, element: Element<'a>, attribute: &str) -> Option<&'a str> {
        let value = element.attribute(attribute).filter(|value| !value.is_empty());
        if value.is_none() {
            let message = format!("<{}> has no {attribute}", element.name());
            self.problems.note(ProblemKind::Malformed, element.attribute("id").unwrap_or_default(), element, &message);
        }
        value
    }

    fn file(&mut self, element: Element<'a>, is_text: bool) -> Option<u32> {
        Some(self.files.add(self.required(element, "path")?, element.attribute("packageID"), is_text))
    }

    /// The later of two with one ID wins.
    fn add(&mut self, entry: Element<'a>, group: Option<Element>, family: Family, file: Option<u32>) {
        let (Some(id), Some(file)) = (self.required(entry, "id"), file) else { return };
        let (entry, group) = (entry.number, group.map(|group| group.number));
        let resource = Resource { entry, group, family, file, definition: OnceLock::new(), is_loaded: false.into() };
        if let Some(Name::Resource(known)) = self.index.find(id.as_bytes()) {
            self.index.resources[known as usize] = resource;
        } else {
            self.index.insert(id, Name::Resource(self.index.resources.len() as u32));
            self.index.resources.push(resource);
        }
    }

    fn read(&mut self) {
        const SECTIONS: [&str; 12] = [
            "header",
            "packageFiles",
            "dataFiles",
            "media",
            "lists",
            "data",
            "entities",
            "xml",
            "text",
            "preload",
            "preprocess",
            "substitutions",
        ];
        for section in self.root.children() {
            if let Some(meant) =
                SECTIONS.iter().find(|&&known| known != section.name() && known.eq_ignore_ascii_case(section.name()))
            {
                let message =
                    format!("<{}> is ignored: XML tells case apart, and the section is <{meant}>", section.name());
                self.problems.note(ProblemKind::Malformed, "", section, &message);
            }
        }
        for package in self.section("packageFiles") {
            if let (Some(id), Some(path)) = (self.required(package, "id"), self.required(package, "path")) {
                self.files.add_package(id, path);
            }
        }
        let data_files: HashMap<_, _> = self
            .section("dataFiles")
            .filter_map(|file| Some((self.required(file, "id")?, self.file(file, false)?)))
            .collect();
        self.section("media").for_each(|kind| self.read_media(kind));
        for (section, family) in [("lists", Family::List), ("data", Family::Data), ("entities", Family::Entity)] {
            self.section(section).for_each(|group| self.read_group(group, family, &data_files));
        }
        for entry in self.section("xml") {
            let file = self.file(entry, false);
            self.add(entry, None, Family::Xml, file);
        }
        self.section("text").for_each(|entry| self.read_text(entry));
        std::mem::take(&mut self.collections).into_iter().for_each(|group| self.read_collection(group));
        self.section("substitutions").for_each(|substitution| self.read_substitution(substitution));
        self.index.preload = self.section("preload").filter_map(|entry| self.known(entry).map(String::from)).collect();
    }

    fn read_media(&mut self, kind: Element<'a>) {
        self.collections.extend([kind].into_iter().chain(kind.children().filter(|level| level.name() != "resource")));
        for entry in kind.descendants().filter(|entry| entry.name() == "resource") {
            let file = self.file(entry, false);
            self.add(entry, Some(kind), Family::Media, file);
        }
    }

    fn read_group(&mut self, group: Element<'a>, family: Family, data_files: &HashMap<&str, u32>) {
        let is_settings = self.required(group, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("settings"));
        self.collections.push(group);
        for entry in group.all("resource") {
            let Some(file_id) =
                group.attribute("fileID").filter(|id| !id.is_empty()).or_else(|| self.required(entry, "fileID"))
            else {
                continue;
            };
            let file = data_files.get(file_id).copied();
            if file.is_none() {
                let message = format!("dropped: there is no data file with the ID {file_id}");
                self.problems.note(
                    ProblemKind::MissingFile,
                    entry.attribute("id").unwrap_or_default(),
                    entry,
                    &message,
                );
            }
            self.add(entry, Some(group), if is_settings { Family::Settings } else { family }, file);
        }
    }

    fn read_text(&mut self, entry: Element<'a>) {
        let locale = |locale: Element<'a>| {
            let file = locale.attribute("path").filter(|path| !path.is_empty()).and_then(|_| self.file(locale, true));
            Some((normal_tag(self.required(locale, "lang")?), file, locale.number))
        };
        let locales = entry.all("locale").filter_map(locale).collect();
        self.index.locales.push(locales);
        self.add(entry, None, Family::Text, Some(self.index.locales.len() as u32 - 1));
    }

    fn read_collection(&mut self, group: Element<'a>) {
        let Some(id) = group.attribute("id").filter(|id| !id.is_empty()) else { return };
        let entries = group.descendants().filter(|entry| entry.name() == "resource");
        let members: Vec<_> = entries.filter_map(|entry| self.resource(entry.attribute("id")?)).collect();
        match self.index.find(id.as_bytes()) {
            Some(Name::Collection(known)) => self.index.groups[known as usize].extend(members),
            _ => self.add_group(group, id, Name::Collection, members),
        }
    }

    fn read_substitution(&mut self, substitution: Element<'a>) {
        let Some(id) = self.required(substitution, "id") else { return };
        let candidates = substitution.children().filter_map(|entry| self.resource(self.known(entry)?)).collect();
        self.add_group(substitution, id, Name::Substitution, candidates);
    }

    fn add_group(&mut self, element: Element, id: &str, name: fn(u32) -> Name, members: Vec<u32>) {
        if self.index.find(id.as_bytes()).is_some() {
            return self.problems.note(ProblemKind::Malformed, id, element, "ignored: something else has this ID");
        }
        self.index.insert(id, name(self.index.groups.len() as u32));
        self.index.groups.push(members);
    }

    fn resource(&self, id: &str) -> Option<u32> {
        if let Name::Resource(resource) = self.index.find(id.as_bytes())? { Some(resource) } else { None }
    }

    /// The ID that `entry` mentions, if the index has it.
    fn known(&self, entry: Element<'a>) -> Option<&'a str> {
        let id = self.required(entry, "id")?;
        let name = self.index.find(id.as_bytes());
        if name.is_none() {
            self.problems.note(ProblemKind::DanglingReference, "", entry, &format!("{id} is not in the index"));
        }
        name.map(|_| id)
    }
}
