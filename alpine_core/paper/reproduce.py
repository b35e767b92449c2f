"""Train the studies, and hold new runs against the published ones."""

from pathlib import Path
from typing import Any

import pandas as pd

from alpine_core.errors import require
from alpine_core.paper import join_study
from alpine_core.paper.studies import WITH_WEIGHTS, study_specs
from alpine_core.progress import progress_bar
from alpine_core.runs import PUBLISHED, Run, Store, SweepResult, sweep
from alpine_core.runs.workers import has_card

COLUMNS = ["run", "published", "retrained", "tolerance", "agrees"]


def sweep_study(
    study: str, runs: str | Path | None = None, *, device: str = "auto", **how: Any
) -> SweepResult:
    """`sweep` a study, keeping the weights that the book keeps. On a CPU, "all" skips what needs a GPU."""
    gpu = study == "all" and has_card(device, how.get("scheduler"))
    result = sweep(study_specs(study, gpu), runs, keep_weights=WITH_WEIGHTS, device=device, **how)
    for join in join_study.STUDIES if study in ("join", "all") else ():
        networks, quiet = join.seeds * len(join.designs), not how.get("progress", True)
        with progress_bar(networks, desc="join", unit="network", delay=1, disable=quiet) as bar:
            join.ensure(Store(runs), lambda *_: bar.update())
        result.tables.append(join.name)
    return result


def compare(published: Run, retrained: Run) -> dict[str, Any]:
    """A row of `COLUMNS`. Accuracies agree within 0.03 and one test pair.

    Another processor rounds differently, and training magnifies that as another seed would.
    """
    tolerance = 0.03 + 1 / published.score.pairs
    agrees = abs(published.accuracy - retrained.accuracy) <= tolerance
    values = (published.folder.name, published.accuracy, retrained.accuracy, tolerance, agrees)
    return dict(zip(COLUMNS, values, strict=True))


def compare_join(store: Store) -> list[dict[str, Any]]:
    """A row of `COLUMNS` for each design of the join study.

    Mean accuracies agree within 0.02 and four standard errors of the published mean, since rounding on
    another processor can act as other seeds would.
    """
    join = join_study.STUDIES[0]
    old, new = (join.find([s]).groupby("design", sort=False)["accuracy"] for s in (PUBLISHED, store))
    tolerance = 0.02 + 4 * old.sem()
    agrees = (old.mean() - new.mean()).abs() <= tolerance
    rows = zip("join: " + agrees.index, old.mean(), new.mean(), tolerance, agrees, strict=True)
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def reproduce(study: str, runs: str | Path, **how: Any) -> tuple[SweepResult, pd.DataFrame]:
    """Train a study into the store `runs`, going on from what it holds, and `compare` each published run."""
    store = Store(runs)
    require(
        PUBLISHED.root.is_dir(), "the published runs come with a clone of the repository: run this from one"
    )
    require(store.root.resolve() != PUBLISHED.root, "--runs names the published runs: choose another folder")
    result = sweep_study(study, runs, **how)
    pairs = [(PUBLISHED.find(spec), store.find(spec)) for spec in (*result.found, *result.trained)]
    rows = [compare(old, new) for old, new in pairs if old and new]
    return result, pd.DataFrame(rows + (compare_join(store) if result.tables else []), columns=COLUMNS)
