"""A measured value, with its 95% interval and what it rests on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from alpine_core.data.split import FEW_PAIRS
from alpine_core.evaluation import Score, over_graphs
from alpine_core.runs import Run
from alpine_core.words import counted

EVERYTHING = slice(None)
PARTS = 10
_NORMAL = 1.96


@dataclass(frozen=True)
class Estimate:
    """A value.

    Attributes:
        sample: what it rests on, in words.
        margin: half the width of its 95% interval; 0 for a value that has none.
        few: whether it rests on too few pairs to be judged.
    """

    value: float
    sample: str = ""
    margin: float = 0.0
    few: bool = False


def over(values: ArrayLike, unit: str, weights: ArrayLike = 1.0) -> Estimate:
    """The mean of one value for each graph or seed, with Student's interval if there are several."""
    mean, low, _ = over_graphs(values, weights)
    count = np.count_nonzero(np.broadcast_to(weights, np.shape(values)))
    return Estimate(mean, counted(int(count), unit), float(np.nan_to_num(mean - low)))


def probed(runs: Sequence[Run], value: Callable[[Run, slice], float], of: str) -> Estimate:
    """The mean over runs of `value(run, part)`, where `part` picks some of the rows or paths that it is `of`.

    One run has an interval from the spread among `PARTS` interleaved parts, which says nothing of other runs.
    """
    whole = over([value(run, EVERYTHING) for run in runs], "run")
    if len(runs) > 1:
        return whole
    parts = np.array([value(runs[0], slice(start, None, PARTS)) for start in range(PARTS)])
    return Estimate(whole.value, f"1 run, over {of}", over(parts, "part", np.isfinite(parts)).margin)


def _pooled(
    values: Sequence[float], parts: Sequence[Score], margin: float, unit: str = "run", kind: str = "pairs"
) -> Estimate:
    """The mean `over` graphs, each weighted by the pairs of its part. A lone graph has this `margin`."""
    pairs = [part.pairs for part in parts]
    found = over(values, unit, pairs)
    sample = f"{found.sample}, {sum(pairs):,} {kind}"
    return Estimate(found.value, sample, margin if len(parts) == 1 else found.margin, sum(pairs) < FEW_PAIRS)


def _variance(score: Score) -> float:
    """Of its accuracy, taking the test pairs as a sample."""
    return score.accuracy * (1 - score.accuracy) / max(1, score.pairs)


def accuracy(scores: Sequence[Score], *degrees: str) -> Estimate:
    """Accuracy on these degrees, or on all. The interval is over graphs, or over the pairs of a lone one."""
    parts = [score.where(*degrees) for score in scores]
    return _pooled([part.accuracy for part in parts], parts, _NORMAL * _variance(parts[0]) ** 0.5)


def fall(first: Score, second: Score) -> Estimate:
    """How far accuracy falls from some test pairs to others, with an interval over both sets of pairs."""
    margin = _NORMAL * (_variance(first) + _variance(second)) ** 0.5
    few = min(first.pairs, second.pairs) < FEW_PAIRS
    return Estimate(
        first.accuracy - second.accuracy, f"{first.pairs:,} and {second.pairs:,} pairs", margin, few
    )


def degree_drop(scores: Sequence[Score]) -> Estimate:
    """Accuracy on degrees 0 and 1 less that on the hard pairs. A graph's weight is its hard pairs."""
    easy, hard = ([score.where(*degrees) for score in scores] for degrees in (("0", "1"), ("2", "3+")))
    drops = [fall(*parts) for parts in zip(easy, hard, strict=True)]
    return _pooled([drop.value for drop in drops], hard, drops[0].margin, kind="hard pairs")


def gain(before: Sequence[Score], after: Sequence[Score], *degrees: str) -> Estimate:
    """The change in accuracy between two models of each graph, which share its test pairs.

    The interval is over graphs. On one graph it is over the sampled answers, and so leaves out how another
    seed would have trained either model.
    """
    old, new = ([score.where(*degrees) for score in scores] for scores in (before, after))
    variance = old[0].variance + new[0].variance
    gains = [b.accuracy - a.accuracy for a, b in zip(old, new, strict=True)]
    return _pooled(gains, old, _NORMAL * variance**0.5, "graph")
