"""Section 5's stored runs as tables, and the run that a chapter's controls ask for."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import pandas as pd

from alpine_core.evaluation import Score, summary
from alpine_core.paper.published import book_run, is_stored
from alpine_core.paper.studies import (
    CELLS,
    DEPTHS,
    HEADS,
    REQUIRED,
    SHOWCASE_SIZES,
    SIZES,
    WITH_WEIGHTS,
    dag,
    grid,
)
from alpine_core.runs import Run, RunSpec
from alpine_core.words import counted

PAPER_RANGES = {100: (0.95, 1.0), 200: (0.95, 1.0), 300: (0.91, 0.95), 400: (0.8, 0.9), 500: (0.8, 0.9)}
"""The accuracy at each size, as the text of the paper's Section 5.2 gives it."""
TABLE_1 = dict(zip(SIZES, (0.926, 0.924, 0.901, 0.870, 0.889), strict=True))
"""The paper's cosines, at each size."""


def sizes_with_weights(recipe: str, seed: int, nodes: int) -> list[int]:
    """`nodes`, and the other sizes whose run of this recipe and seed is published with its weights."""
    return sorted({nodes, *(n for n in SHOWCASE_SIZES if dag(n, recipe, seed=seed) in WITH_WEIGHTS)})


def stored_or_fast(nodes: int, recipe: str, edge_prob: float = 0, **settings: Any) -> RunSpec:
    """The `dag` of this recipe if it is published or stored, else the `fast` one: a control must not wait.

    An `edge_prob` of 0 stands for the usual one at that size.
    """
    settings |= {"edge_prob": edge_prob} if edge_prob else {}
    spec = dag(nodes, recipe, **settings)
    return spec if spec in WITH_WEIGHTS or is_stored([spec]) else dag(nodes, "fast", **settings)


def chooser(recipe: str, **options: Any) -> Callable[..., Run]:
    """A function from the keywords of `stored_or_fast`, with this `recipe` by default, to that run.

    It opens each run once, by `book_run` with `options`, so a chapter can cache what it computes from one.
    """
    fetch = cache(partial(book_run, **options))
    return lambda **settings: fetch(stored_or_fast(**{"recipe": recipe, **settings}))


def accuracy_table(specs: Iterable[RunSpec], *by: str) -> pd.DataFrame:
    """The `summary` of the runs that share each combination of the settings `by`, such as "nodes"."""
    groups: dict[tuple[Any, ...], list[Score]] = {}
    for spec in dict.fromkeys(specs):
        settings = spec.settings | {"recipe": spec.full_recipe.name}
        groups.setdefault(tuple(settings[name] for name in by), []).append(
            book_run(spec, weights=False).score
        )
    return pd.DataFrame(dict(zip(by, key, strict=True)) | summary(groups[key]) for key in sorted(groups))


def _grid_specs(recipe: str, nodes: int) -> list[RunSpec]:
    return [spec for spec in grid(recipe, (nodes,)) if spec in REQUIRED or is_stored([spec])]


def grid_scores(recipe: str, nodes: int) -> dict[tuple[int, int], Score]:
    """One panel of Figure 3, by (layers, heads). It lacks the cells that need a GPU and are not run."""
    return {(s.layers, s.heads): book_run(s, weights=False).score for s in _grid_specs(recipe, nodes)}


def _missing(recipe: str, nodes: int) -> int:
    return len(DEPTHS) * len(HEADS) - len(_grid_specs(recipe, nodes))


def grid_note(recipe: str, nodes: int) -> str:
    """What a caption must add about that panel: its cells that are not run."""
    missing = _missing(recipe, nodes)
    return f" {missing} cells are not run: with this recipe the whole grid needs a GPU." * bool(missing)


def whole_grid() -> tuple[str, list[int]]:
    """The recipe to sum the grid up with, `paper` once all of it is run, and the sizes that it has whole."""
    recipe = "paper" if is_stored(grid("paper")) else "fast"
    return recipe, [nodes for nodes in SIZES if not _missing(recipe, nodes)]


def cells_table() -> pd.DataFrame:
    """A row for each cell of Figure 3 that is published with the `paper` recipe.

    Returns:
        `nodes`; the `model`, in words; its `accuracy`; whether that rounds `in range` of `PAPER_RANGES`; and
        its accuracy on `easy` pairs, of degrees 0 and 1, and on the `hard` ones, with the `hard pairs`.
    """
    rows = []
    for spec in CELLS:
        score, (low, high) = book_run(spec, weights=False).score, PAPER_RANGES[spec.nodes or 0]
        hard = score.where("2", "3+")
        rows.append(
            {
                "nodes": spec.nodes,
                "model": f"{counted(spec.layers, 'layer')}, {counted(spec.heads, 'head')}",
                "accuracy": score.accuracy,
                "in range": low <= round(score.accuracy, 2) <= high,
                "easy": score.where("0", "1").accuracy,
                "hard": hard.accuracy,
                "hard pairs": hard.pairs,
            }
        )
    return pd.DataFrame(rows)


def grid_table(scores: Mapping[tuple[int, int], Score], *degrees: str) -> pd.DataFrame:
    """Accuracy on these degrees, or on all, layers by heads. NaN where there is no run or no pair."""
    table = pd.DataFrame(index=pd.Index(DEPTHS, name="layers"), columns=list(HEADS), dtype=float)
    for cell, score in scores.items():
        table.loc[cell] = score.where(*degrees).accuracy
    return table
