"""The claims of Sections 3 and 4. They need no stored run: each is measured on the spot."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import torch

from alpine_core.data import reachability_kinds
from alpine_core.evaluation.steps import correct_paths, verdict_counts, worst_errors
from alpine_core.graphs import Graph, random_dag, random_digraph
from alpine_core.model import Algorithm1, Planner
from alpine_core.model.hand_built import HandBuilt
from alpine_core.model.simplified import Counts, Simplified
from alpine_core.paper.checks import Check, Finding, exact
from alpine_core.paper.claim import Fetch, Measure, stated
from alpine_core.paper.measures import share_of_lead
from alpine_core.paper.ten_nodes import DATASETS, GRAPH, compared, dataset, trained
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


def _found(checks: Iterable[Check]) -> Finding:
    return Finding.of(checks, "none")


def _per_dataset(value: Callable[[str], float], low: float) -> Measure:
    def check(name: str) -> Check:
        found = value(name)
        return exact(name, f"{found:.3f}", found >= low, f"{len(dataset(name).paths)} training paths")

    return lambda _: _found(map(check, DATASETS))


def _solves_every_pair(planner: Callable[[np.ndarray, np.ndarray], Planner]) -> Measure:
    def measure(_: Fetch) -> Finding:
        counts = pd.DataFrame(
            [verdict_counts(planner(g.adjacency, g.reachability), g, PATIENCE) for g in _graphs()]
        ).sum()
        valid, pairs = counts["valid"], counts.sum()
        return _found(
            [exact("valid paths", f"{valid} of {pairs}", valid == pairs, f"{len(_graphs())} graphs")]
        )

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
    sample = f"{sum(len(paths) for _, paths in cases)} paths"
    return _found(exact(f"c = {c}", f"{errors[c]:.0e}", errors[c] <= BOUNDS[c], sample) for c in BOUNDS)


def _least_allowed(name: str) -> float:
    states = compared(name)
    return states["allowed"][_counts(name).states.numpy()[states["current"], states["target"]] > 0].min()


def _same_choice(_: Fetch) -> Finding:
    distances = pd.concat(map(compared, DATASETS))["distance"]
    worst = distances.max()
    return _found([exact("the worst state", f"{worst:.3f}", worst <= 0.05, f"{len(distances)} states")])


def _counts(name: str) -> Counts:
    return Counts.of(dataset(name).paths, GRAPH.nodes)


def _random_models() -> list[tuple[Simplified, Counts]]:
    return [(Simplified(GRAPH.nodes, seed), _counts(name)) for name in DATASETS for seed in SEEDS]


def _agrees(error: float) -> Finding:
    models = f"{len(DATASETS) * len(SEEDS)} random models"
    return _found([exact("the largest error", f"{error:.3g}", error <= 1e-9, models)])


def _printed_gradient(_: Fetch) -> Finding:
    def miss(model: Simplified, counts: Counts) -> float:
        printed = torch.stack([model.printed_gradient(counts, j) for j in range(model.nodes)])
        return float((printed - model.autograd(counts)[0]).abs().amin(0).max())

    return _agrees(max(miss(*case) for case in _random_models()))


def _corrected_gradient(_: Fetch) -> Finding:
    error = max(
        float((ours - true).abs().max())
        for model, counts in _random_models()
        for ours, true in zip(model.gradient(counts), model.autograd(counts), strict=True)
    )
    return _agrees(error)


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
    return _found(
        exact(f"case {name}", f"{sum(case):,} agree", case and all(case), f"{len(case):,} entries")
        for name, case in zip(("i", "ii", "iii"), right, strict=True)
    )


def _edge_margin(name: str) -> float:
    rows = zip(trained(name).matrices[0], GRAPH.adjacency, strict=True)
    return min(float(row[edges].min() - row[~edges].max()) for row, edges in rows if edges.any())


def _by_kind(name: str) -> list[np.ndarray]:
    """The entries of Wⱽ for each of `REACHABILITY_KINDS`, from the rows of targets that the paths have."""
    split = dataset(name).split
    rows = split.trained.any(axis=1)
    weights, kinds = trained(name).matrices[1][rows], reachability_kinds(split)[rows]
    return [weights[kinds == kind] for kind in range(5)]


def _observed_auc(name: str) -> float:
    unreachable, observed, *unobserved = _by_kind(name)
    return auc(observed, np.concatenate([unreachable, *unobserved]))


def _unobserved_stay_dark(bound: float) -> Measure:
    def measure(_: Fetch) -> Finding:
        unreachable, observed, *unobserved = _by_kind("D2")
        checks = []
        for kind, weights in zip(("i", "ii", "iii"), unobserved, strict=True):
            share = share_of_lead(weights.mean(), unreachable.mean(), observed.mean())
            checks.append(
                exact(f"kind {kind}", f"{share:.2f}", abs(share) <= bound, f"{len(weights)} entries")
            )
        return _found(checks)

    return measure


_EVERY_PAIR = "a valid path for every pair of 3 random DAGs and 3 cyclic graphs, within 2,000 steps"
_GRADIENT, _FIGURE_2 = "The gradient counts steps", "Figure 2: only observed reachability is learned"

# fmt: off
CLAIMS = [
    stated("ALPINE, Fact 1", "by_hand", "Algorithm 1")(
        "3a", "Algorithm 1 finds a path from the true matrices", "guaranteed", _EVERY_PAIR,
        _solves_every_pair(Algorithm1), learned=False),
    stated("ALPINE, Theorem 2", "by_hand", "Checked on every pair")(
        "3b", "The hand-built Transformer takes correct steps", "with probability 1 − ε, for any ε",
        "on a path for every pair of those graphs, with c0 = 2c and c1 = c2 = c, no step errs with over "
        "1e-2, 1e-6, 1e-10 at c = 10, 20, 30", _theorem_2, learned=False),
    stated("ALPINE, the proof of Theorem 2", "by_hand", "The two cases that the proof omits")(
        "3c", "It can also be made to repeat the source and to stop", "stated; the construction is omitted",
        f"with 1 layer, 1 head and the same width, {_EVERY_PAIR}", _solves_every_pair(HandBuilt.completed),
        learned=False),
    stated("ALPINE, Theorem 3", "gradient_descent", "Is it Algorithm 1?")(
        "3d", "The trained simplified model takes steps that Algorithm 1 allows",
        "on the observed matrices; informal",
        "with probability 0.95 or more, in the worst state of the training paths",
        _per_dataset(_least_allowed, 0.95)),
    stated("ALPINE, Theorem 3", "gradient_descent", "Is it Algorithm 1?", "ours")(
        "3e", "It simulates Algorithm 1 exactly", "no more than that it does so informally",
        "within 0.05 of a uniform choice, in total variation, wherever Algorithm 1 has one, on D1 to D3",
        _same_choice),
    stated("ALPINE, Eq. 10", "gradient_descent", _GRADIENT, "erratum")(
        "4a", "Eq. 10, as printed, is the gradient", "with the target j left unbound",
        "within 1e-9 of autograd at random weights, with the best j for each entry", _printed_gradient,
        learned=False, note="A misprint: the theorem that rests on it is 4c."),
    stated("ALPINE, Eq. 10", "gradient_descent", _GRADIENT, "erratum")(
        "4b", "It is, once the softmax is inside the sum over targets", "follows from the loss as printed",
        "within 1e-9 of autograd at random weights, for both matrices", _corrected_gradient, learned=False),
    stated("ALPINE, Theorem 4", "gradient_descent", _GRADIENT)(
        "4c", "The gradient is zero, positive or negative, as the counts say", "three cases",
        "autograd agrees on every entry of both matrices at random weights; −∞ is −50", _theorem_4,
        learned=False),
    stated("ALPINE, Section 4 and Figure 1", "gradient_descent", "Figure 1: the edges are learned")(
        "4d", "Wᴹ learns the adjacency matrix", "edges much higher than non-edges, on D1 to D3",
        "in each row, every edge is 1 or more above every non-edge", _per_dataset(_edge_margin, 1)),
    stated("ALPINE, Section 4 and Figure 2", "gradient_descent", _FIGURE_2)(
        "4e", "Wⱽ learns the observed reachability matrix", "satisfactorily, on D1 to D3",
        "AUC of observed pairs against all others 0.95 or more, in the rows of training targets",
        _per_dataset(_observed_auc, 0.95)),
    stated("ALPINE, Section 4 and Figure 2", "gradient_descent", _FIGURE_2)(
        "4f", "Wⱽ misses all three kinds of unobserved pair", "their entries stay dark",
        "on D2, on a scale from unreachable (0) to observed (1), each kind's mean is within 0.25 of 0, as in "
        "5.5c", _unobserved_stay_dark(0.25),
        first=("within 0.5 of 0 on that scale", _unobserved_stay_dark(0.5)),
        note="This training has no chance in it, so there is no fresh seed to try."),
]
# fmt: on
