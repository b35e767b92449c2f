"""Section 6's claims, about Blocksworld with four blocks, under each reading of its unstated settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from alpine_core import probes
from alpine_core.paper import measures
from alpine_core.paper.checks import Finding, within
from alpine_core.paper.claim import Claim, Fetch, Measure
from alpine_core.paper.estimates import Estimate, accuracy, over, probed
from alpine_core.paper.first_tests import FIRST
from alpine_core.paper.studies import BLOCKSWORLD_READINGS, BLOCKSWORLD_WIDTHS, TOWERS
from alpine_core.runs import Run

WIDEST = BLOCKSWORLD_WIDTHS[-1:]


def _each(
    estimate: Callable[[list[Run]], Estimate],
    low: float = -np.inf,
    high: float = np.inf,
    widths: Sequence[int] = BLOCKSWORLD_WIDTHS,
) -> Measure:
    return lambda fetch: Finding.of(
        replace(within(f"width {width}", estimate([*map(fetch, specs[width])]), low, high), reading=reading)
        for width in widths
        for reading, specs in BLOCKSWORLD_READINGS.items()
        if width in specs
    )


def _weights(value: measures.Probe, low: float) -> Measure:
    return measures.each_reading(
        lambda reading: _each(
            partial(probed, value=partial(value, reading), of="its rows"), low, widths=WIDEST
        )
    )


def _narrow_is_slower(fetch: Fetch) -> Finding:
    def halfway(run: Run) -> float:
        return run.history.query("accuracy >= 0.5")["step"].min()

    checks = []
    for narrow, wide in pairwise(BLOCKSWORLD_WIDTHS):
        for reading, specs in BLOCKSWORLD_READINGS.items():
            if narrow in specs:
                late, early = (
                    np.array([halfway(fetch(s)) for s in specs[width]]) for width in (narrow, wide)
                )
                check = within(f"width {narrow} against {wide}", over(late - early, "seed"), 1, style=",.0f")
                checks.append(replace(check, reading=reading))
    return Finding.of(checks)


def _rises(gap: Callable[[pd.DataFrame], pd.Series]) -> Measure:
    return _each(lambda runs: over([measures.worst_fall(gap(run.history)) for run in runs], "run"), high=0.05)


def _dark_columns(reading: str, run: Run, part: slice) -> float:
    weights, apart = measures.readings(run)[reading].by_target, ~np.eye(run.graph.nodes, dtype=bool)
    columns = weights[part].mean(axis=0, where=apart[part])
    return probes.auc(columns[TOWERS:], columns[:TOWERS])


def _in(section: str, figure: str) -> Callable[..., Claim]:
    where = f"ALPINE, Section 6.1 and Figure {figure}"
    return partial(Claim, kind="paper", where=where, evidence=("blocksworld", section))


_RISES = "it ends above 0.1, and its worst fall is at most 0.05 of that last value"
_FRESH = (
    "At 3,000 steps, all runs but the first seed's on self-avoiding walks came after this test was fixed."
)

# fmt: off
CLAIMS = [
    _in("Does it learn to stack?", "7(d)")(
        "6b", "Blocksworld is solved at widths 30, 60 and 120", "near 100%",
        "0.95 or more, the level that the paper takes as high on random graphs",
        _each(lambda runs: accuracy([run.score for run in runs]), 0.95), first=FIRST["6b"], note=_FRESH),
    _in("Does it learn to stack?", "7(d)")(
        "6c", "A narrower model learns it later", "a longer time to converge",
        "the steps until accuracy passes 0.5, less those of the next wider model, are above 0",
        _narrow_is_slower),
    _in("Attention", "7(c)")(
        "6d", "Almost all attention is on the target", "almost all, at width 120",
        "0.8 or more on the way, as in 5.3b",
        _each(partial(probed, value=measures.on_the_way, of=measures.PATHS), 0.8, widths=WIDEST),
        first=FIRST["6d"], note=_FRESH),
    _in("The moves", "7(b)")(
        "6e", "Wᴹ′ is the adjacency matrix", "almost perfectly aligned, at width 120",
        "of its largest entries, as many as there are moves, 0.8 or more are moves, as in 5.4b",
        _weights(measures.edges_on_top, 0.8), first=FIRST["6e"], note=_FRESH),
    _in("The way to the goal", "7(e)")(
        "6f", "The gap between edges and non-edges grows in training", "it keeps growing, for all models",
        _RISES, _rises(lambda history: history["edge_gap"])),
    _in("The way to the goal", "8(b)")(
        "6g", "Wⱽ′ is dark for the towers, which no path passes through", "its first 24 columns are dark",
        "AUC of the other columns' means against theirs 0.8 or more, off the diagonal",
        _weights(_dark_columns, 0.8), first=FIRST["6g"], note=_FRESH),
    _in("The way to the goal", "8(c)")(
        "6h", "The gap between observed and unobserved pairs grows in training",
        "it keeps growing, for all models", _RISES,
        _rises(lambda history: history["observed_weight"] - history["unobserved_weight"]),
        note="A dash is a gap that does not end above 0.1. A run records this curve with only one of our "
             "readings of the weights, so we cannot rule out the probe."),
]
# fmt: on
