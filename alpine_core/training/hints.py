"""What `fast` adds where the paths are so few that a model could learn each state by heart."""

import numpy as np
from scipy import sparse

from alpine_core.data.paths import Ints

THIN = 8
"""Data with fewer states than this for each node gets hints."""
WEIGHT = 0.2
"""How often each kind of hint is drawn, against 1 for the real states."""

States = tuple[Ints, Ints, sparse.csr_array, np.ndarray]
"""The current node, the target, the counts of the next token, and the chance of each; in order of target."""


def with_hints(current: Ints, target: Ints, counts: sparse.csr_array, chance: np.ndarray) -> States:
    """These states, and those in which the end token hides the target, or the current node.

    What follows the first kind is any observed edge, and the second any node seen on the way to the target.
    So they teach the two tables of Algorithm 1, and leave the model to combine them.
    """
    blank, steps = counts.shape[1] - 1, counts.tocoo()
    state, following = (each[steps.col != blank] for each in (steps.row, steps.col))
    parts = [(current, target, counts, chance)]
    for known in (current, target):
        nodes, row = np.unique(known[state], return_inverse=True)
        seen = sparse.csr_array((np.ones(len(row), bool), (row, following)), shape=(len(nodes), blank + 1))
        hidden, each = np.full_like(nodes, blank), np.full(len(nodes), WEIGHT * chance.sum() / len(nodes))
        parts.append((nodes, hidden, seen, each) if known is current else (hidden, nodes, seen, each))
    currents, targets, tables, chances = zip(*parts, strict=True)
    order = np.argsort(np.concatenate(targets), kind="stable")
    current, target, chance = (np.concatenate(each)[order] for each in (currents, targets, chances))
    return current, target, sparse.csr_array(sparse.vstack(tables, "csr"))[order], chance
