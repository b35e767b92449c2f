"""Section 4's counts N[i, j, k]: how often node k follows node i on the way to target j."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from alpine_core.data.paths import Ints, Paths, spans


@dataclass(frozen=True, eq=False)
class Transitions:
    """The counts, with one row for each state (current node, target) that occurs in the paths.

    Attributes:
        current: the current node of each state.
        target: its target.
        counts: (states, nodes + 1). The last column is the end token, which follows the target.
        visits: the places in `Paths.nodes` at which the states occur, state by state.
        visit_bounds: state r owns `visits[visit_bounds[r] : visit_bounds[r + 1]]`.
    """

    current: Ints
    target: Ints
    counts: sparse.csr_array
    visits: Ints
    visit_bounds: Ints

    @classmethod
    def count(cls, paths: Paths, nodes: int) -> Transitions:
        """Count the steps of `paths`, in a graph of `nodes` nodes."""
        following = np.roll(paths.nodes, -1)
        following[paths.starts - 1] = nodes
        visits, done, states, bounds, counts = np.empty(len(following), np.int32), 0, [], [], []
        for group in paths.by_target():
            lengths = paths.lengths[group]
            places = spans(paths.starts[group], lengths)
            keys = np.repeat(paths.targets[group].astype(np.int64) * nodes, lengths) + paths.nodes[places]
            keys = np.sort(keys << 32 | places)  # one sort of (state, place) is far faster than an argsort
            visits[done : done + len(keys)] = places = keys.astype(np.int32)
            keys >>= 32
            first = np.flatnonzero(np.diff(keys, prepend=-1))
            steps = np.ones(len(keys), np.int32), following[places], np.r_[first, len(keys)].astype(np.int32)
            table = sparse.csr_array(steps, shape=(len(first), nodes + 1))
            table.sum_duplicates()
            states.append(keys[first])
            bounds.append(first + done)
            counts.append(table)
            done += len(keys)
        target, current = np.divmod(np.concatenate(states), nodes)
        return cls(current, target, sparse.vstack(counts, "csr"), visits, np.concatenate([*bounds, [done]]))
