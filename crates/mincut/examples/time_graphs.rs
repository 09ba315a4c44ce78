//! `time_graphs FILE...` prints each saved graph's cut value and the least seconds that solving took.

use std::time::{Duration, Instant};

use hullcut_mincut::{AXES, Graph};

const REPEATS: usize = 3;

fn main() -> std::io::Result<()> {
    let mut graph = Graph::default();
    for path in std::env::args_os().skip(1) {
        let (bytes, mut value, mut least) = (std::fs::read(path)?, 0, Duration::MAX);
        for _ in 0..REPEATS {
            load(&mut graph, &bytes);
            let started = Instant::now();
            value = graph.solve();
            least = least.min(started.elapsed());
        }
        println!("{value} {}", least.as_secs_f64());
    }
    Ok(())
}

/// From the format of `src/record.rs`.
fn load(graph: &mut Graph, bytes: &[u8]) {
    let words: Vec<i32> =
        bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect();
    let nodes = words.as_chunks::<{ 1 + 2 * AXES }>().0;
    graph.clear();
    nodes.iter().for_each(|[preference, ..]| _ = graph.add_node(*preference));
    for (node, [_, links @ ..]) in (0..).zip(nodes) {
        for (axis, &[neighbour, weight]) in
            links.as_chunks().0.iter().enumerate().filter(|(_, link)| link[1] > 0)
        {
            graph.link(node, neighbour as u32, axis, weight);
        }
    }
}
