"""Scores as tidy tables, one row for each point of a figure, pooled over graphs and with intervals."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from alpine_core.data import DEGREES, Split
from alpine_core.evaluation.judge import VERDICTS
from alpine_core.evaluation.scores import Score, affordable, estimate
from alpine_core.model import baselines

Scores = Score | Sequence[Score]
"""The score on one graph, or one for each of several."""


def _each(scores: Scores) -> Sequence[Score]:
    return [scores] if isinstance(scores, Score) else scores


def pool(scores: Iterable[Score]) -> Score:
    """One score over the test pairs of several graphs. Every pair weighs the same."""
    return Score(pd.concat([score.counts for score in scores], ignore_index=True))


def over_graphs(values: ArrayLike, weights: ArrayLike = 1.0) -> tuple[float, float, float]:
    """The weighted mean of one value for each graph, and the ends of its 95% interval.

    Pairs of one graph share a model, so the graph is the unit: this is Student's interval around the
    jackknife's standard error. A graph of weight 0 is left out. With one graph the ends are NaN.
    """
    value, weight = np.broadcast_arrays(np.asarray(values, float), np.asarray(weights, float))
    value, weight = value[weight > 0], weight[weight > 0]
    mean = float(value @ weight / weight.sum()) if len(value) else np.nan
    if len(value) < 2:
        return mean, np.nan, np.nan
    without = (value @ weight - value * weight) / (weight.sum() - weight)
    reach = float(scipy.special.stdtrit(len(value) - 1, 0.975) * np.sqrt((len(value) - 1) * without.var()))
    return mean, mean - reach, mean + reach


def summary(scores: Scores, *degrees: str, inside: bool | None = None) -> dict[str, float]:
    """`accuracy`, `low`, `high`, `pairs` and `graphs`, on the pairs that `Score.where` picks."""
    parts = [score.where(*degrees, inside=inside) for score in _each(scores)]
    pairs = [part.pairs for part in parts]
    ends = np.clip(over_graphs([part.accuracy for part in parts], pairs), 0, 1).tolist()
    return dict(zip(("accuracy", "low", "high"), ends, strict=True)) | {
        "pairs": sum(pairs),
        "graphs": int(np.count_nonzero(pairs)),
    }


def baseline_scores(split: Split, seed: int = 0) -> dict[str, Score]:
    """An `estimate` for each of `baselines`. The tables take `{"GPT": run.score} | baseline_scores(…)`."""
    trials = affordable(split, 3000)
    return {name: estimate(planner, split, seed, trials=trials) for name, planner in baselines(split).items()}


def beside_baselines(score: Score, others: Mapping[str, Score], logged: float | None = None) -> list[str]:
    """Sentences that set a score beside `baseline_scores`, and give its `logged_share` if it has one."""
    blind, observed = others["blind walk"], others["Algorithm 1, observed matrices"]
    sentences = [
        f"The model scores {score.accuracy:.1%}, a blind walk {blind.accuracy:.1%}, and Algorithm 1 on what "
        f"the training paths show {observed.accuracy:.1%}."
    ]
    if score.interval[0] <= blind.interval[1]:
        sentences.append("The model is no better than a blind walk, which ignores the target.")
    if logged is not None:
        sentences.append(f"Of its answers, {logged:.1%} match a held-out logged path, node for node.")
    return sentences


def by_name(graphs: Iterable[Mapping[str, Score]]) -> dict[str, list[Score]]:
    """From named scores for each graph to the scores on all graphs for each name, as the tables take them."""
    graphs = list(graphs)
    return {name: [scores[name] for scores in graphs] for name in graphs[0]}


def degree_table(scores: Mapping[str, Scores], degrees: Sequence[str] = DEGREES) -> pd.DataFrame:
    """`planner`, `degree` and the `summary`, for each named planner and each degree."""
    return pd.DataFrame(
        {"planner": name, "degree": degree} | summary(each, degree)
        for name, each in scores.items()
        for degree in degrees
    )


def paired_table(before: Scores, after: Scores) -> pd.DataFrame:
    """The `gain` in accuracy on the easy and the hard `degrees`, paired by graph, from `low` to `high`."""
    rows = []
    for name, degrees in {"0, 1": DEGREES[:2], "2, 3+": DEGREES[2:]}.items():
        old, new = ([score.where(*degrees) for score in _each(scores)] for scores in (before, after))
        gains, pairs = (
            [b.accuracy - a.accuracy for a, b in zip(old, new, strict=True)],
            [a.pairs for a in old],
        )
        rows.append((name, sum(pairs), *over_graphs(gains, pairs)))
    return pd.DataFrame(rows, columns=["degrees", "pairs", "gain", "low", "high"])


def inside_table(scores: Mapping[str, Scores], groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """`degree_table` for named `groups` of degrees, with the pairs `inside` one training path kept apart."""
    return pd.DataFrame(
        {"planner": name, "degree": group, "inside": inside} | summary(each, *groups[group], inside=inside)
        for (name, each), group, inside in product(scores.items(), groups, (True, False))
    )


def error_table(scores: Mapping[str, Scores]) -> pd.DataFrame:
    """`planner`, `error` and its `share` of all answers, for each named planner and each kind of error."""
    errors = {name: pool(_each(each)).errors for name, each in scores.items()}
    return pd.DataFrame(
        {"planner": name, "error": kind, "share": shares[kind]}
        for name, shares in errors.items()
        for kind in VERDICTS[1:]
    )
