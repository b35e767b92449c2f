"""Accuracy on a split's test pairs, by degree and by kind of error."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import nn

from alpine_core.data import DEGREES, Split
from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.evaluation.decode import as_planner, decode
from alpine_core.evaluation.judge import VALID, VERDICTS, judge
from alpine_core.model import Planner, baselines
from alpine_core.seeds import stream

TRIALS = 10_000


def attempt(
    planner: Planner | nn.Module,
    split: Split,
    pairs: Ints,
    rng: np.random.Generator,
    temperature: float = 1.0,
) -> tuple[Ints, Ints]:
    """Decode and judge one answer for each of `pairs`: (answers, verdicts)."""
    nodes = as_planner(planner).nodes
    require(
        nodes == split.graph.nodes, f"the planner has {nodes} nodes, and the graph has {split.graph.nodes}"
    )
    answers = decode(planner, pairs, split.max_steps, rng, temperature)
    return answers, judge(split.graph, pairs, answers, split.max_steps)


def score_pairs(
    planner: Planner | nn.Module, split: Split, seed: int = 0, trials: int = TRIALS, pairs: Ints | None = None
) -> pd.DataFrame:
    """Try every test pair, or `pairs`, at temperature 1, at least `trials` times in all, and count.

    Each degree gets at least a tenth of `trials`, so rare degrees are tried more often.

    Returns:
        One row a pair: `source`, `target`, `degree`, `inside` (the pair lies inside one training path),
        `trials`, a count for each of `VERDICTS`, `no revisit` (valid paths that visit no node twice) and
        `stretch` (the sum, over valid paths, of their steps over the fewest possible).
    """
    pairs = split.test_pairs if pairs is None else pairs
    source, target = pairs.T
    degree = split.degree[target, source]
    repeats = np.ceil(trials / np.minimum(len(degree), 10 * np.bincount(degree)[degree])).astype(int)
    pair = np.repeat(np.arange(len(degree)), repeats)
    answers, verdicts = attempt(planner, split, pairs[pair], stream(seed, "score"))

    def total(which: Ints, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(which, values, minlength=len(degree))

    solved, paths = pair[verdicts == VALID], np.sort(answers[verdicts == VALID], axis=1)
    revisits = ((paths[:, 1:] == paths[:, :-1]) & (paths[:, 1:] >= 0)).any(axis=1)
    steps = (paths >= 0).sum(axis=1) - 2
    return pd.DataFrame(
        {
            "source": source,
            "target": target,
            "degree": np.array(DEGREES)[degree],
            "inside": split.inside[target, source],
            "trials": repeats,
            **{name: total(pair[verdicts == code]) for code, name in enumerate(VERDICTS)},
            "no revisit": total(solved[~revisits]),
            "stretch": total(solved, steps) / split.graph.distance[target, source],
        }
    )


def score(planner: Planner | nn.Module, split: Split, seed: int = 0, trials: int = TRIALS) -> Score:
    """The accuracy of `planner` on the test pairs of `split`. See `score_pairs` for how it is tried."""
    return Score.of(score_pairs(planner, split, seed, trials))


def blind_walk_accuracy(split: Split, seed: int = 0) -> float:
    """What luck alone scores: a blind walk, on `TRIALS` random test pairs."""
    rng = stream(seed, "blind walk")
    _, verdicts = attempt(baselines(split)["blind walk"], split, rng.choice(split.test_pairs, TRIALS), rng)
    return float(np.mean(verdicts == VALID))


@dataclass(frozen=True, eq=False)
class Score:
    """Counts of outcomes. In every share, each test pair weighs the same, however often it was tried.

    Attributes:
        counts: the columns of `score_pairs` summed for each (`degree`, `inside`), with the number of `pairs`.
    """

    counts: pd.DataFrame

    @classmethod
    def of(cls, pairs: pd.DataFrame) -> Score:
        """Sum a table from `score_pairs`."""
        counts = pairs.drop(columns=["source", "target"]).assign(pairs=1)
        return cls(counts.groupby(["degree", "inside"], as_index=False).sum())

    def _weighted(self, column: str) -> pd.Series:
        return self.counts[column] * self.counts["pairs"] / self.counts["trials"]

    def _ratio(self, column: str, over: str) -> float:
        total = self._weighted(over).sum()
        return float(self._weighted(column).sum() / total) if total else float("nan")

    def where(self, *degrees: str, inside: bool | None = None) -> Score:
        """The score on pairs of these degrees (by default all), inside one training path or not."""
        keep = self.counts["degree"].isin(degrees or DEGREES)
        return Score(self.counts[keep if inside is None else keep & (self.counts["inside"] == inside)])

    @property
    def pairs(self) -> int:
        """The number of test pairs."""
        return int(self.counts["pairs"].sum())

    @property
    def accuracy(self) -> float:
        """The share of valid paths; NaN where there are no pairs."""
        return self._ratio("valid", "trials")

    @property
    def by_degree(self) -> pd.DataFrame:
        """`pairs` and `accuracy` for each degree."""
        rows = [(part.pairs, part.accuracy) for part in map(self.where, DEGREES)]
        return pd.DataFrame(rows, index=pd.Index(DEGREES, name="degree"), columns=["pairs", "accuracy"])

    @property
    def errors(self) -> dict[str, float]:
        """The share of answers with each kind of error."""
        return {kind: self._ratio(kind, "trials") for kind in VERDICTS[1:]}

    @property
    def no_revisit(self) -> float:
        """The share of valid paths that visit no node twice."""
        return self._ratio("no revisit", "valid")

    @property
    def stretch(self) -> float:
        """The mean, over valid paths, of their steps over the fewest possible."""
        return self._ratio("stretch", "valid")

    def __repr__(self) -> str:
        return f"Score(accuracy {self.accuracy:.3f} on {self.pairs:,} pairs)"
