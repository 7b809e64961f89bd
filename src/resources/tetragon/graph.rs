//! Counts. Resources that refer to each other in a circle are held and freed as one, so no release has to search.

use super::Manager;
use super::components::{Digraph, Search};
use super::index::{Index, Name};
use super::objects::{Object, Parsers, Stage};
use crate::{Error, Result};
use hashbrown::HashMap;
use std::sync::atomic::Ordering::Release;

/// The state of one resource.
#[derive(Default)]
pub struct State {
    acquired: u32,
    referrers: u32,
    /// The distinct resources that it holds.
    holds: Vec<u32>,
    /// The resource that stands for its component, and the next one round the component.
    leader: u32,
    next: u32,
    /// In a leader: the component's acquires, and the references to it from outside.
    held: u64,
    pub stage: Stage,
}

pub struct Graph {
    pub states: Vec<State>,
    search: Search,
    /// For each collection or substitution, what each of its acquires took.
    taken: HashMap<Vec<u8>, Vec<Vec<u32>>>,
    pub parsers: Parsers,
}

/// Loads what a search passes through.
struct Loader<'a> {
    index: &'a Index,
    states: &'a mut [State],
    /// What has been loaded, each after what it refers to; kept only if a parser may want it.
    loaded: Option<&'a mut Vec<u32>>,
}

impl Digraph for Loader<'_> {
    #[inline]
    fn enter(&mut self, node: u32) {
        let definition = |resource: u32| self.index.resources[resource as usize].definition.get();
        let targets =
            definition(node).into_iter().flat_map(|own| &own.refers_to).flat_map(|name| self.index.members(name));
        let holds = &mut self.states[node as usize].holds;
        holds.extend(targets.filter(|&&target| definition(target).is_some()));
        holds.sort_unstable();
        holds.dedup();
    }

    #[inline]
    fn edge(&self, node: u32, index: usize) -> Option<u32> {
        self.states[node as usize].holds.get(index).copied()
    }

    #[inline]
    fn is_done(&self, node: u32) -> bool {
        self.index.is_loaded(node)
    }

    #[inline]
    fn found(&mut self, component: &[u32]) {
        for (&member, &next) in component.iter().zip(component[1..].iter().chain(component)) {
            (self.states[member as usize].leader, self.states[member as usize].next) = (component[0], next);
            self.index.resources[member as usize].is_loaded.store(true, Release);
        }
        for &member in component {
            for index in 0..self.states[member as usize].holds.len() {
                let target = &mut self.states[self.states[member as usize].holds[index] as usize];
                target.referrers += 1;
                let leader = target.leader;
                self.states[leader as usize].held += u64::from(leader != component[0]);
            }
        }
        self.loaded.iter_mut().for_each(|loaded| loaded.extend(component.iter().rev()));
    }
}

impl Graph {
    pub fn new(resources: usize) -> Self {
        let states = (0..resources).map(|_| State::default()).collect();
        Self { states, search: Search::new(resources), taken: HashMap::new(), parsers: Parsers::default() }
    }

    /// Loads and holds `root`, all of whose definitions have been read. Gives what a parser should now see.
    fn acquire(&mut self, index: &Index, root: u32) -> Vec<u32> {
        let (mut loaded, has_parsers) = (Vec::new(), !self.parsers.is_empty());
        self.search
            .run(&mut Loader { index, states: &mut self.states, loaded: has_parsers.then_some(&mut loaded) }, root);
        let state = &mut self.states[root as usize];
        state.acquired += 1;
        let leader = state.leader;
        self.states[leader as usize].held += 1;
        if has_parsers && loaded.last() != Some(&root) {
            loaded.push(root);
        }
        loaded
    }

    /// Undoes one acquire, if there is one. Gives the objects that are now free, referrers first.
    fn release(&mut self, index: &Index, resource: u32) -> Option<Vec<Object>> {
        let state = &mut self.states[resource as usize];
        state.acquired = state.acquired.checked_sub(1)?;
        let leader = state.leader;
        Some(self.let_go(index, vec![leader]))
    }

