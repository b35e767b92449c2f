"""The tests that we fixed before training, and replaced after seeing their results.

A claim's card shows each beside its successor. They judge a value as it is, with no interval.
"""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from alpine_core import probes
from alpine_core.paper import measures
from alpine_core.paper.checks import Finding, exact
from alpine_core.paper.claim import Fetch, Measure
from alpine_core.paper.estimates import EVERYTHING, Estimate, degree_drop
from alpine_core.paper.measures import Cases, Statistic, each_case, lead_over, unobserved_share
from alpine_core.paper.results import TABLE_1
from alpine_core.paper.studies import BLOCKSWORLD_WIDTHS, SIZES, TOWERS, blocks, dag
from alpine_core.runs import Run


def _test(cases: Cases, value: Callable[[Run], float], low: float, high: float = np.inf) -> Measure:
    return each_case(cases, lambda runs: Estimate(value(runs[0])), low, high)


def _at_the_end(cases: Cases, value: Statistic, low: float, high: float = np.inf) -> Measure:
    return _test(cases, lambda run: value(run.history.iloc[-1]), low, high)


def _sizes(*sizes: int) -> Cases:
    return {f"{nodes} nodes": [dag(nodes)] for nodes in sizes}


def _table_1(fetch: Fetch) -> Finding:
    misses = {nodes: measures.cosine(fetch(dag(nodes)), True) - value for nodes, value in TABLE_1.items()}
    return Finding.of(exact(f"{n} nodes", f"{miss:+.3f}", abs(miss) <= 0.05) for n, miss in misses.items())


def _on_target(run: Run) -> float:
    return measures.attention(run, EVERYTHING).on_target


def _drop(run: Run) -> float:
    return degree_drop([run.score]).value


def _towers(run: Run) -> float:
    weights, apart = probes.reachability_weights(run.model), ~np.eye(run.graph.nodes, dtype=bool)
    towers = np.arange(run.graph.nodes) < TOWERS
    return probes.auc(weights[apart & ~towers], weights[apart & towers])


_SMALL, _WIDEST = _sizes(100, 200), {"width 120": [blocks()]}
_WIDTHS = {f"width {width}": [blocks(width=width)] for width in BLOCKSWORLD_WIDTHS}
_EDGE_AUC = itemgetter("edge_auc")

FIRST = {
    "5.3b": ("0.8 or more, counting the arrival", _test(_SMALL, _on_target, 0.8)),
    "5.4a": ("each cosine within 0.05 of the paper's, either way", _table_1),
    "5.4b": ("AUC of edges against non-edges 0.95 or more", _at_the_end(_sizes(100), _EDGE_AUC, 0.95)),
    "5.5a": ("the means differ by 0.1 or more", _at_the_end(_SMALL, lead_over("unreachable"), 0.1)),
    "5.5b": (
        "AUC of observed against unreachable pairs 0.8 or more",
        _at_the_end(_SMALL, itemgetter("observed_auc"), 0.8),
    ),
    "5.5c": ("within 0.5 of 0 on that scale", _at_the_end(_SMALL, unobserved_share, -0.5, 0.5)),
    "5.5e": ("a drop of 0.15 or more at every size, with 1 head", _test(_sizes(*SIZES[1:]), _drop, 0.15)),
    "5.5f": (
        "that drop for 6 layers and 6 heads, however few its pairs",
        _test({"100 nodes": [dag(100, layers=6, heads=6)]}, _drop, 0.15),
    ),
    "6b": ("0.98 or more after 10,000 steps", _test(_WIDTHS, lambda run: run.accuracy, 0.98)),
    "6d": ("0.8 or more after 10,000 steps, counting the arrival", _test(_WIDEST, _on_target, 0.8)),
    "6e": ("AUC 0.99 or more after 10,000 steps", _at_the_end(_WIDEST, _EDGE_AUC, 0.99)),
    "6g": ("AUC 0.8 or more of single entries, after 10,000 steps", _test(_WIDEST, _towers, 0.8)),
}
"""claim -> (threshold, measure)."""
