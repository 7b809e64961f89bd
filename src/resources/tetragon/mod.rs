//! Tetragon resource trees: resources by ID, loaded with all that they refer to. See `docs/resource-manager.md`.

mod check;
mod components;
mod definition;
mod files;
mod graph;
mod index;
mod locale;
mod objects;
mod problems;
mod values;
mod xml;

pub use definition::Reference;
pub use index::Family;
pub use objects::{Object, Parser};
pub use problems::{Problem, ProblemKind};
pub use values::Target;
pub use xml::{Document, Element, Node};

use super::{Found, Lock, Options};
use crate::os::Shared;
use crate::source::Source;
use crate::{Error, Result};
use files::Files;
use graph::Graph;
use hashbrown::HashMap;
use index::{Index, Name, Resource};
use problems::Problems;
use std::ffi::CStr;
use std::sync::Arc;

/// An open index. Each XML file is read when it is first needed, and is kept until the manager is dropped.
pub struct Manager {
    files: Files,
    index: Index,
    graph: Lock<Graph>,
    problems: Problems,
    default_locale: String,
    /// The tags to try for a string, best first.
    locale_tags: Shared<Arc<[String]>>,
    settings: HashMap<String, values::Setting>,
}

impl Manager {
    /// `None` if what is at `path` is no index in any form.
    pub(super) fn open(path: &[u8], source: Result<Arc<dyn Source>>, options: &Options) -> Result<Option<Self>> {
        let Some((mut files, document)) = Files::open(path, source, &options.loose_dir)? else { return Ok(None) };
        let problems = Problems::default();
        let index = Index::read(document, &mut files, &problems)?;
        let default_locale =
            locale::normal_tag(if options.default_locale.is_empty() { "en" } else { &options.default_locale });
        let mut manager = Self {
            graph: Lock::new(Graph::new(index.resources.len())?),
            locale_tags: Shared::new(locale::fallbacks(&options.locale, &default_locale)),
            settings: HashMap::new(),
            files,
            index,
            problems,
            default_locale,
        };
        manager.settings = manager.load_settings()?;
        for id in &manager.index.preload {
            // What cannot be loaded has been noted as a problem, and does not fail the set.
            unless_faulty(manager.acquire(id.as_bytes()))?;
        }
        Ok(Some(manager))
    }

    fn name(&self, id: &[u8]) -> Result<Name> {
        self.index.find(id).ok_or_else(|| unknown_id(id))
    }

    /// The number of the resource that `id` means now: itself, or a substitution's choice.
    fn number_of(&self, id: &[u8]) -> Result<u32> {
        let name = self.name(id)?;
        if let Name::Collection(_) = name {
            return Err(Error::new(libc::EISDIR, id, "it is a collection"));
        }
        let choice = self.index.members(&name).first().copied();
        choice.ok_or_else(|| Error::new(libc::ENOENT, id, "it stands for nothing"))
    }

    fn resource(&self, id: &[u8]) -> Result<&Resource> {
        Ok(self.index.resource(self.number_of(id)?))
    }

    /// The file of a resource, which need not be loaded.
    pub fn lookup(&self, id: &[u8]) -> Result<Found<'_>> {
        self.first_file(self.resource(id)?, |file| self.files.locate(file))
    }

    /// How many resources there are.
    pub fn count(&self) -> usize {
        self.index.resources.len()
    }

    /// A resource's ID.
    pub fn name_at(&self, index: usize) -> Option<&CStr> {
        Some(self.index.id(self.index.resources.get(index)?))
    }

    /// What `id` is, and the type of its group or its kind of media.
    pub fn describe(&self, id: &[u8]) -> Result<(Family, &CStr)> {
        if let Name::Collection(_) = self.name(id)? {
            return Ok((Family::Collection, c""));
        }
        let resource = self.resource(id)?;
        Ok((resource.family, self.index.type_of(resource)))
    }

    /// The path of a resource's file, as the index gives it.
    pub fn path(&self, id: &[u8]) -> Result<&[u8]> {
        self.first_file(self.resource(id)?, |file| Ok(self.files.path(file)))
    }

    /// The IDs of what `id` stands for: a collection's members, a substitution's choice, or itself.
    pub fn members(&self, id: &[u8]) -> Result<impl Iterator<Item = &CStr>> {
        let name = self.name(id)?;
        let count = self.index.members(&name).len();
        let member_at = move |position| self.index.resource(self.index.members(&name)[position]);
        Ok((0..count).map(member_at).map(|member| self.index.id(member)))
    }

    /// What has been found wrong so far, in the order in which it was found.
    pub fn problems(&self) -> Vec<Arc<Problem>> {
        self.problems.all()
    }

    /// One of [`problems`](Self::problems).
    pub fn problem_at(&self, index: usize) -> Option<Arc<Problem>> {
        self.problems.get(index)
    }
}

/// Passes over a fault of the set, which has been noted as a problem. A lack of memory stays an error.
fn unless_faulty<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_out_of_memory() => Err(error),
        outcome => Ok(outcome.ok()),
    }
}

fn unknown_id(id: &[u8]) -> Error {
    Error::new(libc::ENOENT, id, "the index has no such ID")
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.release_all();
    }
}
