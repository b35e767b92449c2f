"""The claims of Sections 3 and 4. They need no stored run: each is measured on the spot."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from alpine_core.data.unobserved import reachability_kinds
from alpine_core.evaluation.steps import against_algorithm_1, correct_paths, verdict_counts, worst_errors
from alpine_core.graphs import Graph, random_dag, random_digraph
from alpine_core.model import Algorithm1, Planner
from alpine_core.model.hand_built import HandBuilt
from alpine_core.model.simplified import Counts, Simplified
from alpine_core.paper.claim import Claim, Fetch, Finding
from alpine_core.paper.ten_nodes import DATASETS, GRAPH, dataset, trained
from alpine_core.probes import auc

SEEDS = range(3)
PATIENCE = 2000
"""The steps allowed. Algorithm 1 may go round a cycle any number of times."""
BOUNDS = {10: 1e-2, 20: 1e-6, 30: 1e-10}
"""c -> the ε that Theorem 2 must meet with c0 = 2c and c1 = c2 = c."""
LOW = -50.0
"""Stands for Theorem 4's -∞."""


def _graphs() -> list[Graph]:
    return [graph for seed in SEEDS for graph in (random_dag(30, 0.1, seed), random_digraph(12, 0.15, seed))]


def _found(ours: str, checks: list[bool]) -> Finding:
    return Finding(ours, checks, "none")


def _per_dataset(value: Callable[[str], float]) -> tuple[str, list[float]]:
    values = [value(name) for name in DATASETS]
    return f"{', '.join(f'{v:.3f}' for v in values)} on {', '.join(DATASETS)}", values


def _solves_every_pair(planner: Callable[[np.ndarray, np.ndarray], Planner]) -> Callable[[Fetch], Finding]:
    def measure(_: Fetch) -> Finding:
        counts = pd.DataFrame(
            [verdict_counts(planner(g.adjacency, g.reachability), g, PATIENCE) for g in _graphs()]
        ).sum()
        return _found(f"{counts['valid']} of {counts.sum()} pairs", [counts["valid"] == counts.sum()])

    return measure


def _theorem_2(_: Fetch) -> Finding:
    cases = [(graph, correct_paths(graph)) for graph in _graphs()]
    errors = {
        c: max(
            worst_errors(HandBuilt.as_printed(g.adjacency, g.reachability, 2 * c, c, c), g, paths)["step"]
            for g, paths in cases
        )
        for c in BOUNDS
    }
    ours = ", ".join(f"{error:.0e} at c = {c}" for c, error in errors.items())
    return _found(ours, [errors[c] <= bound for c, bound in BOUNDS.items()])


def _compared(name: str) -> pd.DataFrame:
    split = dataset(name).split
    states = against_algorithm_1(
        trained(name), Algorithm1(split.observed_adjacency, split.observed_reachability)
    )
    return states.assign(seen=_counts(name).states.numpy()[states["current"], states["target"]] > 0)


def _same_options(_: Fetch) -> Finding:
    ours, values = _per_dataset(lambda name: _compared(name).query("seen")["allowed"].min())
    return _found(f"at worst {ours}", [value >= 0.95 for value in values])


def _same_choice(_: Fetch) -> Finding:
    ours, values = _per_dataset(lambda name: _compared(name)["distance"].max())
    return _found(f"at worst {ours}", [max(values) <= 0.05])


def _counts(name: str) -> Counts:
    return Counts.of(dataset(name).paths, GRAPH.nodes)


def _random_models() -> list[tuple[Simplified, Counts]]:
    return [(Simplified(GRAPH.nodes, seed), _counts(name)) for name in DATASETS for seed in SEEDS]


def _printed_gradient(_: Fetch) -> Finding:
    def miss(model: Simplified, counts: Counts) -> float:
        printed = torch.stack([model.printed_gradient(counts, j) for j in range(model.nodes)])
        return float((printed - model.autograd(counts)[0]).abs().amin(0).max())

    error = max(miss(*case) for case in _random_models())
    return _found(f"off by up to {error:.2f}", [error <= 1e-9])


def _corrected_gradient(_: Fetch) -> Finding:
    error = max(
        float((ours - true).abs().max())
        for model, counts in _random_models()
        for ours, true in zip(model.gradient(counts), model.autograd(counts), strict=True)
    )
    return _found(f"off by up to {error:.0e}", [error <= 1e-9])


def _theorem_4(_: Fetch) -> Finding:
    right: list[list[bool]] = [[], [], []]
    for model, counts in _random_models():
        for side, (weight, cases) in enumerate(zip(model.parameters(), counts.cases, strict=True)):
            gradient = model.autograd(counts)[side]
            right[0] += (gradient[cases == 0] == 0).tolist()
            right[1] += (gradient[cases == 1] > 0).tolist()
            for row, column in (cases == 2).nonzero().tolist():
                before = float(weight.data[row, column])
                weight.data[row, column] = LOW
                right[2].append(bool(model.autograd(counts)[side][row, column] < 0))
                weight.data[row, column] = before
    ours = ", ".join(f"{sum(case):,} of {len(case):,}" for case in right)
    return _found(f"{ours} entries", [bool(case) and all(case) for case in right])


