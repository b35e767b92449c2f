"""How many different right answers a planner gives to one question."""

from typing import Any

import numpy as np

from alpine_core.data import Split
from alpine_core.data.paths import Ints
from alpine_core.evaluation.judge import VALID
from alpine_core.evaluation.scores import attempt
from alpine_core.seeds import stream

PAIRS, SAMPLES = 100, 20


def diversity(planner: Any, split: Split, pairs: Ints, seed: int = 0) -> float:
    """The distinct valid paths among `SAMPLES` answers, as a mean over up to `PAIRS` of `pairs`."""
    rng = stream(seed, "diversity")
    pairs = pairs[rng.permutation(len(pairs))[:PAIRS]]
    answers, verdicts = attempt(planner, split, np.repeat(pairs, SAMPLES, axis=0), rng)
    return len(np.unique(answers[verdicts == VALID], axis=0)) / len(pairs)  # a valid path names its pair
