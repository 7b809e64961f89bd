//! Reference counts.
//!
//! Resources that refer to each other in a circle form one component, which is held and freed as a whole. One member,
//! the leader, keeps the component's count, so that no release has to search.

use super::Manager;
use super::components::{Digraph, Search};
use super::index::{Index, Name};
use super::objects::{Object, Parsers, Stage};
use super::unless_faulty;
use crate::source::{try_filled, try_with_capacity};
use crate::{Error, Result};
use hashbrown::HashMap;

/// The state of one resource.
#[derive(Default)]
pub struct State {
    /// How often the program has acquired it.
    acquired: u32,
    /// How many loaded resources refer to it.
    referrers: u32,
    /// The distinct resources that it refers to while it is loaded.
    targets: Vec<u32>,
    leader: u32,
    /// The next member of its component. The last one leads back to the leader.
    next_member: u32,
    /// In a leader: the component's acquires, plus the references to it from outside.
    component_count: u64,
    pub stage: Stage,
}

pub struct Graph {
    pub states: Vec<State>,
    search: Search,
    /// For each collection or substitution, the resources that each of its acquires took.
    taken: HashMap<Vec<u8>, Vec<Vec<u32>>>,
    pub parsers: Parsers,
}

/// Loads what a search passes through.
struct Loader<'a> {
    index: &'a Index,
    states: &'a mut [State],
    /// What has been loaded, each after what it refers to. It is kept only if there are parsers to run.
    loaded: Option<Vec<u32>>,
}

impl Digraph for Loader<'_> {
    fn enter(&mut self, node: u32) {
        let definition_of = |number: u32| self.index.resource(number).definition.get();
        let Some(definition) = definition_of(node) else { return };
        let targets = &mut self.states[node as usize].targets;
        for name in &definition.refers_to {
            // A target that could not be read has been noted as a problem, and is not loaded.
            targets.extend(self.index.members(name).iter().filter(|&&target| definition_of(target).is_some()));
        }
        targets.sort_unstable();
        targets.dedup();
    }

    fn edge(&self, node: u32, index: usize) -> Option<u32> {
        self.states[node as usize].targets.get(index).copied()
    }

    fn is_done(&self, node: u32) -> bool {
        self.index.is_loaded(node)
    }

    fn found(&mut self, component: &[u32]) {
        let leader = component[0];
        for (position, &member) in component.iter().enumerate() {
            let state = &mut self.states[member as usize];
            state.leader = leader;
            state.next_member = component.get(position + 1).copied().unwrap_or(leader);
            self.index.set_loaded(member, true);
        }
        for &member in component {
            self.count_references(member);
        }
        if let Some(loaded) = &mut self.loaded {
            loaded.extend(component.iter().rev());
        }
    }
}

impl Loader<'_> {
    fn count_references(&mut self, referrer: u32) {
        let own_leader = self.states[referrer as usize].leader;
        for index in 0..self.states[referrer as usize].targets.len() {
            let target = self.states[referrer as usize].targets[index] as usize;
            self.states[target].referrers += 1;
            let leader = self.states[target].leader;
            if leader != own_leader {
                self.states[leader as usize].component_count += 1;
            }
        }
    }
}

impl Graph {
    pub fn new(resources: usize) -> Result<Self> {
        let states = try_filled(resources, State::default)?;
        Ok(Self { states, search: Search::new(resources)?, taken: HashMap::new(), parsers: Parsers::default() })
    }

    /// Loads and counts `root`, all of whose definitions have been read. Gives the resources to parse, `root` last.
    fn acquire(&mut self, index: &Index, root: u32) -> Vec<u32> {
        let loaded = if self.parsers.is_empty() { None } else { Some(Vec::new()) };
        let mut loader = Loader { index, states: &mut self.states, loaded };
        self.search.run(&mut loader, root);
        let loaded = loader.loaded;

        self.states[root as usize].acquired += 1;
        let leader = self.states[root as usize].leader;
        self.states[leader as usize].component_count += 1;

        let Some(mut to_parse) = loaded else { return Vec::new() };
        if to_parse.last() != Some(&root) {
            to_parse.push(root);
        }
        to_parse
    }

    /// Undoes one acquire, if there is one. Gives the objects that are now free, referrers first.
    fn release(&mut self, index: &Index, resource: u32) -> Option<Vec<Object>> {
        let state = &mut self.states[resource as usize];
        state.acquired = state.acquired.checked_sub(1)?;
        let leader = state.leader;
        Some(self.count_down(index, vec![leader]))
    }

