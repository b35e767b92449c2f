"""The experiment of Figures 1 and 2. The paper does not give its graph, so this one is a reconstruction."""

from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd

from alpine_core.data import Dataset, Paths
from alpine_core.errors import require
from alpine_core.evaluation.steps import against_algorithm_1, every_pair
from alpine_core.graphs import Graph
from alpine_core.model import Algorithm1, Simplified
from alpine_core.seeds import stream
from alpine_core.training.full_batch import GRADIENT_DESCENT, train_simplified

STATED_EDGES = ((0, 2), (2, 3), (3, 9), (5, 6), (6, 7), (7, 8), (8, 9))
"""The edges that the paper's text names."""
ADDED_EDGES = ((1, 2), (1, 5), (2, 6), (4, 5), (4, 7))
"""Ours. As the text implies, 1 and 4 have a way out, 5 has a way in, and no edge enters 0, 1 or 4."""

STEPS = 1000
"""Of gradient descent, for the figures and the claims."""

_NETWORK: "nx.DiGraph[int]" = nx.DiGraph()
_NETWORK.add_nodes_from(range(10))
_NETWORK.add_edges_from(STATED_EDGES + ADDED_EDGES)

GRAPH = Graph.from_networkx(_NETWORK)
DATASETS = ("D1", "D2", "D3")


@cache
def dataset(name: str) -> Dataset:
    """D1 holds the edges, D2 also a fifth of the longer paths, and D3 all paths. Other pairs are for testing.

    D2 is random but for what the paper says of it: it holds 0 2 3 9, no path to 3 through 2, and none that
    leads from 5 to 8.
    """
    require(name in DATASETS, f"unknown data set {name!r}: choose from {', '.join(DATASETS)}")
    pairs = every_pair(GRAPH).tolist()
    paths = sorted(path for s, t in pairs for path in nx.all_simple_paths(_NETWORK, s, t))
    edges, longer = [p for p in paths if len(p) == 2], [p for p in paths if len(p) > 2]
    named = [0, 2, 3, 9]
    free = [p for p in longer if p != named and p[-1] != 3 and not {5, 8} <= set(p)]
    drawn = stream(0, "D2").choice(len(free), round(len(longer) / 5) - 1, replace=False)
    chosen = edges + {"D1": [], "D2": sorted([named, *(free[i] for i in drawn)]), "D3": longer}[name]
    held_out = [pair for pair in pairs if pair not in [[p[0], p[-1]] for p in chosen]]
    return Dataset(GRAPH, Paths.of(chosen), np.array(held_out, int).reshape(-1, 2))


@cache
def trained(name: str) -> Simplified:
    """Section 4's model after `STEPS` of gradient descent on `dataset(name)`. Callers share it."""
    return train_simplified(dataset(name).paths, GRAPH.nodes, replace(GRADIENT_DESCENT, steps=STEPS))


def compared(name: str) -> pd.DataFrame:
    """`against_algorithm_1` for the model `trained` on a data set, on that set's observed matrices."""
    split = dataset(name).split
    algorithm = Algorithm1(split.observed_adjacency, split.observed_reachability)
    return against_algorithm_1(trained(name), algorithm)
