//! Reading the sections of `resources.xml` into an index.

use super::{Family, Index, Locale, Name, Resource};
use crate::Result;
use crate::resources::tetragon::files::Files;
use crate::resources::tetragon::locale::normal_tag;
use crate::resources::tetragon::problems::{ProblemKind, Problems};
use crate::resources::tetragon::xml::{Document, Element};
use crate::source::{out_of_memory, try_append, try_collect, try_push};
use hashbrown::{HashMap, HashTable};
use once_cell::race::OnceBox;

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

impl Index {
    pub fn read(document: Box<Document>, files: &mut Files, problems: &Problems) -> Result<Self> {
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
        reader.read()?;
        let index = reader.index;
        Ok(Self { document, ..index })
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

    /// An attribute's value. One that is absent or empty is noted as a problem.
    fn required(&self, element: Element<'a>, attribute: &str) -> Option<&'a str> {
        let value = element.attribute(attribute).filter(|value| !value.is_empty());
        if value.is_none() {
            let message = format!("<{}> has no {attribute}", element.name());
            self.problems.note(ProblemKind::Malformed, element.attribute("id").unwrap_or_default(), element, &message);
        }
        value
    }

    /// Registers the file that an element gives the path of, and gives its number.
    fn file(&mut self, element: Element<'a>, is_text: bool) -> Result<Option<u32>> {
        let Some(path) = self.required(element, "path") else { return Ok(None) };
        self.files.add(path, element.attribute("packageID"), is_text).map(Some)
    }

    /// Adds a resource, unless it lacks an ID or a file. The later of two with one ID wins.
    fn add(&mut self, entry: Element<'a>, group: Option<Element>, family: Family, file: Option<u32>) -> Result<()> {
        let Some(id) = self.required(entry, "id") else { return Ok(()) };
        let Some(file) = file else { return Ok(()) };
        let resource = Resource {
            entry: entry.number,
            group: group.map(|group| group.number),
            family,
            file,
            definition: OnceBox::new(),
            is_loaded: false.into(),
        };
        if let Some(Name::Resource(known)) = self.index.find(id.as_bytes()) {
            self.index.resources[known as usize] = resource;
        } else {
            self.index.insert(id, Name::Resource(self.index.resources.len() as u32))?;
            try_push(&mut self.index.resources, resource)?;
        }
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        self.check_case_of_sections();
        self.read_packages()?;
        let data_files = self.read_data_files()?;
        for kind in self.section("media") {
            self.read_media(kind)?;
        }
        for (section, family) in [("lists", Family::List), ("data", Family::Data), ("entities", Family::Entity)] {
            for group in self.section(section) {
                self.read_group(group, family, &data_files)?;
            }
        }
        for entry in self.section("xml") {
            let file = self.file(entry, false)?;
            self.add(entry, None, Family::Xml, file)?;
        }
        for entry in self.section("text") {
            self.read_text(entry)?;
        }
        // What follows names resources, so it is read once all of them are known.
        for group in std::mem::take(&mut self.collections) {
            self.read_collection(group)?;
        }
        for substitution in self.section("substitutions") {
            self.read_substitution(substitution)?;
        }
        self.index.preload =
            try_collect(self.section("preload").filter_map(|entry| self.known(entry).map(String::from)))?;
        Ok(())
    }

    fn check_case_of_sections(&self) {
        for section in self.root.children() {
            let name = section.name();
            if let Some(meant) = SECTIONS.iter().find(|&&known| known != name && known.eq_ignore_ascii_case(name)) {
                let message = format!("<{name}> is ignored: XML tells case apart, and the section is <{meant}>");
                self.problems.note(ProblemKind::Malformed, "", section, &message);
            }
        }
    }

    fn read_packages(&mut self) -> Result<()> {
        for package in self.section("packageFiles") {
            if let (Some(id), Some(path)) = (self.required(package, "id"), self.required(package, "path")) {
                self.files.add_package(id, path)?;
            }
        }
        Ok(())
    }

    /// The number of each data file, by its ID.
    fn read_data_files(&mut self) -> Result<HashMap<&'a str, u32>> {
        let mut numbers = HashMap::new();
        for entry in self.section("dataFiles") {
            if let Some(id) = self.required(entry, "id")
                && let Some(file) = self.file(entry, false)?
            {
                numbers.try_reserve(1).map_err(out_of_memory)?;
                numbers.insert(id, file);
            }
        }
        Ok(numbers)
    }

    /// Reads one kind of media, such as `<image>`. Its resources may be in groups.
    fn read_media(&mut self, kind: Element<'a>) -> Result<()> {
        try_push(&mut self.collections, kind)?;
        for group in kind.children().filter(|child| child.name() != "resource") {
            try_push(&mut self.collections, group)?;
        }
        for entry in kind.descendants().filter(|entry| entry.name() == "resource") {
            let file = self.file(entry, false)?;
            self.add(entry, Some(kind), Family::Media, file)?;
        }
        Ok(())
    }

    fn read_group(&mut self, group: Element<'a>, family: Family, data_files: &HashMap<&str, u32>) -> Result<()> {
        let is_settings = self.required(group, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("settings"));
        let family = if is_settings { Family::Settings } else { family };
        let shared_file_id = group.attribute("fileID").filter(|id| !id.is_empty());
        try_push(&mut self.collections, group)?;
        for entry in group.all("resource") {
            let Some(file_id) = shared_file_id.or_else(|| self.required(entry, "fileID")) else { continue };
            let file = data_files.get(file_id).copied();
            if file.is_none() {
                let id = entry.attribute("id").unwrap_or_default();
                let message = format!("dropped: there is no data file with the ID {file_id}");
                self.problems.note(ProblemKind::MissingFile, id, entry, &message);
            }
            self.add(entry, Some(group), family, file)?;
        }
        Ok(())
    }

    fn read_text(&mut self, entry: Element<'a>) -> Result<()> {
        let mut locales = Vec::new();
        for locale in entry.all("locale") {
            // A locale may be declared before it has been translated, with no path.
            let has_path = locale.attribute("path").is_some_and(|path| !path.is_empty());
            let file = if has_path { self.file(locale, true)? } else { None };
            if let Some(tag) = self.required(locale, "lang") {
                locales.push(Locale { tag: normal_tag(tag), file, element: locale.number });
            }
        }
        let number = self.index.locales.len() as u32;
        try_push(&mut self.index.locales, locales)?;
        self.add(entry, None, Family::Text, Some(number))
    }

    fn read_collection(&mut self, group: Element<'a>) -> Result<()> {
        let Some(id) = group.attribute("id").filter(|id| !id.is_empty()) else { return Ok(()) };
        let entries = group.descendants().filter(|entry| entry.name() == "resource");
        let members = try_collect(entries.filter_map(|entry| self.resource(entry.attribute("id")?)))?;
        match self.index.find(id.as_bytes()) {
            Some(Name::Collection(known)) => try_append(&mut self.index.groups[known as usize], &members),
            _ => self.add_group(group, id, Name::Collection, members),
        }
    }

    fn read_substitution(&mut self, substitution: Element<'a>) -> Result<()> {
        let Some(id) = self.required(substitution, "id") else { return Ok(()) };
        let candidates = try_collect(substitution.children().filter_map(|entry| self.resource(self.known(entry)?)))?;
        self.add_group(substitution, id, Name::Substitution, candidates)
    }

    fn add_group(&mut self, element: Element, id: &str, name: fn(u32) -> Name, members: Vec<u32>) -> Result<()> {
        if self.index.find(id.as_bytes()).is_some() {
            self.problems.note(ProblemKind::Malformed, id, element, "ignored: something else has this ID");
            return Ok(());
        }
        self.index.insert(id, name(self.index.groups.len() as u32))?;
        try_push(&mut self.index.groups, members)
    }

    fn resource(&self, id: &str) -> Option<u32> {
        if let Name::Resource(resource) = self.index.find(id.as_bytes())? { Some(resource) } else { None }
    }

    /// The ID that `entry` mentions, if the index has it.
    fn known(&self, entry: Element<'a>) -> Option<&'a str> {
        let id = self.required(entry, "id")?;
        if self.index.find(id.as_bytes()).is_none() {
            self.problems.note(ProblemKind::DanglingReference, "", entry, &format!("{id} is not in the index"));
            return None;
        }
        Some(id)
    }
}
