"""Three ways to read a GPT as two tables, one row for the current node and one for the target."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import linalg, sparse
from torch import Tensor

from alpine_core.data import Split
from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.evaluation import attempt, every_pair
from alpine_core.evaluation.judge import VALID
from alpine_core.graphs import Graph
from alpine_core.model import GPT, Cache, Planner
from alpine_core.model.planner import StatePlanner
from alpine_core.probes.separation import pair_kinds, table_separation
from alpine_core.probes.weights import Floats, adjacency_weights, reachability_weights
from alpine_core.seeds import stream

READINGS = ("as printed", "with layer norms", "best fit")

STATES_A_NODE, STATES_A_ROW = 64, 4
"""A fit takes so many random states for each node, and then more for any row that has too few."""
MAX_NODES = 5000
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Reading(StatePlanner):
    """Two tables, and the planner whose logits are `by_current[current] + by_target[target]`.

    Attributes:
        by_current: the adjacency part, indexed (current node, next node).
        by_target: the reachability part, indexed (target, next node).
    """

    by_current: Floats
    by_target: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", len(self.by_current))

    def step_logits(self, current: Tensor, target: Tensor) -> Tensor:
        """See `StatePlanner`."""
        return torch.from_numpy(self.by_current[current.numpy()] + self.by_target[target.numpy()])


@torch.no_grad()
def _first_logits(planner: Planner, states: Ints) -> Floats:
    """Each node's logit after `i t i`, less their mean, for each row (i, t): (states, nodes)."""
    prefixes = torch.from_numpy(states[:, [0, 1, 0]].astype(np.int64))
    logits = planner.next_logits(prefixes, Cache())[:, :-1].double().cpu().numpy()
    return logits - logits.mean(axis=1, keepdims=True)


def additive_fit(model: Planner, graph: Graph) -> Reading:
    """The two tables whose sum is nearest, by least squares, to the model's logits for a first step.

    It needs no weights, so the model may have any shape. The states are pairs that a path joins, and a
    state's logits are taken against their mean, which a softmax ignores.

    A constant can move from a column of one table to the same column of the other and change no sum. Of all
    those fits this is the one with the smallest entries, in which the two columns have equal totals. Gradient
    descent from zero keeps Section 4's two tables so too.
    """
    n = graph.nodes
    require(n <= MAX_NODES, f"the additive fit takes up to {MAX_NODES:,} nodes, not {n:,}")
    states = stream(0, "fit").permutation(every_pair(graph))
    turns = [pd.Series(side).groupby(side).cumcount() for side in states.T]
    states = states[(np.arange(len(states)) < STATES_A_NODE * n) | (np.min(turns, axis=0) < STATES_A_ROW)]
    rows = (states + np.array([0, n])).ravel()  # of the two tables, stacked
    design = sparse.csr_array(
        (np.ones(len(rows)), rows, np.arange(0, len(rows) + 1, 2)), (len(states), 2 * n)
    )
    totals = np.zeros((2 * n, n))
    for start in range(0, len(states), _BATCH):
        totals += design[start : start + _BATCH].T @ _first_logits(model, states[start : start + _BATCH])
    normal = (design.T @ design).toarray() + 1e-6 * np.eye(2 * n)  # a tiny ridge picks the smallest fit
    tables = linalg.solve(normal, totals, assume_a="pos").astype(np.float32)
    return Reading(tables[:n], tables[n:])


def readings(model: GPT, graph: Graph) -> dict[str, Reading]:
    """Each of `READINGS` of a 1-layer GPT: W^M' and W^V' without and with `norms`, and the `additive_fit`."""
    formulas = [
        Reading(adjacency_weights(model, norms=norms), reachability_weights(model, norms=norms))
        for norms in (False, True)
    ]
    return dict(zip(READINGS, [*formulas, additive_fit(model, graph)], strict=True))


def compare_readings(
    model: GPT, split: Split, found: dict[str, Reading], ordered: bool = False, samples: int = 2000
) -> pd.DataFrame:
    """A row for each `reading` of `found`, and last one for the GPT itself.

    Returns:
        `fit`, the squared correlation (R²) with the GPT's logits, and `top step`, the share of states whose
        highest logit is an edge towards the target, both on `samples` pairs that a path joins; `accuracy` on
        `samples` test pairs; and the `edge_auc` and `observed_auc` of `separation`. Decoding is greedy, since
        the formulas leave out the last layer norm, and so have no scale.
    """
    graph, kinds, rng = split.graph, pair_kinds(split, ordered), stream(0, "readings")
    states, pairs = (rng.permutation(each)[:samples] for each in (every_pair(graph), split.test_pairs))
    real = _first_logits(model, states)
    planners: dict[str, Planner] = {**found, "the GPT itself": model}
    rows = []
    for name, planner in planners.items():
        logits = _first_logits(planner, states)
        top = logits.argmax(axis=1)
        row = {
            "reading": name,
            "fit": np.corrcoef(logits.ravel(), real.ravel())[0, 1] ** 2,
            "top step": np.mean(graph.adjacency[states[:, 0], top] & graph.reachability[states[:, 1], top]),
            "accuracy": np.mean(attempt(planner, split, pairs, rng, temperature=0)[1] == VALID),
        }
        if isinstance(planner, Reading):
            apart = table_separation(planner.by_current, planner.by_target, kinds)
            row |= {name: apart[name] for name in ("edge_auc", "observed_auc")}
        rows.append(row)
    return pd.DataFrame(rows)