def _edge_margin(name: str) -> float:
    rows = zip(trained(name).matrices[0], GRAPH.adjacency, strict=True)
    return min(float(row[edges].min() - row[~edges].max()) for row, edges in rows if edges.any())


def _figure_1(_: Fetch) -> Finding:
    ours, values = _per_dataset(_edge_margin)
    return _found(f"by at least {ours}", [value >= 1 for value in values])


def _by_kind(name: str) -> list[np.ndarray]:
    """The entries of Wⱽ for each of `REACHABILITY_KINDS`, from the rows of targets that the paths have."""
    split = dataset(name).split
    rows = split.trained.any(axis=1)
    weights, kinds = trained(name).matrices[1][rows], reachability_kinds(split)[rows]
    return [weights[kinds == kind] for kind in range(5)]


def _figure_2(_: Fetch) -> Finding:
    def separation(name: str) -> float:
        unreachable, observed, *unobserved = _by_kind(name)
        return auc(observed, np.concatenate([unreachable, *unobserved]))

    ours, values = _per_dataset(separation)
    return _found(f"AUC {ours}", [value >= 0.95 for value in values])


def _unobserved_stay_dark(_: Fetch) -> Finding:
    unreachable, observed, *unobserved = (float(weights.mean()) for weights in _by_kind("D2"))
    lead = observed - unreachable
    shares = [(mean - unreachable) / lead if lead >= 0.1 else np.nan for mean in unobserved]
    ours = f"{', '.join(f'{share:.2f}' for share in shares)} for kinds i, ii, iii"
    return _found(ours, [abs(share) <= 0.5 for share in shares])


_EVERY_PAIR = "a valid path for every pair of 3 random DAGs and 3 cyclic graphs, within 2,000 steps"

# fmt: off
CLAIMS = [
    Claim("3a", "Algorithm 1 finds a path from the true matrices (Fact 1)", "guaranteed", _EVERY_PAIR,
          _solves_every_pair(Algorithm1), learned=False),
    Claim("3b", "The hand-built Transformer takes correct steps (Theorem 2)",
          "with probability 1 − ε, for any ε",
          "on a path for every pair of those graphs, with c0 = 2c and c1 = c2 = c, no step errs with over "
          "1e-2, 1e-6, 1e-10 at c = 10, 20, 30", _theorem_2, learned=False),
    Claim("3c", "It can also be made to repeat the source and to stop", "stated; the construction is omitted",
          f"with 1 layer, 1 head and the same width, {_EVERY_PAIR}", _solves_every_pair(HandBuilt.completed),
          learned=False),
    Claim("3d", "The trained simplified model takes steps that Algorithm 1 allows (Theorem 3)",
          "on the observed matrices; informal",
          "with probability 0.95 or more, in each state of the training paths",
          _same_options),
    Claim("3e", "It simulates Algorithm 1 exactly (Theorem 3, read literally)",
          "a random choice among those steps",
          "within 0.05 of a uniform choice, in total variation, wherever Algorithm 1 has one, "
          "on all of D1 to D3", _same_choice),
    Claim("4a", "Eq. 10, as printed, is the gradient", "with the target j left unbound",
          "within 1e-9 of autograd at random weights, with the best j for each entry", _printed_gradient,
          learned=False),
    Claim("4b", "It is, once the softmax is inside the sum over targets", "follows from the loss as printed",
          "within 1e-9 of autograd at random weights, for both matrices", _corrected_gradient, learned=False),
    Claim("4c", "The gradient is zero, positive or negative, as the counts say (Theorem 4)", "three cases",
          "autograd agrees on every entry of both matrices at random weights; −∞ is −50", _theorem_4,
          learned=False),
    Claim("4d", "Wᴹ learns the adjacency matrix (Figure 1)", "edges much higher than non-edges, on D1 to D3",
          "in each row, every edge is 1 or more above every non-edge", _figure_1),
    Claim("4e", "Wⱽ learns the observed reachability matrix (Figure 2)", "satisfactorily, on D1 to D3",
          "AUC of observed pairs against all others 0.95 or more, in the rows of training targets",
          _figure_2),
    Claim("4f", "Wⱽ misses all three kinds of unobserved pair", "their entries stay dark",
          "on D2, on a scale from unreachable (0) to observed (1), each kind's mean lies within 0.5 of 0",
          _unobserved_stay_dark),
]
# fmt: on
