//! Reading the sections of `resources.xml` into an index.

use super::{Family, Index, Name, Resource};
use crate::resources::tetragon::files::Files;
use crate::resources::tetragon::problems::{ProblemKind, Problems};
use crate::resources::tetragon::values::normal_tag;
use crate::resources::tetragon::xml::{Document, Element};
use hashbrown::{HashMap, HashTable};
use std::sync::OnceLock;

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
