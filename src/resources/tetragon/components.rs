//! Strongly connected components, by Tarjan's algorithm. It keeps its own stack, so a long chain needs no recursion.

use crate::Result;
use crate::source::{try_filled, try_with_capacity};

/// A directed graph whose nodes are numbered.
pub trait Digraph {
    /// Called when the search reaches `node`, before its edges are asked for.
    fn enter(&mut self, _node: u32) {}

    /// Where a node's edge with this index leads, or `None` past its last.
    fn edge(&self, node: u32, index: usize) -> Option<u32>;

    /// Whether a node's component has been found, by this search or an earlier one.
    fn is_done(&self, node: u32) -> bool;

    /// Called with each component, after all those that it leads to.
    fn found(&mut self, component: &[u32]);
}

/// A node on the path from the root to where the search is.
struct Step {
    node: u32,
    next_edge: usize,
    /// The lowest position on the stack that the node is known to reach.
    lowest_reached: u32,
}

/// The search's working memory, which later searches reuse.
pub struct Search {
    /// The nodes that have been reached and are in no component yet.
    stack: Vec<u32>,
    /// Each node's position on `stack`, if it is there.
    positions: Vec<Option<u32>>,
    path: Vec<Step>,
}

impl Search {
    /// It takes all the memory that any search can need, so that none fails halfway.
    pub fn new(nodes: usize) -> Result<Self> {
        Ok(Self {
            stack: try_with_capacity(nodes)?,
            positions: try_filled(nodes, || None)?,
            path: try_with_capacity(nodes)?,
        })
    }

    /// Finds the components that `root` leads to.
    pub fn run(&mut self, graph: &mut impl Digraph, root: u32) {
        if !graph.is_done(root) {
            self.enter(graph, root);
        }
        while let Some(step) = self.path.last_mut() {
            let Some(target) = graph.edge(step.node, step.next_edge) else {
                self.leave(graph);
                continue;
            };
            step.next_edge += 1;
            if graph.is_done(target) {
                continue;
            }
            match self.positions[target as usize] {
                Some(position) => step.lowest_reached = step.lowest_reached.min(position),
                None => self.enter(graph, target),
            }
        }
    }

    fn enter(&mut self, graph: &mut impl Digraph, node: u32) {
        graph.enter(node);
        let position = self.stack.len() as u32;
        self.stack.push(node);
        self.positions[node as usize] = Some(position);
        self.path.push(Step { node, next_edge: 0, lowest_reached: position });
    }

    /// Steps back from a node whose edges have all been followed.
    fn leave(&mut self, graph: &mut impl Digraph) {
        let Some(Step { node, lowest_reached, .. }) = self.path.pop() else { return };
        // A node that reaches nothing below itself on the stack is the first of a component.
        if self.positions[node as usize] == Some(lowest_reached) {
            let first = lowest_reached as usize;
            graph.found(&self.stack[first..]);
            for member in self.stack.drain(first..) {
                self.positions[member as usize] = None;
            }
        } else if let Some(parent) = self.path.last_mut() {
            parent.lowest_reached = parent.lowest_reached.min(lowest_reached);
        }
    }
}
