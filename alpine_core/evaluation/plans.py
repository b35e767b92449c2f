"""Paths for pairs that a person names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from alpine_core.data import Split
from alpine_core.errors import require
from alpine_core.evaluation.judge import VALID, VERDICTS
from alpine_core.evaluation.scores import attempt
from alpine_core.model import Planner
from alpine_core.seeds import stream


@dataclass(frozen=True)
class Plan:
    """One answer, in node labels. `path` is as generated, right or wrong; `verdict` is one of `VERDICTS`."""

    source: str
    target: str
    path: list[str]
    valid: bool
    verdict: str


def plan(
    planner: Planner,
    split: Split,
    pairs: Iterable[tuple[object, object]],
    seed: int = 0,
    temperature: float = 1.0,
) -> list[Plan]:
    """Sample and judge one path for each (source, target), given as labels."""
    require(np.iterable(pairs), f"expected pairs (source, target), not a {type(pairs).__name__}")
    pairs = list(pairs.itertuples(index=False) if isinstance(pairs, pd.DataFrame) else pairs)
    for pair in pairs:
        two = isinstance(pair, Sequence | np.ndarray) and not isinstance(pair, str | bytes) and len(pair) == 2
        require(two, f"expected a list of pairs (source, target), and {pair!r} is not a pair")
    graph, labels = split.graph, split.graph.labels
    numbers = np.array([(graph.index(s), graph.index(t)) for s, t in pairs], int).reshape(-1, 2)
    answers, verdicts = attempt(planner, split, numbers, stream(seed, "plan"), temperature)
    return [
        Plan(
            labels[s],
            labels[t],
            [labels[k] for k in row if 0 <= k < graph.nodes],
            code == VALID,
            VERDICTS[code],
        )
        for (s, t), row, code in zip(numbers.tolist(), answers.tolist(), verdicts.tolist(), strict=True)
    ]
