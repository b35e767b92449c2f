"""What the claims read from inside a 1-layer GPT. A `part` picks some rows of a matrix, or some paths."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from alpine_core import probes
from alpine_core.paper.checks import Finding
from alpine_core.paper.claim import Fetch, Measure
from alpine_core.probes.weights import Floats
from alpine_core.runs import Run

USUAL_READING = "with layer norms"
"""The reading of W^M' and W^V' that the first tests were fixed with, and that a run's history records."""

Probe = Callable[[str, Run, slice], float]
"""(one of `probes.READINGS`, run, part) -> a value."""

PATHS = "1,000 paths"
"""What `attention` is over."""

_KEPT = 32  # runs: several claims read the same ones


@lru_cache(_KEPT)
def readings(run: Run) -> dict[str, probes.Reading]:
    """`probes.readings` of a run."""
    return probes.readings(run.model, run.graph)


@lru_cache(_KEPT)
def cosine(run: Run, norms: bool) -> float:
    """`probes.additivity` of a run."""
    return probes.additivity(run.model, norms=norms)


def each_reading(test: Callable[[str], Measure]) -> Measure:
    """`test` under the usual reading, with what it finds under each."""

    def measure(fetch: Fetch) -> Finding:
        found = {reading: test(reading)(fetch) for reading in probes.READINGS}
        return replace(found[USUAL_READING], probes=found)

    return measure


def attention(run: Run, part: slice) -> probes.MeanAttention:
    """Over some of 1,000 correct paths for test pairs."""
    paths = probes.held_out_paths(run.split)
    return probes.mean_attention(run.model, paths.take(np.arange(len(paths))[part]))


def on_the_way(run: Run, part: slice) -> float:
    """Attention on the target at the steps that Section 4 models, which leave out the arrival."""
    return attention(run, part).by_phase["on the way"]


def entries(reading: str, run: Run, part: slice, *kinds: str) -> list[Floats]:
    """The entries of W^M' or W^V' for each of these `pair_kinds`."""
    found, masks = readings(run)[reading], probes.pair_kinds(run.split, run.spec.ordered)
    return [
        (found.by_current if "edge" in kind else found.by_target)[part][masks[kind][part]] for kind in kinds
    ]


def edges_on_top(reading: str, run: Run, part: slice) -> float:
    """The share of edges among the largest entries of W^M', taking as many as there are edges."""
    return probes.top_share(*entries(reading, run, part, "edge", "non-edge"))


def worst_fall(series: pd.Series) -> float:
    """Its largest fall from an earlier value, as a share of its last. NaN unless that is above 0.1."""
    last = series.iloc[-1]
    return float((series.cummax() - series).max() / last) if last > 0.1 else np.nan


def share_of_lead(value: float, low: float, high: float) -> float:
    """Where `value` lies on a scale from `low` (0) to `high` (1). NaN unless `high` is the higher."""
    return (value - low) / (high - low) if high > low else np.nan
