"""The paper's random DAGs (Section 5.1.1), and graphs with cycles on which to try the same."""

import numpy as np

from alpine_core.arguments import real, truth, whole
from alpine_core.errors import require
from alpine_core.graphs.graph import Graph, require_size

EDGE_PROB = 0.1
"""As in the authors' code and the published paper; its first version says 0.05."""


def random_dag(nodes: int, edge_prob: float = EDGE_PROB, seed: int = 0, shuffled: bool = False) -> Graph:
    """A DAG on nodes "0", "1", … in which each edge i → j with i < j exists with probability `edge_prob`.

    With `shuffled`, the same graph has its labels dealt at random, so that they say nothing of the order.
    """
    nodes, edge_prob, seed = whole("nodes", nodes), real("edge_prob", edge_prob), whole("seed", seed)
    require(nodes >= 2, f"a graph needs at least 2 nodes, not {nodes}")
    require(0 <= edge_prob <= 1, f"the edge probability must be between 0 and 1, not {edge_prob:g}")
    require(seed >= 0, f"the seed must be 0 or more, not {seed}")
    require_size(nodes)
    rng = np.random.default_rng(seed)
    adjacency = np.triu(rng.random((nodes, nodes), np.float32) < edge_prob, 1)
    if truth("shuffled", shuffled):
        order = rng.permutation(nodes)
        adjacency = adjacency[np.ix_(order, order)]
    return Graph(tuple(map(str, range(nodes))), adjacency)


def random_digraph(nodes: int, edge_prob: float = 0.1, seed: int = 0) -> Graph:
    """A graph in which each edge i → j with i ≠ j exists with probability `edge_prob`."""
    forward, backward = (random_dag(nodes, edge_prob, 2 * seed + side) for side in (0, 1))
    return Graph(forward.labels, forward.adjacency | backward.adjacency.T)
