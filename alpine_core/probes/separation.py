"""How well W^M' tells edges from non-edges, and W^V' tells the three kinds of pair apart."""

import numpy as np
import pandas as pd

from alpine_core.data import Split
from alpine_core.data.split import Matrix
from alpine_core.model import GPT
from alpine_core.probes.weights import Floats, adjacency_weights, reachability_weights, some_nodes


def auc(positive: Floats, negative: Floats) -> float:
    """The chance that a positive is above a negative; a tie counts half. NaN if either is empty."""
    if not (len(positive) and len(negative)):
        return float("nan")
    positive, negative = np.sort(positive), np.sort(negative)
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")
    return float(below.mean() / (2 * len(negative)))


def top_share(positive: Floats, negative: Floats) -> float:
    """The share of positives among the largest values, taking as many as there are positives.

    It is also the share of the positives that are among those. A tie goes against the positive.
    """
    if not len(positive):
        return float("nan")
    largest = np.argsort(-np.concatenate([negative, positive]), kind="stable")[: len(positive)]
    return float(np.mean(largest >= len(negative)))


def matched_auc(weights: Floats, positive: Matrix, negative: Matrix) -> float:
    """`auc` among the entries of `weights` whose row and column are equally far apart. NaN if there are none.

    In the paper's random DAGs, the distance between two nodes' numbers says much about whether they are
    joined. This takes that cue away.
    """
    wins = total = 0.0
    for offset in range(1 - len(weights), len(weights)):
        high, low = (weights.diagonal(offset)[kind.diagonal(offset)] for kind in (positive, negative))
        if comparisons := len(high) * len(low):
            wins, total = wins + comparisons * auc(high, low), total + comparisons
    return wins / total if total else float("nan")


def pair_kinds(split: Split, ordered: bool = False) -> dict[str, Matrix]:
    """The entries that the paper compares.

    "edge" and "non-edge" are indexed as W^M' is; "observed", "unobserved" (reachable, but not in R^obs) and
    "unreachable" as W^V' is. With `ordered`, only pairs that could be joined in the paper's random DAGs
    count: those that go from a lower number to a higher one.
    """
    graph, observed = split.graph, split.observed_reachability
    candidates = np.tri(graph.nodes, dtype=bool) if ordered else np.ones_like(observed)  # (target, node)
    return {
        "edge": graph.adjacency,
        "non-edge": candidates.T & ~graph.adjacency & ~np.eye(graph.nodes, dtype=bool),
        "observed": observed,
        "unobserved": graph.reachability & ~observed,
        "unreachable": candidates & ~graph.reachability,
    }


def separation(model: GPT, kinds: dict[str, Matrix]) -> dict[str, float]:
    """Figures 5(f), 6(a) and 8(c) for the graph's `pair_kinds`, with AUCs. NaN for an empty kind."""
    rows = some_nodes(model.nodes)
    by_current, by_target = adjacency_weights(model, rows), reachability_weights(model, rows)
    return table_separation(by_current, by_target, {kind: mask[rows] for kind, mask in kinds.items()})


def table_separation(by_current: Floats, by_target: Floats, kinds: dict[str, Matrix]) -> dict[str, float]:
    """`separation` for any reading of W^M' and W^V', or for the same rows of both and of `kinds`."""
    weights = {kind: (by_current if "edge" in kind else by_target)[mask] for kind, mask in kinds.items()}
    mean = {kind: float(values.mean()) if len(values) else float("nan") for kind, values in weights.items()}
    return {
        "edge_gap": mean["edge"] - mean["non-edge"],
        "edge_auc": auc(weights["edge"], weights["non-edge"]),
        "observed_weight": mean["observed"],
        "unobserved_weight": mean["unobserved"],
        "unreachable_weight": mean["unreachable"],
        "observed_auc": auc(weights["observed"], weights["unreachable"]),
        "unobserved_auc": auc(weights["unobserved"], weights["unreachable"]),
    }


def reachability_aucs(weights: Floats, kinds: dict[str, Matrix]) -> pd.DataFrame:
    """The `plain` and the `matched` AUC of W^V', for each reachable `kind` against unreachable pairs."""
    rest = kinds["unreachable"]
    rows = [
        (kind, auc(weights[kinds[kind]], weights[rest]), matched_auc(weights, kinds[kind], rest))
        for kind in ("observed", "unobserved")
    ]
    return pd.DataFrame(rows, columns=["kind", "plain", "matched"])
