//! Strongly connected components, by Tarjan's algorithm with a stack of its own.

/// A directed graph whose nodes are numbered.
pub trait Digraph {
    /// Is told that the search has reached `node`, before its edges are asked for.
    fn enter(&mut self, _node: u32) {}

    /// Where a node's edge with this index leads.
    fn edge(&self, node: u32, index: usize) -> Option<u32>;

    /// Whether the search has no business with a node: its component has been found, now or earlier.
    fn is_done(&self, node: u32) -> bool;

    /// Is given each component, after all those that it leads to.
    fn found(&mut self, component: &[u32]);
}

/// The search's working memory, which later searches reuse.
pub struct Search {
    /// For each node on `open`, its place there and 1; else 0.
    places: Vec<u32>,
    open: Vec<u32>,
    /// The path from the root: each node, its next edge, and the lowest place that it is known to reach.
    path: Vec<(u32, usize, u32)>,
}

impl Search {
    pub fn new(nodes: usize) -> Self {
        Self { places: vec![0; nodes], open: Vec::new(), path: Vec::new() }
    }

    #[inline]
    fn enter(&mut self, graph: &mut impl Digraph, node: u32) {
        graph.enter(node);
        self.open.push(node);
        self.places[node as usize] = self.open.len() as u32;
        self.path.push((node, 0, self.open.len() as u32));
    }

    /// Finds the components that `root` leads to.
    pub fn run(&mut self, graph: &mut impl Digraph, root: u32) {
        if !graph.is_done(root) {
            self.enter(graph, root);
        }
        while let Some((node, edge, lowest)) = self.path.last_mut() {
            let (node, target) = (*node, graph.edge(*node, *edge));
            *edge += 1;
            match target {
                Some(target) if graph.is_done(target) => {}
                Some(target) if self.places[target as usize] == 0 => self.enter(graph, target),
                Some(target) => *lowest = self.places[target as usize].min(*lowest),
                None => {
                    let lowest = *lowest;
                    self.path.pop();
                    if lowest == self.places[node as usize] {
                        graph.found(&self.open[lowest as usize - 1..]);
                        self.open.drain(lowest as usize - 1..).for_each(|member| self.places[member as usize] = 0);
                    } else if let Some(parent) = self.path.last_mut() {
                        parent.2 = parent.2.min(lowest);
                    }
                }
            }
        }
    }
}
