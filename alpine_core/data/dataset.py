"""Training paths and test pairs for a graph, by the protocol of Section 5.1."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from alpine_core.arguments import real, settle, whole
from alpine_core.data.paths import Ints, Paths
from alpine_core.data.rules import pair_fault, path_fault
from alpine_core.data.samplers import default_sampler, sample_paths
from alpine_core.data.split import Split
from alpine_core.errors import InputError, require
from alpine_core.graphs import Graph
from alpine_core.graphs.reading import as_graph
from alpine_core.seeds import stream

REVISION = 1
"""Part of every run's name. Raise it when a change alters the graphs, splits or paths that a seed gives."""

PATHS_PER_PAIR = 20
MAX_PATHS = 10_000_000
MAX_PATH_NODES = 60_000_000
MAX_TEST_PAIRS = 250_000
CHOSEN_NODES = 4_000_000
"""In all the paths, where 20 for each pair would be too many."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A graph, the paths to train on, and the pairs to test on as rows (source, target), by node number.

    Raises:
        InputError: a path leaves the edges or goes on from its target; or a test pair is joined by no path,
            or is the two ends of a training path.
    """

    graph: Graph
    paths: Paths
    test_pairs: Ints

    def __post_init__(self) -> None:
        require(isinstance(self.graph, Graph), "a data set numbers the nodes of a Graph: use read_graph")
        paths = self.paths if isinstance(self.paths, Paths) else Paths.of(self.paths)
        pairs = np.asarray(self.test_pairs) if len(self.test_pairs) else np.zeros((0, 2), int)
        require(len(paths), "the data set has no training paths")
        require(
            pairs.shape[1:] == (2,) and np.issubdtype(pairs.dtype, np.integer),
            "the test pairs must be rows of two node numbers",
        )
        if fault := path_fault(self.graph, paths):
            raise InputError("training path {}: {}".format(*fault))
        if fault := pair_fault(self.graph, paths, pairs):
            raise InputError("row {} of the test pairs: {}".format(*fault))
        settle(self, paths=paths, test_pairs=pairs)

    @classmethod
    def _unchecked(cls, graph: Graph, paths: Paths, test_pairs: Ints, **more: Any) -> Dataset:
        """For data that is right by construction, or that a stored run was made with."""
        dataset = object.__new__(cls)
        settle(dataset, graph=graph, paths=paths, test_pairs=test_pairs, **more)
        return dataset

    @cached_property
    def split(self) -> Split:
        """The observed matrices and the degree of each pair."""
        return Split.observe(self.graph, self.paths, self.test_pairs)

    def __repr__(self) -> str:
        return f"Dataset({len(self.paths):,} training paths, {len(self.test_pairs):,} test pairs)"


def make_dataset(
    graph: Any,
    train_fraction: float = 0.5,
    paths: int | None = None,
    sampler: str | None = None,
    seed: int = 0,
    *,
    fit: bool = True,
) -> Dataset:
    """Split the reachable pairs, and sample paths for those that go to training.

    A pair goes to training with probability `train_fraction`, and always if it is an edge. Every edge is
    also a training path of its own. Of more than `MAX_TEST_PAIRS` other pairs, a random sample is tested.

    Args:
        graph: a `Graph`, or anything that `read_graph` takes.
        paths: the number of training paths in all, spread evenly over the training pairs. By default each
            pair gets 20.
        sampler: see `sample_paths`; by default `default_sampler`.
        fit: where that default is over the limits, take fewer paths. Otherwise it is refused.
    """
    graph, train_fraction = as_graph(graph), real("train_fraction", train_fraction)
    require(
        0 <= train_fraction <= 1, f"the training fraction must be between 0 and 1, not {train_fraction:g}"
    )
    require(graph.edges, "the graph has no edges, so there are no paths and no test pairs")
    sampler = sampler or default_sampler(graph)
    rng = stream(seed, "data")
    n = graph.nodes
    joined = graph.reachability & ~np.eye(n, dtype=bool)
    training = (rng.random((n, n), np.float32) < train_fraction) | graph.adjacency.T
    train_cells, test_cells = np.flatnonzero(joined & training), np.flatnonzero(joined & ~training)
    require(
        graph.reachable_pairs > graph.edges,
        "the graph has no test pairs: every pair that a path joins is an edge, and edges go to training; use "
        "a graph with longer paths",
    )
    require(
        len(test_cells),
        f"the graph has no test pairs: all {len(train_cells):,} of its reachable pairs went to training; "
        "lower --train-fraction",
    )

    def pairs(cells: Ints) -> Ints:
        return np.stack([cells % n, cells // n], axis=1).astype(np.int16)

    count = PATHS_PER_PAIR * len(train_cells) if paths is None else whole("paths", paths) - graph.edges
    require(count >= 0, f"--paths must be at least {graph.edges:,}, one for each edge, not {paths}")
    total = count + graph.edges
    if total > MAX_PATHS or total * n > MAX_PATH_NODES:  # a path can hold every node, so try a few first
        pilot = stream(seed, "pilot")
        mean = sample_paths(graph, pairs(pilot.choice(train_cells, 64)), sampler, pilot).lengths.mean()
        if total > MAX_PATHS or total * mean > MAX_PATH_NODES:
            count = int(CHOSEN_NODES / mean)
            require(
                fit and paths is None and count + graph.edges <= MAX_PATHS,
                f"the data set would have {total:,} paths of about {mean:.0f} nodes, and the limit is "
                f"{MAX_PATHS:,} paths and {MAX_PATH_NODES:,} nodes: try --paths {count + graph.edges}",
            )
    if len(test_cells) > MAX_TEST_PAIRS:
        test_cells = rng.choice(test_cells, MAX_TEST_PAIRS, replace=False)
    each, rest = divmod(count, len(train_cells))
    repeats = np.full(len(train_cells), each, np.int32)
    repeats[rng.choice(len(train_cells), rest, replace=False)] += 1
    edges = np.argwhere(graph.adjacency).astype(np.int16)
    parts = [Paths(edges.ravel(), np.full(len(edges), 2, np.int32))]
    if count:
        ends = np.repeat(pairs(train_cells[repeats > 0]), repeats[repeats > 0], axis=0)
        parts.append(sample_paths(graph, ends, sampler, rng))
    return Dataset._unchecked(graph, Paths.join(parts), pairs(test_cells))
