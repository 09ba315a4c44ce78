"""Times hullcut's minimum cuts against PyMaxflow's Boykov-Kolmogorov, on the graphs of real runs.

    pip install numpy PyMaxflow
    cargo build --release -p hullcut -p hullcut-mincut --bins --examples --features save-graphs
    python scripts/compare_mincut.py target/release CAPTURE [OPTIONS OF SEGMENT]...

Both are timed on solving alone, best of three. It fails if any cut's value differs.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import maxflow
import numpy as np

REPEATS = 3
MOST_GRAPHS = 100


def boykov_kolmogorov(path: Path) -> tuple[int, float]:
    table = np.fromfile(path, "<i4").reshape(-1, 9).astype(np.int64)
    nodes, preferences = np.arange(len(table)), table[:, 0]
    node, axis = np.nonzero(table[:, 2::2])
    neighbours, weights = table[node, 1 + 2 * axis], table[node, 2 + 2 * axis]
    value, least = 0, float("inf")
    for _ in range(REPEATS):
        graph = maxflow.Graph[int](len(nodes), len(weights))
        graph.add_nodes(len(nodes))
        graph.add_grid_tedges(nodes, preferences.clip(0), (-preferences).clip(0))
        if len(weights):
            graph.add_edges(node, neighbours, weights, weights)
        started = time.perf_counter()
        value = graph.maxflow()
        least = min(least, time.perf_counter() - started)
    return value, least


def compare(build: Path, graphs: Path) -> None:
    paths = sorted(path for path in graphs.iterdir() if path.stat().st_size)
    if not paths:
        sys.exit("the run saved no graphs; build it with --features save-graphs")
    paths = paths[:: -(-len(paths) // MOST_GRAPHS)]
    lines = subprocess.check_output([build / "examples/time_graphs", *paths], text=True)
    ours, theirs = 0.0, 0.0
    for path, line in zip(paths, lines.splitlines(), strict=True):
        value, seconds = line.split()
        their_value, their_seconds = boykov_kolmogorov(path)
        if int(value) != their_value:
            sys.exit(f"{path.name}: hullcut cuts at {value} and PyMaxflow at {their_value}")
        ours, theirs = ours + float(seconds), theirs + their_seconds
    print(
        f"{len(paths)} graphs, all of equal value: hullcut {1e3 * ours:.1f} ms, "
        f"PyMaxflow {1e3 * theirs:.1f} ms, {theirs / ours:.2f} times as fast"
    )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as graphs, tempfile.TemporaryDirectory() as result:
        subprocess.run(
            [build / "hullcut", "segment", *sys.argv[2:], "--out", result],
            env=os.environ | {"HULLCUT_SAVE_GRAPHS": graphs},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        compare(build, Path(graphs))


if __name__ == "__main__":
    main()
