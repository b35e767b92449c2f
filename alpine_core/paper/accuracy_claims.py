"""Section 5.2's claims, about the accuracy of GPTs on random DAGs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from alpine_core.paper.checks import Finding, within
from alpine_core.paper.claim import Claim, Fetch, Measure, stated
from alpine_core.paper.estimates import fall, gain
from alpine_core.paper.measures import each_case, solved
from alpine_core.paper.studies import CELLS, FIVE_GRAPHS, LONG_STEPS, SIZES, dag, in_words
from alpine_core.runs import RunSpec

STABLE = 0.02


def _in_range(sizes: Sequence[int], low: float, high: float = np.inf, most: bool = False) -> Measure:
    """Every cell of these sizes. The smallest model has five graphs."""
    cells = [spec for spec in CELLS if spec.nodes in sizes]
    cases = {in_words(spec): FIVE_GRAPHS if spec in FIVE_GRAPHS else [spec] for spec in cells}
    return each_case(cases, solved, low, high, most=most)


def _falls_with_size(fetch: Fetch) -> Finding:
    checks = []
    for case, layers in {"1 layer": 1, "3 layers": 3}.items():
        scores = [fetch(dag(nodes, layers=layers)).score for nodes in SIZES]
        steady = np.diff([score.accuracy for score in scores]).max() <= 0.01
        checks.append(within(case, fall(scores[0], scores[-1]), 0.05).given(steady, "it rises on the way"))
    return Finding.of(checks)


def _change(setting: str, specs: Iterable[RunSpec], low: float, high: float = np.inf) -> Measure:
    """Each of `specs` against the same run with the usual value of `setting`."""
    cases = {in_words(spec): [replace(spec, **{setting: getattr(RunSpec, setting)}), spec] for spec in specs}
    return each_case(cases, lambda runs: gain([runs[0].score], [runs[1].score]), low, high, "+.3f")


_claim = stated("ALPINE, Section 5.2 and Figure 3", "accuracy", "Layers and heads")
_WIDTH = ("accuracy", "Is width the limit?")
_LONG = {f"1 layer, {LONG_STEPS:,} steps": [dag(500, "fast", steps=LONG_STEPS)]}
_DEEP = [spec for spec in CELLS if spec.layers > 1]

# fmt: off
CLAIMS = [
    _claim("5.2a", "Small graphs are solved", "consistently above 0.95 at 100 and 200 nodes",
           "each model scores 0.95 or more", _in_range(SIZES[:2], 0.95)),
    _claim("5.2b", "Accuracy dips at 300 nodes", "0.91 to 0.95", "each model rounds into that range",
           _in_range([300], 0.905, 0.955)),
    _claim("5.2c", "It falls further at 400 and 500 nodes", "0.80 to 0.90 in most cases",
           "most models round into that range", _in_range(SIZES[3:], 0.795, 0.905, most=True)),
    _claim("5.2d", "Accuracy falls as the graph grows", "a tendency",
           "by 0.05 or more from 100 to 500 nodes, and no size is over 0.01 above the one before",
           _falls_with_size),
    _claim("5.2e", "More heads change little", "relatively stable", f"6 heads are within {STABLE} of 1 head",
           _change("heads", [spec for spec in CELLS if spec.heads > 1 and spec.layers == 1], -STABLE, STABLE),
           learned=False),
    _claim("5.2f", "More layers change little on small graphs", "relatively stable at 100 and 200 nodes",
           f"a deeper model is within {STABLE} of the same with 1 layer",
           _change("layers", [spec for spec in _DEEP if spec.nodes in SIZES[:2]], -STABLE, STABLE),
           learned=False),
    _claim("5.2g", "More layers help a little on large graphs", "3 to 6 layers slightly above 1 and 2",
           "a deeper model is 0.005 or more above 1 layer, at 300 to 500 nodes",
           _change("layers", [spec for spec in _DEEP if spec.nodes in SIZES[2:]], 0.005)),
    _claim("5.2h", "A wider model does better on a large graph", "argued; only width 120 is run",
           "at 500 nodes, width 240 is 0.02 or more above width 120",
           _change("width", [dag(500, width=240)], 0.02), where="ALPINE, Sections 5.2 and 5.6",
           evidence=_WIDTH),
    Claim("5.2i", "No training makes width 120 good at 500 nodes",
          "only that its own training does not, even with 6 layers and 6 heads",
          "longer training with our recipe stays below 0.95",
          each_case(_LONG, solved, high=0.95, recipe="fast"), learned=False,
          where="ALPINE, Figure 3", evidence=_WIDTH),
]
# fmt: on
