"""The test pairs that a run cannot plan, or that the theory says it cannot."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from alpine_core.data import DEGREES, Paths, repair_paths
from alpine_core.data.paths import Ints
from alpine_core.evaluation import VERDICTS, attempt
from alpine_core.evaluation.judge import VALID
from alpine_core.runs import Run, open_run
from alpine_core.seeds import stream

TRIES = 20
MAX_PAIRS = 1500
"""The most that are tried of degree 2 or more, and again of the other degrees."""


@dataclass(frozen=True, eq=False)
class Failures:
    """The test pairs that a run solves less than half of the time, and those of degree 2 or more.

    Attributes:
        table: one row for each, worst first: `source` and `target` by name, `degree`, the share of tries
            `solved`, the `usual error`, and the `repair`: the number, from 1, of a path that serves the pair.
        pairs: the same rows as node numbers (source, target).
        repairs: the `repair_paths` of these pairs.
        tried: how many test pairs were tried.
    """

    table: pd.DataFrame
    pairs: Ints
    repairs: Paths
    tried: int


def find_failures(run: Run | str | Path, limit: int = MAX_PAIRS) -> Failures:
    """Try each test pair `TRIES` times. Of more than `limit` hard pairs, or easy ones, a random sample."""
    run = open_run(run)
    split, graph = run.split, run.graph
    rng = stream(run.settings["seed"], "failures")
    hard = split.degree.T[tuple(split.test_pairs.T)] >= 2
    pairs = np.concatenate([rng.permutation(split.test_pairs[group])[:limit] for group in (hard, ~hard)])
    verdicts = attempt(run.model, split, np.repeat(pairs, TRIES, axis=0), rng, whole=False)[1].reshape(
        -1, TRIES
    )
    counts = (verdicts[:, :, None] == np.arange(len(VERDICTS))).sum(axis=1)
    solved, degree = counts[:, VALID] / TRIES, split.degree.T[tuple(pairs.T)]
    counts[:, VALID] = 0
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -degree, solved))
    listed = order[((solved < 0.5) | (degree >= 2))[order]]

    repairs = repair_paths(split, pairs[listed])
    serving: dict[tuple[int, int], int] = {}
    for number, path in enumerate(repairs, 1):
        for source in np.flatnonzero(graph.adjacency[:, path[1:]].any(axis=1)).tolist():
            serving.setdefault((source, path[-1]), number)
    rows = [
        (
            *(graph.labels[node] for node in pairs[i]),
            DEGREES[degree[i]],
            solved[i],
            VERDICTS[counts[i].argmax()] if solved[i] < 1 else None,
            serving[pairs[i, 0], pairs[i, 1]] if degree[i] >= 2 else None,
        )
        for i in listed
    ]
    table = pd.DataFrame(rows, columns=["source", "target", "degree", "solved", "usual error", "repair"])
    return Failures(table.astype({"solved": float, "repair": "Int64"}), pairs[listed], repairs, len(pairs))
