//! Reading a resource: finding its definition and what that refers to.
//!
//! All I/O happens here, before the graph is locked.

use super::Manager;
use super::index::{Family, Name, Resource};
use super::problems::ProblemKind;
use super::unless_faulty;
use super::xml::{Document, Element};
use crate::source::{out_of_memory, try_push};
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
pub fn split(reference: &str) -> (&str, Option<&str>) {
    let mut parts = reference.split('/').map(str::trim_ascii);
    (parts.next().unwrap_or_default(), parts.next().filter(|item| !item.is_empty()))
}

/// Whether a tag or an attribute of this name holds a reference.
fn holds_reference(name: &str) -> bool {
    name.ends_with("ID") && name != "classID"
}

impl Manager {
    fn each_reference<'a>(&self, family: Family, definition: Element<'a>, mut visit: impl FnMut(Reference<'a>)) {
        for element in definition.descendants() {
            if holds_reference(element.name()) && !element.text().is_empty() && element.attribute("ctype").is_none() {
                visit(Reference { text: element.text(), element, is_attribute: false });
            }
            if family != Family::Data {
                continue;
            }
            // A data resource's attribute may hold an ID of the program's own, so it counts only if the index has it.
            for (name, text) in element.attributes() {
                if holds_reference(name) && self.index.find(split(text).0.as_bytes()).is_some() {
                    visit(Reference { text, element, is_attribute: true });
                }
            }
        }
    }

    /// The references in a resource's definition. Its file is read, but nothing is loaded.
    pub fn references(&self, id: &[u8]) -> Result<Vec<Reference<'_>>> {
        let resource = self.resource(id)?;
        self.define(resource)?;
        let mut references = Vec::new();
        if resource.family != Family::Settings
            && let Some(element) = self.element_of(resource)
        {
            self.each_reference(resource.family, element, |reference| references.push(reference));
        }
        Ok(references)
    }

    /// The element that defines a resource that has been read.
    pub(super) fn element_of(&self, resource: &Resource) -> Option<Element<'_>> {
        let number = resource.definition.get()?.element?;
        let document = self.document(resource, resource.file).ok()?;
        Some(document.element(number))
    }

    /// The document in one of a resource's files. A failure is noted as a problem.
    pub(super) fn document(&self, resource: &Resource, file: u32) -> Result<&Document> {
        match self.files.parsed(file) {
            Ok(Ok(document)) => Ok(document),
            Ok(Err(fault)) => {
                self.problems.note_at_line(ProblemKind::Malformed, "", &fault.path, fault.line, &fault.message());
                Err(fault.to_error())
            }
            Err(error) => Err(self.note_missing(resource, error)),
        }
    }

    /// Notes that a resource's file cannot be read, and gives the error back.
    fn note_missing(&self, resource: &Resource, error: Error) -> Error {
        if error.is_out_of_memory() {
            return error;
        }
        let id = self.index.id_text(resource);
        self.problems.note(ProblemKind::MissingFile, id, self.index.entry(resource), &error.to_string());
        error
    }

    /// Reads a resource, unless that has been done.
    pub(super) fn define<'a>(&self, resource: &'a Resource) -> Result<&'a Definition> {
        resource.definition.get_or_try_init(|| self.read_resource(resource).map(Box::new))
    }

    fn read_resource(&self, resource: &Resource) -> Result<Definition> {
        let element = match resource.family {
            Family::Data | Family::Entity | Family::List => return self.read_definition(resource),
            Family::Settings => Some(self.document(resource, resource.file)?.root().number),
            Family::Media | Family::Xml | Family::Collection => {
                self.files.locate(resource.file).map_err(|error| self.note_missing(resource, error))?;
                None
            }
            Family::Text => {
                // The first call fails only if the text has no file for the locale. The second notes its own failures.
                self.first_file(resource, Ok).map_err(|error| self.note_missing(resource, error))?;
                self.first_file(resource, |file| self.document(resource, file))?;
                None
            }
        };
        Ok(Definition { element, refers_to: Box::default() })
    }

    /// The element that defines a data, entity or list resource.
    fn find_element(&self, resource: &Resource) -> Result<Element<'_>> {
        let id = self.index.id_text(resource);
        let document = self.document(resource, resource.file)?;
        document.definition(id)?.ok_or_else(|| {
            let file = document.root().file().to_bytes();
            let error = Error::new(libc::ENOENT, file, format!("no element has the id {id}"));
            self.problems.note(ProblemKind::Undefined, id, self.index.entry(resource), &error.to_string());
            error
        })
    }

    fn read_definition(&self, resource: &Resource) -> Result<Definition> {
        let element = self.find_element(resource)?;
        let mut refers_to = Vec::new();
        self.each_reference(resource.family, element, |reference| {
            if let Some(name) = self.check_reference(resource, reference)
                && refers_to.last() != Some(&name)
            {
                refers_to.push(name);
            }
        });
        Ok(Definition { element: Some(element.number), refers_to: refers_to.into() })
    }

    /// What a reference names. One that dangles is noted as a problem.
    fn check_reference(&self, referrer: &Resource, reference: Reference) -> Option<Name> {
        let note =
            |kind, message: &str| self.problems.note(kind, self.index.id_text(referrer), reference.element, message);
        let (target, item) = split(reference.text);
        let Some(name) = self.index.find(target.as_bytes()) else {
            note(ProblemKind::DanglingReference, &format!("{target} is not in the index"));
            return None;
        };
        if let Name::Resource(holder) = name
            && let Some(item) = item
            && self.lacks_item(self.index.resource(holder), item)
        {
            note(ProblemKind::DanglingItem, &format!("{target} has no {item}"));
        }
        Some(name)
    }

    /// Whether a text or a list can be read, and has no such item.
    fn lacks_item(&self, holder: &Resource, item: &str) -> bool {
        match holder.family {
            Family::Text => self.define(holder).is_ok() && matches!(self.string(holder, item), Ok(None)),
            Family::List => self.find_element(holder).is_ok_and(|list| matches!(list.item(item), Ok(None))),
            _ => false,
        }
    }

    /// Reads all that loading `root` needs. Only its own failure or a lack of memory is an error.
    ///
    /// The other failures are noted as problems.
    pub(super) fn define_all(&self, root: u32) -> Result<()> {
        let own = self.define(self.index.resource(root))?;
        if self.index.is_loaded(root) {
            return Ok(());
        }
        let mut seen = HashSet::new();
        let mut pending = Vec::new();
        let mut add_targets = |definition: &Definition, pending: &mut Vec<u32>| {
            for &target in definition.refers_to.iter().flat_map(|name| self.index.to_read(name)) {
                if self.index.is_loaded(target) {
                    continue;
                }
                seen.try_reserve(1).map_err(out_of_memory)?;
                if seen.insert(target) {
                    try_push(pending, target)?;
                }
            }
            Result::Ok(())
        };
        add_targets(own, &mut pending)?;
        while let Some(next) = pending.pop() {
            if let Some(definition) = unless_faulty(self.define(self.index.resource(next)))? {
                add_targets(definition, &mut pending)?;
            }
        }
        Ok(())
    }
}
