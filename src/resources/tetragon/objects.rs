//! The program's own objects for data resources. Its parsers run with no lock held, so they may call back.

use super::Manager;
use super::index::Family;
use super::problems::ProblemKind;
use super::xml::Element;
use crate::{Error, Result};
use hashbrown::HashMap;
use std::any::Any;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, ThreadId};

/// Parsers that ask for each other's objects nest no deeper than this; past it, objects are made when next asked for.
const DEEPEST: usize = 64;

/// What a parser makes. It is dropped when its resource is unloaded.
pub type Object = Arc<dyn Any + Send + Sync>;

/// Makes an object from a resource's ID and definition, or turns the resource down.
pub type Parser = Arc<dyn Fn(&Manager, &CStr, Element) -> Option<Object> + Send + Sync>;

#[derive(Default)]
pub enum Stage {
    #[default]
    Unparsed,
    Parsing(ThreadId),
    Parsed(Object),
    Rejected,
}

#[derive(Default)]
pub struct Parsers {
    /// By type, in lower case.
    by_type: HashMap<Vec<u8>, Parser>,
    /// The resource that each thread is waiting for.
    waiting: HashMap<ThreadId, u32>,
    /// One entry for each parser that is running.
    running: Vec<ThreadId>,
}

impl Parsers {
    pub fn is_empty(&self) -> bool {
        self.by_type.is_empty()
    }
}

impl Manager {
    /// Sets the parser for the data resources whose group has this type, in any case.
    pub fn register_parser(&self, kind: &[u8], parser: Parser) {
        let replaced = self.graph.lock().parsers.by_type.insert(kind.to_ascii_lowercase(), parser);
        drop(replaced);
    }

    /// The object that a parser made for a loaded resource.
    pub fn object(&self, id: &[u8]) -> Result<Object> {
        let cause = "it has no object: its type has no parser, or that parser is still at work on it";
        self.parse(self.loaded(id)?)?.ok_or_else(|| Error::new(libc::ENOENT, id, cause))
    }

    /// A loaded resource's object, made now if need be. `None` if it has no parser, or if waiting would never end.
    pub(super) fn parse(&self, number: u32) -> Result<Option<Object>> {
        let resource = &self.index.resources[number as usize];
        let Some(element) = (resource.family == Family::Data).then(|| self.element_of(resource)).flatten() else {
            return Ok(None);
        };
        let (me, id, mut graph) = (thread::current().id(), self.index.id(resource), self.graph.lock());
        let rejected = || Error::invalid(id.to_bytes(), "the program's parser turned it down");
        loop {
            let owner = |number: u32| {
                if let Stage::Parsing(owner) = graph.states[number as usize].stage { Some(owner) } else { None }
            };
            let mut chain = std::iter::successors(owner(number), |thread| owner(*graph.parsers.waiting.get(thread)?));
            match &graph.states[number as usize].stage {
                Stage::Unparsed => break,
                Stage::Parsed(object) => return Ok(Some(object.clone())),
                Stage::Rejected => return Err(rejected()),
                Stage::Parsing(_)
                    if chain.by_ref().take(graph.parsers.waiting.len() + 1).any(|thread| thread == me) =>
                {
                    return Ok(None);
                }
                Stage::Parsing(_) => {}
            }
            graph.parsers.waiting.insert(me, number);
            self.parsed.wait(&mut graph);
            graph.parsers.waiting.remove(&me);
        }
        let is_due = self.index.is_loaded(number)
            && graph.parsers.running.iter().filter(|&&thread| thread == me).count() < DEEPEST;
        let parser = graph.parsers.by_type.get(&self.index.type_of(resource).to_bytes().to_ascii_lowercase());
        let Some(parser) = parser.filter(|_| is_due).cloned() else { return Ok(None) };
        graph.states[number as usize].stage = Stage::Parsing(me);
        graph.parsers.running.push(me);
        drop(graph);

        let object = catch_unwind(AssertUnwindSafe(|| parser(self, id, element))).ok().flatten();

        let mut graph = self.graph.lock();
        let running = &mut graph.parsers.running;
        running.iter().position(|&thread| thread == me).map(|at| running.swap_remove(at));
        self.parsed.notify_all();
        // It may have been unloaded meanwhile; its object is then dropped, after the lock.
        if !matches!(graph.states[number as usize].stage, Stage::Parsing(owner) if owner == me) {
            drop(graph);
            return Ok(None);
        }
        graph.states[number as usize].stage = object.clone().map_or(Stage::Rejected, Stage::Parsed);
        if object.is_some() {
            return Ok(object);
        }
        let freed = graph.drop_references(&self.index, number);
        drop(graph);
        drop(freed);
        self.problems.note(ProblemKind::Rejected, self.index.id_text(resource), element, &rejected().cause());
        Err(rejected())
    }
}
