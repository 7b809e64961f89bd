//! Reading a resource: finding its definition and what that refers to. All I/O happens here, before the graph is locked.

use super::Manager;
use super::files::malformed;
use super::index::{Family, Name, Resource};
use super::problems::ProblemKind;
use super::xml::{Document, Element};
use crate::{Error, Result};
use hashbrown::HashSet;

/// What reading a resource found. It never changes.
pub struct Definition {
    /// Its element in its file, for the families that have one.
    element: Option<u32>,
    /// The names that it refers to.
    pub refers_to: Box<[Name]>,
}

/// A mention of one resource in the definition of another.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// `id`, or `resource/item`.
    pub text: &'a str,
    /// The element that has it.
    pub element: Element<'a>,
    /// Whether it is an attribute's value rather than the element's text.
    pub is_attribute: bool,
}

impl<'a> Reference<'a> {
    /// The ID that it names, without any item.
    pub fn resource(&self) -> &'a str {
        split(self.text).0
    }
}

/// The resource in `id` or `resource/item`, and the item. Further parts are dropped, as the engine drops them.
#[inline]
pub fn split(reference: &str) -> (&str, Option<&str>) {
    let mut parts = reference.split('/').map(str::trim_ascii);
    (parts.next().unwrap_or_default(), parts.next().filter(|item| !item.is_empty()))
}

#[inline]
fn holds_reference(name: &str) -> bool {
    name.ends_with("ID") && name != "classID"
}

impl Manager {
    #[inline]
    fn each_reference<'a>(&self, family: Family, definition: Element<'a>, mut visit: impl FnMut(Reference<'a>)) {
        for element in definition.descendants() {
            if holds_reference(element.name()) && !element.text().is_empty() && element.attribute("ctype").is_none() {
                visit(Reference { text: element.text(), element, is_attribute: false });
            }
            for (name, text) in element.attributes().take_while(|_| family == Family::Data) {
                if holds_reference(name) && self.index.find(split(text).0.as_bytes()).is_some() {
                    visit(Reference { text, element, is_attribute: true });
                }
            }
        }
    }

    /// The references in a resource's definition. Its file is read, but nothing is loaded.
    pub fn references(&self, id: &[u8]) -> Result<Vec<Reference<'_>>> {
        let (resource, mut all) = (&self.index.resources[self.resource(id)? as usize], Vec::new());
        self.define(resource)?;
        if let Some(element) = self.element_of(resource).filter(|_| resource.family != Family::Settings) {
            self.each_reference(resource.family, element, |reference| all.push(reference));
        }
        Ok(all)
    }

    /// The element that defines a resource that has been read.
    pub(super) fn element_of(&self, resource: &Resource) -> Option<Element<'_>> {
        let number = resource.definition.get()?.element?;
        Some(self.files.document(resource.file).ok()?.ok()?.element(number))
    }

    /// The document in one of a resource's files. A failure is noted as a problem.
    #[inline]
    pub(super) fn document(&self, resource: &Resource, file: u32) -> Result<&Document> {
        self.files.document(file).inspect_err(|error| self.note_missing(resource, error))?.map_err(|(path, fault)| {
            self.problems.note_in(
                ProblemKind::Malformed,
                "",
                &path,
                fault.0,
                &format!("not well-formed XML: {}", fault.1),
            );
            malformed(&path, fault)
        })
    }

    fn note_missing(&self, resource: &Resource, error: &Error) {
        self.problems.note(
            ProblemKind::MissingFile,
            self.index.id_text(resource),
            self.index.entry(resource),
            &error.to_string(),
        );
    }

    /// Reads a resource, unless that has been done.
    #[inline]
    pub(super) fn define<'a>(&self, resource: &'a Resource) -> Result<&'a Definition> {
        if let Some(definition) = resource.definition.get() {
            return Ok(definition);
        }
        let bare = |element| Definition { element, refers_to: Box::default() };
        let definition = match resource.family {
            Family::Media | Family::Xml | Family::Collection => self
                .files
                .locate(resource.file)
                .inspect_err(|error| self.note_missing(resource, error))
                .map(|_| bare(None))?,
            Family::Text => self
                .first_file(resource, |file| self.document(resource, file))
                .map(|_| bare(None))
                .inspect_err(|error| {
                    self.first_file(resource, |_| Ok(())).is_err().then(|| self.note_missing(resource, error));
                })?,
            Family::Settings => bare(Some(self.document(resource, resource.file)?.root().number)),
            Family::Data | Family::Entity | Family::List => self.read_definition(resource)?,
        };
        Ok(resource.definition.get_or_init(|| definition))
    }

    /// The element that defines a data, entity or list resource.
    fn find_element(&self, resource: &Resource) -> Result<Element<'_>> {
        let (id, document) = (self.index.id_text(resource), self.document(resource, resource.file)?);
        document.definition(id).ok_or_else(|| {
            let error =
                Error::new(libc::ENOENT, document.root().file().to_bytes(), format!("no element has the id {id}"));
            self.problems.note(ProblemKind::Undefined, id, self.index.entry(resource), &error.to_string());
            error
        })
    }

    fn read_definition(&self, resource: &Resource) -> Result<Definition> {
        let (element, mut refers_to) = (self.find_element(resource)?, Vec::new());
        self.each_reference(resource.family, element, |reference| {
            let (target, item) = split(reference.text);
            let note = |kind, message: String| {
                self.problems.note(kind, self.index.id_text(resource), reference.element, &message)
            };
            let Some(name) = self.index.find(target.as_bytes()) else {
                return note(ProblemKind::DanglingReference, format!("{target} is not in the index"));
            };
            if let (Name::Resource(holder), Some(item)) = (name, item)
                && self.lacks_item(&self.index.resources[holder as usize], item)
            {
                note(ProblemKind::DanglingItem, format!("{target} has no {item}"));
            }
            if refers_to.last() != Some(&name) {
                refers_to.push(name);
            }
        });
        Ok(Definition { element: Some(element.number), refers_to: refers_to.into() })
    }

    /// Whether a text or a list can be read, and has no such item.
    fn lacks_item(&self, holder: &Resource, item: &str) -> bool {
        match holder.family {
            Family::Text => self.define(holder).is_ok() && self.string(holder, item).is_none(),
            Family::List => self.find_element(holder).is_ok_and(|list| list.item(item).is_none()),
            _ => false,
        }
    }

    /// Reads all that loading `root` needs. Only its own failure is an error; the others are noted as problems.
    pub(super) fn define_all(&self, root: u32) -> Result<()> {
        let (mut pending, mut seen) = (Vec::new(), HashSet::new());
        let mut definition =
            Some(self.define(&self.index.resources[root as usize])?).filter(|_| !self.index.is_loaded(root));
        loop {
            let targets = definition
                .iter()
                .flat_map(|definition| &definition.refers_to)
                .flat_map(|name| self.index.to_read(name));
            pending.extend(targets.copied().filter(|&target| !self.index.is_loaded(target) && seen.insert(target)));
            let Some(next) = pending.pop() else { return Ok(()) };
            definition = self.define(&self.index.resources[next as usize]).ok();
        }
    }
}
