"""Which right answers a planner gives: how many different ones, and whether people gave them."""

from typing import Any

import numpy as np

from alpine_core.data import Paths, Split
from alpine_core.data.paths import Ints
from alpine_core.evaluation.judge import VALID
from alpine_core.evaluation.scores import TRIALS, affordable, attempt
from alpine_core.seeds import stream

PAIRS, SAMPLES = 100, 20


def diversity(planner: Any, split: Split, pairs: Ints, seed: int = 0) -> float:
    """The distinct valid paths among `SAMPLES` answers, as a mean over up to `PAIRS` of `pairs`."""
    rng = stream(seed, "diversity")
    pairs = pairs[rng.permutation(len(pairs))[:PAIRS]]
    answers, verdicts = attempt(planner, split, np.repeat(pairs, SAMPLES, axis=0), rng)
    return len(np.unique(answers[verdicts == VALID], axis=0)) / len(pairs)  # a valid path names its pair


def logged_share(planner: Any, split: Split, logged: Paths, seed: int = 0) -> float:
    """The share of answers to the test pairs that are valid, and one of the `logged` paths, node for node."""
    rng, known = stream(seed, "logged"), set(map(tuple, logged))
    pairs = np.resize(rng.permutation(split.test_pairs), (affordable(split, TRIALS), 2))
    answers, verdicts = attempt(planner, split, pairs, rng, whole=False)
    valid = (tuple(row[: row.index(split.graph.nodes)]) for row in answers[verdicts == VALID].tolist())
    return sum(path in known for path in valid) / len(pairs)