    /// Makes a resource refer to nothing any more. Gives the objects that are now free.
    pub fn drop_references(&mut self, index: &Index, resource: u32) -> Vec<Object> {
        let mut leaders = Vec::new();
        self.unlink(resource, &mut leaders);
        self.count_down(index, leaders)
    }

    /// Takes away a resource's references, and adds to `leaders` each other component that thereby loses one.
    fn unlink(&mut self, resource: u32, leaders: &mut Vec<u32>) {
        let own_leader = self.states[resource as usize].leader;
        while let Some(target) = self.states[resource as usize].targets.pop() {
            let target = &mut self.states[target as usize];
            target.referrers -= 1;
            if target.leader != own_leader {
                leaders.push(target.leader);
            }
        }
    }

    /// Takes one off the count of each of `leaders`, and unloads the components whose counts reach 0.
    fn count_down(&mut self, index: &Index, mut leaders: Vec<u32>) -> Vec<Object> {
        let mut objects = Vec::new();
        while let Some(leader) = leaders.pop() {
            self.states[leader as usize].component_count -= 1;
            if self.states[leader as usize].component_count > 0 {
                continue;
            }
            let mut member = leader;
            loop {
                self.unlink(member, &mut leaders);
                index.set_loaded(member, false);
                let state = &mut self.states[member as usize];
                if let Stage::Parsed(object) = std::mem::take(&mut state.stage) {
                    objects.push(object);
                }
                member = state.next_member;
                if member == leader {
                    break;
                }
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
                let choice = self.number_of(id)?;
                self.acquire_one(choice)?;
                vec![choice]
            }
            Name::Collection(_) => self.acquire_members(self.index.members(&name))?,
        };
        self.graph.with(|graph| graph.taken.entry_ref(id).or_default().push(taken));
        Ok(())
    }

    /// Acquires those of `members` that can be loaded, and gives them. If memory is short, it acquires none.
    fn acquire_members(&self, members: &[u32]) -> Result<Vec<u32>> {
        let mut taken = try_with_capacity(members.len())?;
        for &member in members {
            match unless_faulty(self.acquire_one(member)) {
                Ok(Some(())) => taken.push(member),
                Ok(None) => {}
                Err(error) => {
                    for member in taken {
                        self.release_one(member);
                    }
                    return Err(error);
                }
            }
        }
        Ok(taken)
    }

    pub(super) fn acquire_one(&self, resource: u32) -> Result<()> {
        self.define_all(resource)?;
        let to_parse = self.graph.with(|graph| graph.acquire(&self.index, resource));
        let Some((&own, dependencies)) = to_parse.split_last() else { return Ok(()) };
        for &dependency in dependencies {
            // A dependency that is turned down is noted as a problem, and does not fail its referrer.
            let _ = self.parse(dependency);
        }
        if let Err(error) = self.parse(own) {
            self.release_one(resource);
            return Err(error);
        }
        Ok(())
    }

    /// Undoes one [`acquire`](Self::acquire), and unloads all that nothing else holds.
    pub fn release(&self, id: &[u8]) -> Result<()> {
        let not_acquired = || Error::invalid(id, "it has not been acquired");
        if let Name::Resource(resource) = self.name(id)? {
            return if self.release_one(resource) { Ok(()) } else { Err(not_acquired()) };
        }
        let taken = self.graph.with(|graph| graph.taken.get_mut(id)?.pop());
        for member in taken.ok_or_else(not_acquired)? {
            self.release_one(member);
        }
        Ok(())
    }

    /// Returns whether there was an acquire to undo.
    fn release_one(&self, resource: u32) -> bool {
        // The objects are dropped at the end of this function, so the program's destructors run outside the lock.
        let freed = self.graph.with(|graph| graph.release(&self.index, resource));
        freed.is_some()
    }

    /// Releases everything, and so destroys the program's objects while they can still call back.
    pub fn release_all(&self) {
        for resource in 0..self.index.resources.len() as u32 {
            while self.index.is_loaded(resource) && self.release_one(resource) {}
        }
    }

    /// The acquires of `id` and the distinct loaded resources that refer to it; 0 when it is not loaded.
    pub fn refcount(&self, id: &[u8]) -> u32 {
        let Ok(resource) = self.number_of(id) else { return 0 };
        self.graph.with(|graph| match &graph.states[resource as usize] {
            State { stage: Stage::Rejected, .. } => 0,
            state => state.acquired.saturating_add(state.referrers),
        })
    }
}
