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
from alpine_core.evaluation.judge import TOO_LONG, VALID, VERDICTS, judge
from alpine_core.model import Planner, baselines
from alpine_core.seeds import stream

TRIALS = 10_000
EVERY_PAIR, SAMPLE = 400_000, 120_000
"""Tokens of shortest answers. All test pairs are tried up to the first; past it, a sample of the second."""


def answer_tokens(split: Split) -> float:
    """The mean length of a shortest answer to a test pair."""
    return float(split.graph.distance[split.tested].mean()) + 2


def affordable(split: Split, trials: int) -> int:
    """`trials`, or in proportion fewer where answers are long."""
    return int(np.ceil(trials * min(1, SAMPLE / TRIALS / answer_tokens(split))))


def attempt(
    planner: Planner | nn.Module,
    split: Split,
    pairs: Ints,
    rng: np.random.Generator,
    temperature: float = 1.0,
    whole: bool = True,
) -> tuple[Ints, Ints]:
    """Decode and judge one answer for each of `pairs`: (answers, verdicts).

    Unless `whole`, a long answer is cut short once it is wrong, which leaves its verdict as it is.
    """

    def wrong(prompts: Ints, answers: Ints) -> np.ndarray:
        return judge(split.graph, prompts, answers, answers.shape[1] - 2) != TOO_LONG

    nodes = as_planner(planner).nodes
    require(
        nodes == split.graph.nodes, f"the planner has {nodes} nodes, and the graph has {split.graph.nodes}"
    )
    answers = decode(planner, pairs, split.max_steps, rng, temperature, None if whole else wrong)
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
    answers, verdicts = attempt(planner, split, pairs[pair], stream(seed, "score"), whole=False)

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


def score(planner: Planner | nn.Module, split: Split, seed: int = 0, trials: int | None = None) -> Score:
    """The accuracy of `planner` on the test pairs of `split`. See `score_pairs` for how it is tried.

    By default there are `TRIALS`, or fewer of long answers; and of too many pairs, an `estimate`.
    """
    if trials is None and len(split.test_pairs) * answer_tokens(split) > EVERY_PAIR:
        trials = affordable(split, TRIALS)
        return estimate(planner, split, seed, trials // len(np.unique(_groups(split))), trials)
    return Score.of(
        score_pairs(planner, split, seed, affordable(split, TRIALS) if trials is None else trials)
    )


def _groups(split: Split) -> Ints:
    source, target = split.test_pairs.T
    return 2 * split.degree[target, source] + split.inside[target, source]


def estimate(
    planner: Planner | nn.Module, split: Split, seed: int = 0, pairs: int = 300, trials: int = 3000
) -> Score:
    """`score`, from at most `pairs` random test pairs of each degree, inside one training path or not.

    Each group is weighted back to its full size, and rare ones are tried whole.
    """
    group = _groups(split)
    sizes = np.bincount(group)
    rng = stream(seed, "estimate")
    kept = [rng.permutation(np.flatnonzero(group == g))[:pairs] for g in np.flatnonzero(sizes)]
    counts = Score.of(
        score_pairs(planner, split, seed, trials, split.test_pairs[np.concatenate(kept)])
    ).counts
    return Score(counts.assign(pairs=sizes[sizes > 0]))


def blind_walk_accuracy(split: Split, seed: int = 0) -> float:
    """What luck alone scores: a blind walk, on up to `TRIALS` random test pairs."""
    rng = stream(seed, "blind walk")
    pairs = rng.choice(split.test_pairs, affordable(split, TRIALS))
    return float(np.mean(attempt(baselines(split)["blind walk"], split, pairs, rng)[1] == VALID))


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
    def sampled(self) -> bool:
        """Whether only some of the test pairs were tried."""
        return bool((self.counts["trials"] < self.counts["pairs"]).any())

    @property
    def variance(self) -> float:
        """That of `accuracy`, from the luck of the trials. Rare groups of pairs are tried more often."""
        share, weight = self.counts["valid"] / self.counts["trials"], self.counts["pairs"] / self.pairs
        return float((weight**2 * share * (1 - share) / self.counts["trials"]).sum())

    @property
    def interval(self) -> tuple[float, float]:
        """The ends of a 95% interval for `accuracy`, over the trials. It is for this model on this graph."""
        margin = 1.96 * self.variance**0.5 + 3 / max(1, self.counts["trials"].sum())  # never of no width
        return max(0.0, self.accuracy - margin), min(1.0, self.accuracy + margin)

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
