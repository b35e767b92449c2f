"""Section 6's claims, about Blocksworld with four blocks, under each reading of its unstated settings."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np

from alpine_core import probes
from alpine_core.paper import measures
from alpine_core.paper.claim import Claim, stated
from alpine_core.paper.estimates import Estimate, over
from alpine_core.paper.first_tests import FIRST
from alpine_core.paper.measures import RISES, Cases, each_case, in_weights, rises, solved
from alpine_core.paper.studies import BLOCKSWORLD_READINGS, BLOCKSWORLD_WIDTHS, TOWERS
from alpine_core.runs import Run


def _cases(widths: Sequence[int]) -> Cases:
    return {
        (f"width {width}", reading): specs[width]
        for width in widths
        for reading, specs in BLOCKSWORLD_READINGS.items()
        if width in specs
    }


def _delay(runs: list[Run]) -> Estimate:
    """The steps to an accuracy of 0.5 of the first half of `runs`, less those of the second half."""
    late, early = np.reshape([run.history.query("accuracy >= 0.5")["step"].min() for run in runs], (2, -1))
    return over(late - early, "seed")


def _dark_columns(reading: str, run: Run, part: slice) -> float:
    weights, apart = measures.readings(run)[reading].by_target, ~np.eye(run.graph.nodes, dtype=bool)
    columns = weights[part].mean(axis=0, where=apart[part])
    return probes.auc(columns[TOWERS:], columns[:TOWERS])


def _in(section: str, figure: str) -> Callable[..., Claim]:
    return stated(f"ALPINE, Section 6.1 and Figure {figure}", "blocksworld", section)


_EVERY_WIDTH, _WIDEST = _cases(BLOCKSWORLD_WIDTHS), _cases(BLOCKSWORLD_WIDTHS[-1:])
_NARROW_AND_WIDE = {
    (f"width {narrow} against {wide}", reading): specs[narrow] + specs[wide]
    for narrow, wide in pairwise(BLOCKSWORLD_WIDTHS)
    for reading, specs in BLOCKSWORLD_READINGS.items()
    if narrow in specs
}
_FRESH = (
    "At 3,000 steps, all runs but the first seed's on self-avoiding walks came after this test was fixed."
)

# fmt: off
CLAIMS = [
    _in("Does it learn to stack?", "7(d)")(
        "6b", "Blocksworld is solved at widths 30, 60 and 120", "near 100%",
        "0.95 or more, the level that the paper takes as high on random graphs",
        each_case(_EVERY_WIDTH, solved, 0.95), first=FIRST["6b"], note=_FRESH),
    _in("Does it learn to stack?", "7(d)")(
        "6c", "A narrower model learns it later", "a longer time to converge",
        "the steps until accuracy passes 0.5, less those of the next wider model, are above 0",
        each_case(_NARROW_AND_WIDE, _delay, 1, style=",.0f")),
    _in("Attention", "7(c)")(
        "6d", "Almost all attention is on the target", "almost all, at width 120",
        "0.8 or more on the way, as in 5.3b",
        measures.in_attention(_WIDEST, measures.on_the_way, 0.8), first=FIRST["6d"], note=_FRESH),
    _in("The moves", "7(b)")(
        "6e", "Wᴹ′ is the adjacency matrix", "almost perfectly aligned, at width 120",
        "of its largest entries, as many as there are moves, 0.8 or more are moves, as in 5.4b",
        in_weights(_WIDEST, measures.edges_on_top, 0.8), first=FIRST["6e"], note=_FRESH),
    _in("The way to the goal", "7(e)")(
        "6f", "The gap between edges and non-edges grows in training", "it keeps growing, for all models",
        RISES, rises(_EVERY_WIDTH, itemgetter("edge_gap"))),
    _in("The way to the goal", "8(b)")(
        "6g", "Wⱽ′ is dark for the towers, which no path passes through", "its first 24 columns are dark",
        "AUC of the other columns' means against theirs 0.8 or more, off the diagonal",
        in_weights(_WIDEST, _dark_columns, 0.8), first=FIRST["6g"], note=_FRESH),
    _in("The way to the goal", "8(c)")(
        "6h", "The gap between observed and unobserved pairs grows in training",
        "it keeps growing, for all models", RISES, rises(_EVERY_WIDTH, measures.lead_over("unobserved")),
        note="A dash is a gap that does not end above 0.1. A run records this curve with only one of our "
             "readings of the weights, so we cannot rule out the probe."),
]
# fmt: on
