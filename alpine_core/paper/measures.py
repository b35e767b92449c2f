"""How claims measure runs. A `part` picks some rows of a matrix, or some paths."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from alpine_core import probes
from alpine_core.data.split import Matrix
from alpine_core.paper.checks import Finding, within
from alpine_core.paper.claim import Fetch, Measure
from alpine_core.paper.estimates import Estimate, accuracy, over, probed
from alpine_core.probes.separation import table_separation, top_share
from alpine_core.runs import Run, RunSpec

USUAL_READING = "with layer norms"
"""The reading of W^M' and W^V' that the first tests were fixed with, and that a run's history records."""

Cases = Mapping[str, Sequence[RunSpec]] | Mapping[tuple[str, str], Sequence[RunSpec]]
"""The runs of each case, or of each (case, reading of a setting that the paper does not state)."""
Probe = Callable[[str, Run, slice], float]
"""(one of `probes.READINGS`, run, part) -> a value."""
Statistic = Callable[[Any], Any]
"""A value from those of `probes.separation`, or its curve from a run's history, which records them."""

_KEPT = 32  # runs: several claims read the same ones


def each_case(
    cases: Cases,
    estimate: Callable[[list[Run]], Estimate],
    low: float = -np.inf,
    high: float = np.inf,
    style: str = ".3f",
    **finding: Any,
) -> Measure:
    """Whether the `estimate` from the runs of each case is `within` bounds. `finding` is for `Finding.of`."""

    def measure(fetch: Fetch) -> Finding:
        checks = []
        for key, specs in cases.items():
            case, reading = (key, "") if isinstance(key, str) else key
            check = within(case, estimate([*map(fetch, specs)]), low, high, style)
            checks.append(replace(check, reading=reading))
        return Finding.of(checks, **finding)

    return measure


def solved(runs: list[Run]) -> Estimate:
    """Their `accuracy` on all test pairs."""
    return accuracy([run.score for run in runs])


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


def in_weights(cases: Cases, value: Probe, low: float, high: float = np.inf) -> Measure:
    """`each_case` for a `value` of W^M' or W^V', under `each_reading`."""
    return each_reading(
        lambda name: each_case(cases, partial(probed, value=partial(value, name), of="its rows"), low, high)
    )


def in_attention(cases: Cases, value: Callable[[probes.MeanAttention], float], low: float) -> Measure:
    """`each_case` for a `value` of the `attention`."""
    return each_case(
        cases, lambda runs: probed(runs, lambda run, part: value(attention(run, part)), "1,000 paths"), low
    )


def attention(run: Run, part: slice) -> probes.MeanAttention:
    """Over some of 1,000 correct paths for test pairs."""
    paths = probes.held_out_paths(run.split)
    return probes.mean_attention(run.model, paths.take(np.arange(len(paths))[part]))


def on_the_way(mean: probes.MeanAttention) -> float:
    """Attention on the target at the steps that Section 4 models, which leave out the arrival."""
    return mean.by_phase["on the way"]


def _kinds(run: Run, part: slice) -> dict[str, Matrix]:
    return {kind: mask[part] for kind, mask in probes.pair_kinds(run.split, run.spec.ordered).items()}


def separated(value: Statistic, reading: str, run: Run, part: slice) -> float:
    """The `value` for these rows of W^M' and W^V'."""
    found = readings(run)[reading]
    return value(table_separation(found.by_current[part], found.by_target[part], _kinds(run, part)))


def edges_on_top(reading: str, run: Run, part: slice) -> float:
    """The share of edges among the largest entries of W^M', taking as many as there are edges."""
    weights, kinds = readings(run)[reading].by_current[part], _kinds(run, part)
    return top_share(weights[kinds["edge"]], weights[kinds["non-edge"]])


def lead_over(kind: str) -> Statistic:
    """The mean of W^V' on observed pairs, less that on this kind."""
    return lambda found: found["observed_weight"] - found[f"{kind}_weight"]


def unobserved_share(found: Any) -> float:
    """A `Statistic`: the mean of W^V' on unobserved pairs, from unreachable (0) to observed (1)."""
    return share_of_lead(found["unobserved_weight"], found["unreachable_weight"], found["observed_weight"])


RISES = "it ends above 0.1, and its worst fall is at most 0.05 of that last value"


def rises(cases: Cases, gap: Statistic) -> Measure:
    """Whether `gap` grows in training, by the test `RISES`."""

    def worst_fall(run: Run) -> float:
        curve = gap(run.history)
        return float((curve.cummax() - curve).max() / curve.iloc[-1]) if curve.iloc[-1] > 0.1 else np.nan

    return each_case(cases, lambda runs: over([*map(worst_fall, runs)], "run"), high=0.05)


def share_of_lead(value: float, low: float, high: float) -> float:
    """Where `value` lies on a scale from `low` (0) to `high` (1). NaN unless `high` is the higher."""
    return (value - low) / (high - low) if high > low else np.nan
