//! Building a graph and reading its cut.

use crate::search::{Links, Search};

/// The lines along which pixels are linked: right, down, down-right and down-left.
pub const AXES: usize = 4;

/// Heavier links count as this much, which keeps every sum at a node within 32 bits.
pub const MAX_WEIGHT: i32 = 1 << 26;

/// Nodes that each prefer the source or the sink, and links that it costs to separate.
#[derive(Debug, Default, Clone)]
pub struct Graph {
    preferences: Vec<i32>,
    links: Vec<Links>,
    search: Search,
}

impl Graph {
    /// Removes every node, and keeps the memory for the next graph.
    pub fn clear(&mut self) {
        self.preferences.clear();
        self.links.clear();
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.links.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// Adds a node and returns its number, counted from 0.
    ///
    /// A positive `preference` is the cost of putting the node with the sink; a negative one is
    /// minus the cost of putting it with the source.
    #[inline]
    pub fn add_node(&mut self, preference: i32) -> u32 {
        let node = self.links.len() as u32;
        self.preferences.push(preference);
        self.links.push(Links::none(node));
        node
    }

    /// Adds to a node's preference, saturating.
    #[inline]
    pub fn add_preference(&mut self, node: u32, preference: i32) {
        let total = &mut self.preferences[node as usize];
        *total = total.saturating_add(preference);
    }

    /// Makes it cost `weight` to separate `node` from the `neighbour` that follows it along `axis`.
    /// A weight below zero counts as zero.
    ///
    /// # Panics
    /// If `axis` is not below [`AXES`], or either node already has a link in that direction.
    #[inline]
    pub fn link(&mut self, node: u32, neighbour: u32, axis: usize, weight: i32) {
        let weight = weight.clamp(0, MAX_WEIGHT);
        for (from, to, direction) in [(node, neighbour, 2 * axis), (neighbour, node, 2 * axis + 1)]
        {
            let links = &mut self.links[from as usize];
            assert!(links.neighbours[direction] == from, "a node has one link in each direction");
            links.neighbours[direction] = to;
            links.residuals[direction] = weight;
        }
    }

    /// Finds the cheapest split of the nodes and returns its cost. This uses up the links'
    /// weights, so [`clear`](Self::clear) the graph before solving again.
    pub fn solve(&mut self) -> i64 {
        #[cfg(feature = "save-graphs")]
        crate::record::save(&self.preferences, &self.links);
        self.search.run(&self.preferences, &mut self.links)
    }

    /// Whether [`solve`](Self::solve) put the node with the source. Of several cheapest cuts it
    /// takes the one with the fewest such nodes, which is unique, so the order in which the graph
    /// was built does not matter.
    #[inline]
    pub fn is_source(&self, node: u32) -> bool {
        self.search.is_source(node)
    }
}
