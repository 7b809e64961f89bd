//! Tetragon resource trees: resources by ID, loaded with all that they refer to. See `docs/resource-manager.md`.

mod check;
mod components;
mod definition;
mod files;
mod graph;
mod index;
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

use super::{Found, Options};
use crate::source::Source;
use crate::{Error, Result};
use files::Files;
use graph::Graph;
use index::{Index, Name};
use parking_lot::{Condvar, Mutex, RwLock};
use problems::Problems;
use std::ffi::CStr;
use std::sync::Arc;

/// An open index. Each XML file is read once, and what it holds stays in place until the manager is dropped.
pub struct Manager {
    files: Files,
    index: Index,
    /// Never held across I/O or a callback.
    graph: Mutex<Graph>,
    /// Wakes those who wait for another thread's parser.
    parsed: Condvar,
    problems: Problems,
    default_locale: String,
    /// The tags to try for a string, best first.
    locales: RwLock<Arc<[String]>>,
    settings: values::Settings,
}

impl Manager {
    /// `None` if what is at `path` is no index in any form.
    pub(super) fn open(path: &[u8], source: Result<Arc<dyn Source>>, options: &Options) -> Result<Option<Self>> {
        let Some((mut files, document)) = Files::open(path, source, &options.loose_dir)? else { return Ok(None) };
        let problems = Problems::default();
        let index = Index::read(document, &mut files, &problems);
        let default_locale =
            values::normal_tag(if options.default_locale.is_empty() { "en" } else { &options.default_locale });
        let mut manager = Self {
            graph: Mutex::new(Graph::new(index.resources.len())),
            parsed: Condvar::new(),
            locales: RwLock::new(values::fallbacks(&options.locale, &default_locale)),
            settings: Default::default(),
            files,
            index,
            problems,
            default_locale,
        };
        manager.settings = manager.load_settings();
        for id in &manager.index.preload {
            // What cannot be loaded has been noted as a problem, and does not fail the set.
            let _ = manager.acquire(id.as_bytes());
        }
        Ok(Some(manager))
    }

    fn name(&self, id: &[u8]) -> Result<Name> {
        self.index.find(id).ok_or_else(|| Error::new(libc::ENOENT, id, "the index has no such ID"))
    }

    /// The resource that `id` means now: itself, or a substitution's choice.
    fn resource(&self, id: &[u8]) -> Result<u32> {
        match self.name(id)? {
            Name::Collection(_) => Err(Error::new(libc::EISDIR, id, "it is a collection")),
            name => self
                .index
                .members(&name)
                .first()
                .copied()
                .ok_or_else(|| Error::new(libc::ENOENT, id, "it stands for nothing")),
        }
    }

    /// The file of a resource, which need not be loaded.
    pub fn lookup(&self, id: &[u8]) -> Result<Found<'_>> {
        let resource = &self.index.resources[self.resource(id)? as usize];
        self.first_file(resource, |file| self.files.locate(file))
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
        let resource = &self.index.resources[self.resource(id)? as usize];
        Ok((resource.family, self.index.type_of(resource)))
    }

    /// The path of a resource's file, as the index gives it.
    pub fn path(&self, id: &[u8]) -> Result<&[u8]> {
        self.first_file(&self.index.resources[self.resource(id)? as usize], |file| Ok(self.files.path(file)))
    }

    /// The IDs of what `id` stands for: a collection's members, a substitution's choice, or itself.
    pub fn members(&self, id: &[u8]) -> Result<impl Iterator<Item = &CStr>> {
        let name = self.name(id)?;
        let count = self.index.members(&name).len();
        Ok((0..count).map(move |index| self.index.id(&self.index.resources[self.index.members(&name)[index] as usize])))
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

impl Drop for Manager {
    fn drop(&mut self) {
        self.release_all();
    }
}