    /// Makes a resource hold nothing any more. Gives the objects that are now free.
    pub fn drop_references(&mut self, index: &Index, resource: u32) -> Vec<Object> {
        let mut leaders = Vec::new();
        self.unlink(resource, &mut leaders);
        self.let_go(index, leaders)
    }

    /// Takes away a resource's references, and notes the other components that thereby lose a hold.
    fn unlink(&mut self, resource: u32, leaders: &mut Vec<u32>) {
        let own = self.states[resource as usize].leader;
        while let Some(target) = self.states[resource as usize].holds.pop() {
            let target = &mut self.states[target as usize];
            target.referrers -= 1;
            leaders.extend(Some(target.leader).filter(|&leader| leader != own));
        }
    }

    /// Takes one hold off each of `leaders`, and unloads what nothing holds any more.
    fn let_go(&mut self, index: &Index, mut leaders: Vec<u32>) -> Vec<Object> {
        let mut objects = Vec::new();
        while let Some(leader) = leaders.pop() {
            self.states[leader as usize].held -= 1;
            let mut member = Some(leader).filter(|_| self.states[leader as usize].held == 0);
            while let Some(unloaded) = member {
                self.unlink(unloaded, &mut leaders);
                index.resources[unloaded as usize].is_loaded.store(false, Release);
                if let Stage::Parsed(object) = std::mem::take(&mut self.states[unloaded as usize].stage) {
                    objects.push(object);
                }
                member = Some(self.states[unloaded as usize].next).filter(|&next| next != leader);
            }
        }
        objects
    }
}

impl Manager {
    /// Loads `id` and all that it refers to, or counts it again. A failure changes no count.
    ///
    /// A collection acquires those of its members that can be loaded.
    pub fn acquire(&self, id: &[u8]) -> Result<()> {
        let name = self.name(id)?;
        let taken = match name {
            Name::Resource(resource) => return self.acquire_one(resource),
            Name::Substitution(_) => {
                self.resource(id).and_then(|choice| self.acquire_one(choice).map(|()| vec![choice]))?
            }
            Name::Collection(_) => {
                self.index.members(&name).iter().copied().filter(|&member| self.acquire_one(member).is_ok()).collect()
            }
        };
        self.graph.lock().taken.entry_ref(id).or_default().push(taken);
        Ok(())
    }

    pub(super) fn acquire_one(&self, resource: u32) -> Result<()> {
        self.define_all(resource)?;
        let to_parse = self.graph.lock().acquire(&self.index, resource);
        // The resource's own outcome is the last; the others are problems of its dependencies.
        let mut outcome = Ok(());
        for loaded in to_parse {
            outcome = self.parse(loaded).map(drop);
        }
        outcome.inspect_err(|_| _ = self.release_one(resource))
    }

    /// Undoes one [`acquire`](Self::acquire), and unloads all that nothing else holds.
    pub fn release(&self, id: &[u8]) -> Result<()> {
        let released = match self.name(id)? {
            Name::Resource(resource) => self.release_one(resource),
            _ => {
                let taken = self.graph.lock().taken.get_mut(id).and_then(Vec::pop);
                taken.map(|taken| taken.into_iter().for_each(|member| _ = self.release_one(member)))
            }
        };
        released.ok_or_else(|| Error::invalid(id, "it has not been acquired"))
    }

    fn release_one(&self, resource: u32) -> Option<()> {
        let objects = self.graph.lock().release(&self.index, resource);
        // Destructors run here, with the graph unlocked.
        objects.map(drop)
    }

    /// Releases everything, and so destroys the program's objects while they can still call back.
    pub fn release_all(&self) {
        for resource in 0..self.index.resources.len() as u32 {
            while self.index.is_loaded(resource) && self.release_one(resource).is_some() {}
        }
    }

    /// The acquires of `id` and the distinct loaded resources that refer to it; 0 when it is not loaded.
    pub fn refcount(&self, id: &[u8]) -> u32 {
        self.resource(id).map_or(0, |resource| match &self.graph.lock().states[resource as usize] {
            State { stage: Stage::Rejected, .. } => 0,
            state => state.acquired.saturating_add(state.referrers),
        })
    }
}
