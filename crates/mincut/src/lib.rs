//! Minimum cuts on pixel graphs.
//!
//! The graphs are mostly thin bands round an outline, so a [`Graph`] is a sparse list of nodes,
//! each with room for the eight links of a pixel, and knows nothing of rows or columns.
//!
//! ```
//! let mut graph = hullcut_mincut::Graph::default();
//! let [subject, unsure, background] = [9, 0, -9].map(|preference| graph.add_node(preference));
//! graph.link(subject, unsure, 0, 5);
//! graph.link(unsure, background, 0, 2);
//! assert_eq!(graph.solve(), 2);
//! assert!(graph.is_source(unsure));
//! ```

mod graph;
#[cfg(feature = "save-graphs")]
mod record;
mod search;

pub use graph::{AXES, Graph, MAX_WEIGHT};
