"""The runs behind the book, as named lists of specs."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from alpine_core.errors import require
from alpine_core.runs import RunSpec
from alpine_core.training import RECIPES, Recipe, methods

SIZES = (100, 200, 300, 400, 500)
"""The paper's graph sizes."""
SHOWCASE_SIZES = (10, 20, 50, *SIZES)
DEPTHS = HEADS = (1, 2, 3, 4, 5, 6)
WIDTHS = (30, 60, 120, 240, 480)
BLOCKSWORLD_WIDTHS = (30, 60, 120)
LONG_STEPS = 8_000
PLOTTED_STEPS = 3_000
"""Where the paper's plots of Blocksworld end."""


def dag(nodes: int, recipe: str | Recipe = "paper", **settings: Any) -> RunSpec:
    """A run on a random DAG. Below 30 nodes the edge probability is 3 / nodes, or paths would be few."""
    return RunSpec(
        nodes=nodes, recipe=recipe, **{"edge_prob": max(0.1, round(3 / max(nodes, 6), 2)), **settings}
    )


def blocks(count: int = 4, recipe: str = "paper", **settings: Any) -> RunSpec:
    """A run on Blocksworld."""
    return RunSpec(blocks=count, recipe=recipe, **settings)


def grid(recipe: str, sizes: tuple[int, ...] = SIZES) -> list[RunSpec]:
    """Figure 3's cells: 36 for each size, all on one graph."""
    return [dag(n, recipe, layers=layers, heads=heads) for n, layers, heads in product(sizes, DEPTHS, HEADS)]


def limit(recipe: str | Recipe, seed: int = 0, nodes: int = 100, **settings: Any) -> RunSpec:
    """A run in the multi-token paper's setting: a tenth of the pairs in training, and shuffled labels."""
    return dag(nodes, recipe, **{"shuffled": True, "train_fraction": 0.1, "seed": seed, **settings})


def with_joins(joins: int) -> Recipe:
    """The join-chain planner's recipe, with this many joins."""
    return replace(RECIPES["join-chain"], joins=joins)


LIMIT_GRAPHS = range(20)
JOINS, JOIN_GRAPHS = (0, 1, 2, 3, 4, 6, 8), range(5)
JOIN_CHAIN_ELSEWHERE = {
    "500 nodes": [dag(500, "join-chain", seed=seed) for seed in range(3)],
    "Blocksworld": [blocks(4, "join-chain", seed=seed) for seed in range(3)],
}
DESIGNS = {
    objective: [limit(replace(RECIPES[recipe], objective=objective), seed) for seed in (1000, 1001)]
    for recipe, objectives in {
        "consistency": ("consistency-confidence", "consistency-soft", "consistency-hard"),
        "q-process": ("q-process-unrounded", "q-process"),
    }.items()
    for objective in objectives
}
"""Rival designs, on graphs that are not among `LIMIT_GRAPHS`."""
LONGER = {
    (recipe, steps): [limit(recipe, seed, steps=steps) for seed in (1000, 1001, 1002)]
    for steps in (300, 1200)
    for recipe in ("next-token", "multi-token")
}
"""Whether short training is why these two differ from their published values."""


@dataclass(frozen=True)
class Study:
    """Some runs that belong together.

    Attributes:
        weights: whether they are published with their weights and snapshots.
        needs_gpu: whether they are out of a CPU's reach, so that the book shows missing ones as "not run".
    """

    about: str
    specs: list[RunSpec]
    weights: bool = False
    needs_gpu: bool = False


STUDIES = {
    "showcase": Study(
        "`paper`, 1 layer and 1 head, 10 to 500 nodes", [dag(n) for n in SHOWCASE_SIZES], weights=True
    ),
    "blocksworld": Study(
        "`paper` on four blocks, at three widths", [blocks(width=d) for d in BLOCKSWORLD_WIDTHS], weights=True
    ),
    "blocksworld-short": Study(
        "the same with the schedule shortened to where the paper's plots end",
        [blocks(width=d, steps=PLOTTED_STEPS) for d in BLOCKSWORLD_WIDTHS],
        weights=True,
    ),
    "transitivity": Study(
        "`paper` on five graphs of 100 nodes", [dag(100, seed=s) for s in range(5)], weights=True
    ),
    "deep": Study("`paper`, 6 layers and 6 heads, 100 nodes", [dag(100, layers=6, heads=6)]),
    "graphs": Study(
        "`fast`, 1 layer and 1 head, on 10 graphs of 100 and 200 nodes and 3 of each larger size",
        [dag(n, "fast", seed=seed) for n in SIZES for seed in range(10 if n <= 200 else 3)],
    ),
    "sparse": Study(
        "`fast` at edge probability 0.05, on 3 graphs of each size",
        [dag(n, "fast", edge_prob=0.05, seed=seed) for n in SIZES for seed in range(3)],
    ),
    "width": Study(
        "`fast` at five widths on 100 and 500 nodes, and trained for longer at width 120",
        [*(dag(n, "fast", width=d) for n in (100, 500) for d in WIDTHS), dag(500, "fast", steps=LONG_STEPS)],
    ),
    "grid": Study("`fast` on the cells of Figure 3 at 100 and 200 nodes", grid("fast", SIZES[:2])),
    "large-grid": Study("the same at 300 to 500 nodes", grid("fast", SIZES[2:])),
    "limit": Study(
        "ten ways past the transitivity limit, on 20 graphs of 100 nodes",
        [limit(recipe, seed) for seed in LIMIT_GRAPHS for recipe in methods.RECIPES],
    ),
    "limit-joins": Study(
        "the join-chain planner with 0 to 8 joins, at 500 nodes, and on Blocksworld",
        [limit(with_joins(joins), seed) for seed in JOIN_GRAPHS for joins in JOINS]
        + [spec for specs in JOIN_CHAIN_ELSEWHERE.values() for spec in specs],
    ),
    "limit-designs": Study(
        "rival designs, and longer training, on graphs that `limit` does not use",
        [spec for specs in (*DESIGNS.values(), *LONGER.values()) for spec in specs],
    ),
    "paper-grid": Study("`paper` on all 180 cells of Figure 3", grid("paper"), needs_gpu=True),
}

WITH_WEIGHTS = frozenset(spec for study in STUDIES.values() if study.weights for spec in study.specs)
REQUIRED = frozenset(spec for study in STUDIES.values() if not study.needs_gpu for spec in study.specs)


def study_specs(name: str, gpu: bool = False) -> list[RunSpec]:
    """The specs of a study. "all" is every study, those that need a GPU only if there is one."""
    names = [*STUDIES, "join", "all"]
    require(name in names, f"unknown study {name!r}: choose from {', '.join(names)}")
    if name == "join":  # one file of scores, and no runs: see `JoinStudy`
        return []
    chosen = [s for s in STUDIES.values() if gpu or not s.needs_gpu] if name == "all" else [STUDIES[name]]
    return list(dict.fromkeys(spec for study in chosen for spec in study.specs))
