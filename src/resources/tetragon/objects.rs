//! The program's own objects for data resources. Its parsers run with no lock held, so they may call back.

use super::Manager;
use super::graph::Graph;
use super::index::Family;
use super::problems::ProblemKind;
use super::xml::Element;
use crate::{Error, Result, os};
use hashbrown::HashMap;
use std::any::Any;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Once};
use std::thread::{self, ThreadId};

/// How deep parsers that ask for each other's objects may nest. Past that, an object is made when it is next asked for.
const MOST_NESTED: usize = 64;

const REJECTED: &str = "the program's parser turned it down";

/// What a parser makes. It is dropped when its resource is unloaded.
pub type Object = Arc<dyn Any + Send + Sync>;

/// Makes an object from a resource's ID and definition, or turns the resource down.
pub type Parser = Arc<dyn Fn(&Manager, &CStr, Element) -> Option<Object> + Send + Sync>;

/// How far a loaded resource's object has come.
#[derive(Default)]
pub enum Stage {
    #[default]
    Unparsed,
    Parsing(Arc<Run>),
    Parsed(Object),
    Rejected,
}

/// One call of a parser.
pub struct Run {
    thread: ThreadId,
    /// Tells the process that started it from a child of `fork`.
    fork_count: u64,
    /// Completed when the parser has returned.
    finished: Once,
}

impl Run {
    /// Whether it will ever finish. In a child of `fork`, the parent's other threads do not exist.
    fn is_alive(&self, me: ThreadId) -> bool {
        self.thread == me || self.fork_count == os::fork_count()
    }
}

#[derive(Default)]
pub struct Parsers {
    /// By type, in lower case.
    by_type: HashMap<Vec<u8>, Parser>,
    /// The run that each thread is waiting for.
    waiting: HashMap<ThreadId, Arc<Run>>,
    /// The thread of each run that has not finished.
    running: Vec<ThreadId>,
}

impl Parsers {
    pub fn is_empty(&self) -> bool {
        self.by_type.is_empty()
    }

    /// Whether `run` is the thread `me`'s own, or waits for that thread through any number of others.
    fn would_deadlock(&self, run: &Run, me: ThreadId) -> bool {
        let awaited_thread = |thread: &ThreadId| {
            let awaited = self.waiting.get(thread)?;
            (!awaited.finished.is_completed()).then_some(awaited.thread)
        };
        let chain = std::iter::successors(Some(run.thread), awaited_thread);
        chain.take(self.waiting.len() + 1).any(|thread| thread == me)
    }
}

/// What a thread that wants a resource's object is to do next.
enum Next {
    Give(Option<Object>),
    Reject,
    Wait(Arc<Run>),
    /// `depth` is how many parsers this thread is already inside.
    Parse {
        parser: Parser,
        run: Arc<Run>,
        depth: usize,
    },
}

/// Runs a parser. One that panics has turned its resource down.
fn call_parser(depth: usize, parser: impl FnOnce() -> Option<Object>) -> Option<Object> {
    // Nested parsers could use up a small stack, so they move to a temporary one when little is left.
    const LEAST_ROOM: usize = 48 << 10;
    const NEW_STACK: usize = 1 << 20;
    let call = || if depth == 0 { parser() } else { stacker::maybe_grow(LEAST_ROOM, NEW_STACK, parser) };
    catch_unwind(AssertUnwindSafe(call)).ok().flatten()
}

impl Manager {
    /// Sets the parser for the data resources whose group has this type, in any case.
    pub fn register_parser(&self, kind: &[u8], parser: Parser) {
        let replaced = self.graph.with(|graph| graph.parsers.by_type.insert(kind.to_ascii_lowercase(), parser));
        // Dropping it may run the program's code, so that happens outside the lock.
        drop(replaced);
    }

    /// The object that a parser made for a loaded resource.
    pub fn object(&self, id: &[u8]) -> Result<Object> {
        let cause = "it has no object: its type has no parser, or that parser is still at work on it";
        self.parse(self.loaded(id)?)?.ok_or_else(|| Error::new(libc::ENOENT, id, cause))
    }

    /// A loaded resource's object, made now if need be. `None` if it has no parser, or if waiting would never end.
    pub(super) fn parse(&self, number: u32) -> Result<Option<Object>> {
        let resource = self.index.resource(number);
        if resource.family != Family::Data {
            return Ok(None);
        }
        let Some(element) = self.element_of(resource) else { return Ok(None) };
        let id = self.index.id(resource);
        let me = thread::current().id();
        loop {
            match self.graph.with(|graph| self.next_step(graph, number, me)) {
                Next::Give(object) => return Ok(object),
                Next::Reject => return Err(Error::invalid(id.to_bytes(), REJECTED)),
                Next::Wait(run) => run.finished.wait(),
                Next::Parse { parser, run, depth } => {
                    let object = call_parser(depth, || parser(self, id, element));
                    return self.finish_run(number, &run, element, object);
                }
            }
        }
    }

    fn next_step(&self, graph: &mut Graph, number: u32, me: ThreadId) -> Next {
        let parsers = &mut graph.parsers;
        let stage = &mut graph.states[number as usize].stage;
        parsers.waiting.remove(&me);
        match stage {
            Stage::Parsed(object) => return Next::Give(Some(object.clone())),
            Stage::Rejected => return Next::Reject,
            Stage::Parsing(run) if run.is_alive(me) => {
                if parsers.would_deadlock(run, me) {
                    return Next::Give(None);
                }
                parsers.waiting.insert(me, run.clone());
                return Next::Wait(run.clone());
            }
            Stage::Parsing(_) | Stage::Unparsed => {}
        }
        let depth = parsers.running.iter().filter(|&&thread| thread == me).count();
        if !self.index.is_loaded(number) || depth >= MOST_NESTED {
            return Next::Give(None);
        }
        let kind = self.index.type_of(self.index.resource(number)).to_bytes().to_ascii_lowercase();
        let Some(parser) = parsers.by_type.get(&kind) else { return Next::Give(None) };
        let run = Arc::new(Run { thread: me, fork_count: os::fork_count(), finished: Once::new() });
        *stage = Stage::Parsing(run.clone());
        parsers.running.push(me);
        Next::Parse { parser: parser.clone(), run, depth }
    }

    /// Records what a parser made, and wakes the threads that wait for it.
    fn finish_run(&self, number: u32, run: &Arc<Run>, at: Element, object: Option<Object>) -> Result<Option<Object>> {
        let mut freed = Vec::new();
        let is_current = self.graph.with(|graph| {
            run.finished.call_once(|| {});
            let running = &mut graph.parsers.running;
            if let Some(position) = running.iter().position(|&thread| thread == run.thread) {
                running.swap_remove(position);
            }
            // The resource may have been unloaded while its parser ran.
            let stage = &mut graph.states[number as usize].stage;
            if !matches!(stage, Stage::Parsing(current) if Arc::ptr_eq(current, run)) {
                return false;
            }
            *stage = object.clone().map_or(Stage::Rejected, Stage::Parsed);
            if object.is_none() {
                freed = graph.drop_references(&self.index, number);
            }
            true
        });
        // The program's destructors run here, outside the lock.
        drop(freed);
        if !is_current {
            return Ok(None);
        }
        if object.is_none() {
            let id = self.index.id_text(self.index.resource(number));
            self.problems.note(ProblemKind::Rejected, id, at, REJECTED);
            return Err(Error::invalid(id, REJECTED));
        }
        Ok(object)
    }
}
