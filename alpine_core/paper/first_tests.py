"""The tests that we fixed before training, and replaced after seeing their results.

A claim's card shows each beside its successor. They judge a value as it is, with no interval.
"""

from collections.abc import Callable, Mapping

import numpy as np

from alpine_core import probes
from alpine_core.paper.checks import Finding, exact
from alpine_core.paper.claim import Fetch, Measure
from alpine_core.paper.estimates import EVERYTHING, degree_drop
from alpine_core.paper.measures import attention, cosine, share_of_lead
from alpine_core.paper.results import TABLE_1
from alpine_core.paper.studies import BLOCKSWORLD_WIDTHS, SIZES, TOWERS, blocks, dag
from alpine_core.runs import Run, RunSpec


def _test(
    specs: Mapping[str, RunSpec], value: Callable[[Run], float], low: float, high: float = np.inf
) -> Measure:
    def measure(fetch: Fetch) -> Finding:
        values = {case: value(fetch(spec)) for case, spec in specs.items()}
        return Finding.of(exact(case, f"{each:.3f}", low <= each <= high) for case, each in values.items())

    return measure


def _sizes(*sizes: int) -> dict[str, RunSpec]:
    return {f"{nodes} nodes": dag(nodes) for nodes in sizes}


def _table_1(fetch: Fetch) -> Finding:
    misses = {nodes: cosine(fetch(dag(nodes)), True) - value for nodes, value in TABLE_1.items()}
    return Finding.of(exact(f"{n} nodes", f"{miss:+.3f}", abs(miss) <= 0.05) for n, miss in misses.items())


def _last(run: Run, column: str) -> float:
    return float(run.history[column].iloc[-1])


def _on_target(run: Run) -> float:
    return attention(run, EVERYTHING).on_target


def _edge_auc(run: Run) -> float:
    return _last(run, "edge_auc")


def _lead(run: Run) -> float:
    return _last(run, "observed_weight") - _last(run, "unreachable_weight")


def _share(run: Run) -> float:
    return share_of_lead(
        *(_last(run, f"{kind}_weight") for kind in ("unobserved", "unreachable", "observed"))
    )


def _drop(run: Run) -> float:
    return degree_drop([run.score]).value


def _towers(run: Run) -> float:
    weights, apart = probes.reachability_weights(run.model), ~np.eye(run.graph.nodes, dtype=bool)
    towers = np.arange(run.graph.nodes) < TOWERS
    return probes.auc(weights[apart & ~towers], weights[apart & towers])


_SMALL, _WIDEST = _sizes(100, 200), {"width 120": blocks()}
_WIDTHS = {f"width {width}": blocks(width=width) for width in BLOCKSWORLD_WIDTHS}

FIRST = {
    "5.3b": ("0.8 or more, counting the arrival", _test(_SMALL, _on_target, 0.8)),
    "5.4a": ("each cosine within 0.05 of the paper's, either way", _table_1),
    "5.4b": ("AUC of edges against non-edges 0.95 or more", _test(_sizes(100), _edge_auc, 0.95)),
    "5.5a": ("the means differ by 0.1 or more", _test(_SMALL, _lead, 0.1)),
    "5.5b": (
        "AUC of observed against unreachable pairs 0.8 or more",
        _test(_SMALL, lambda run: _last(run, "observed_auc"), 0.8),
    ),
    "5.5c": ("within 0.5 of 0 on that scale", _test(_SMALL, _share, -0.5, 0.5)),
    "5.5e": ("a drop of 0.15 or more at every size, with 1 head", _test(_sizes(*SIZES[1:]), _drop, 0.15)),
    "5.5f": (
        "that drop for 6 layers and 6 heads, however few its pairs",
        _test({"100 nodes": dag(100, layers=6, heads=6)}, _drop, 0.15),
    ),
    "6b": ("0.98 or more after 10,000 steps", _test(_WIDTHS, lambda run: run.accuracy, 0.98)),
    "6d": ("0.8 or more after 10,000 steps, counting the arrival", _test(_WIDEST, _on_target, 0.8)),
    "6e": ("AUC 0.99 or more after 10,000 steps", _test(_WIDEST, _edge_auc, 0.99)),
    "6g": ("AUC 0.8 or more of single entries, after 10,000 steps", _test(_WIDEST, _towers, 0.8)),
}
"""claim -> (threshold, measure)."""
