//! Saving the graphs of a real run, so that solvers can be timed on them.
//!
//! A saved graph is little-endian 32-bit integers, nine for each node: its preference, then for each
//! axis the neighbour that follows it and the weight of that link.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::AXES;
use crate::search::Links;

static SAVED: AtomicUsize = AtomicUsize::new(0);

/// Does nothing unless `HULLCUT_SAVE_GRAPHS` names a folder.
pub(crate) fn save(preferences: &[i32], links: &[Links]) {
    let Some(dir) = std::env::var_os("HULLCUT_SAVE_GRAPHS") else { return };
    let words = preferences.iter().zip(links).flat_map(|(&preference, links)| {
        let forwards = (0..AXES)
            .flat_map(|axis| [links.neighbours[2 * axis] as i32, links.residuals[2 * axis]]);
        std::iter::once(preference).chain(forwards)
    });
    let path = Path::new(&dir).join(format!("{:06}.graph", SAVED.fetch_add(1, Ordering::Relaxed)));
    std::fs::write(path, words.flat_map(i32::to_le_bytes).collect::<Vec<_>>())
        .expect("HULLCUT_SAVE_GRAPHS names a folder that can be written to");
}
