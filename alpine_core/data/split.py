"""What the training paths show of a graph, and the pairs that are held out to test a planner."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from alpine_core.data.paths import Ints, Paths, spans
from alpine_core.graphs import Graph
from alpine_core.progress import tracked

DEGREES = ("0", "1", "2", "3+")
FEW_PAIRS = 30
"""An accuracy that rests on fewer test pairs is marked, and decides no claim."""

Matrix = NDArray[np.bool_]


def observed_adjacency(paths: Paths, nodes: int) -> Matrix:
    """The paper's A^obs, indexed (from, to): the edges that some path uses."""
    following = np.roll(paths.nodes, -1)
    following[paths.starts - 1] = nodes  # nothing follows the last node of a path
    return _marked(paths.nodes, following, nodes)


def observed_reachability(paths: Paths, nodes: int) -> Matrix:
    """The paper's R^obs, indexed (target, node): the node lies on a path to that target, after the source."""
    later = paths.nodes.copy()
    later[paths.starts] = nodes
    return _marked(np.repeat(paths.targets, paths.lengths), later, nodes)


def trained_pairs(paths: Paths, nodes: int) -> Matrix:
    """Indexed (target, source): some path has these two ends."""
    return _marked(paths.targets, paths.sources, nodes)


def joined_in_one_path(paths: Paths, nodes: int) -> Matrix:
    """Indexed (target, node): some path visits the node and later the target, whatever its own ends are."""
    repeat = np.flatnonzero(paths.lengths[1:] == paths.lengths[:-1]) + 1
    fresh = np.ones(len(paths), bool)  # on a chain, all the paths of a pair are the same long one
    if len(repeat):
        these = paths.take(repeat)
        fresh[repeat] = np.logical_or.reduceat(these.nodes != paths.take(repeat - 1).nodes, these.starts)
    joined = np.zeros((nodes, nodes), bool)
    for length in np.unique(paths.lengths):
        starts = paths.starts[fresh & (paths.lengths == length)]
        columns = paths.nodes[spans(starts, np.full(len(starts), length))].reshape(-1, length).T.copy()
        for later in range(1, length):
            joined.ravel()[columns[later].astype(np.intp) * nodes + columns[:later]] = True
    return joined


def _marked(rows: Ints, columns: Ints, nodes: int) -> Matrix:
    """A matrix that is true at (rows, columns). Column `nodes` takes the entries to be left out."""
    matrix = np.zeros((nodes, nodes + 1), bool)
    matrix.ravel()[rows.astype(np.int32) * (nodes + 1) + columns] = True
    return matrix[:, :nodes].copy()


@dataclass(frozen=True, eq=False)
class Split:
    """All that scoring and probing need to know of a data set. Training code never receives one.

    Attributes:
        trained: indexed (target, source): some training path has this source and this target.
        tested: indexed likewise: the pair is held out.
        inside: indexed likewise: the pair lies inside one training path.
        longest: the steps of the longest training path.
    """

    graph: Graph
    trained: Matrix
    tested: Matrix
    observed_adjacency: Matrix
    observed_reachability: Matrix
    inside: Matrix
    longest: int

    @classmethod
    def observe(cls, graph: Graph, paths: Paths, test_pairs: Ints) -> Split:
        """Read the observed matrices off the training paths."""
        n = graph.nodes
        readers = trained_pairs, observed_adjacency, observed_reachability, joined_in_one_path
        matrices = [np.zeros((n, n), bool) for _ in readers]
        for part in map(paths.take, tracked(paths.by_target())):
            for matrix, read in zip(matrices, readers, strict=True):
                matrix |= read(part, n)
        trained, adjacency, reachability, inside = matrices
        tested = _marked(test_pairs[:, 1], test_pairs[:, 0], n)
        return cls(graph, trained, tested, adjacency, reachability, inside, paths.longest)

    @cached_property
    def test_pairs(self) -> Ints:
        """The held-out pairs, as rows (source, target)."""
        return np.argwhere(self.tested.T)

    @property
    def max_steps(self) -> int:
        """The steps that any planner is allowed."""
        return max_steps(self.longest)

    @cached_property
    def degree(self) -> NDArray[np.int8]:
        """Section 5.5's degree of every pair, indexed (target, source); 3 stands for 3 or more."""
        edges = sparse.csr_array(self.graph.adjacency, dtype=np.float32)
        within = self.observed_reachability.T  # (source, target) pairs up to the degree at hand
        degree = 3 - within.astype(np.int8)
        for _ in range(2):
            within = within | (np.asarray(edges @ within.astype(np.float32, order="C")) > 0)
            degree -= within
        return degree.T


def max_steps(longest: int) -> int:
    """A path is too long when it has over twice the steps of the longest training path."""
    return 2 * longest
