"""Train the studies, and hold new runs against the published ones."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alpine_core.errors import require
from alpine_core.paper.studies import STUDIES, WITH_WEIGHTS, study_specs
from alpine_core.runs import PUBLISHED, Run, RunSpec, Store, SweepResult, sweep
from alpine_core.runs.workers import has_card

COLUMNS = ["run", "published", "retrained", "tolerance", "agrees"]
_ERRATIC = {spec for study in STUDIES.values() if study.erratic for spec in study.specs}


def sweep_study(
    study: str, runs: str | Path | None = None, *, device: str = "auto", **how: Any
) -> SweepResult:
    """`sweep` a study, keeping the weights that the book keeps. On a CPU, "all" skips what needs a GPU."""
    gpu = study == "all" and has_card(device, how.get("scheduler"))
    return sweep(study_specs(study, gpu), runs, keep_weights=WITH_WEIGHTS, device=device, **how)


def compare(pairs: list[tuple[Run, Run]]) -> dict[str, Any]:
    """A row of `COLUMNS`, for a published run and its retrained one, or for several seeds of each.

    Accuracies agree within 0.03 and one test; means, within 0.02 and four standard errors of the published
    mean. Another processor rounds differently, and training magnifies that as another seed would.
    """
    first, (old, new) = pairs[0][0], np.transpose([(old.accuracy, new.accuracy) for old, new in pairs])
    if len(pairs) == 1:
        name, tolerance = first.folder.name, 0.03 + 1 / first.by_group["tests"].sum()
    else:
        name = f"{first.folder.name}, {len(pairs)} seeds"
        tolerance = 0.02 + 4 * old.std(ddof=1) / len(old) ** 0.5
    values = (name, old.mean(), new.mean(), tolerance, abs(old.mean() - new.mean()) <= tolerance)
    return dict(zip(COLUMNS, values, strict=True))


def reproduce(study: str, runs: str | Path, **how: Any) -> tuple[SweepResult, pd.DataFrame]:
    """Train a study into the store `runs`, going on from what it holds, and `compare` each published run."""
    store = Store(runs)
    require(
        PUBLISHED.root.is_dir(), "the published runs come with a clone of the repository: run this from one"
    )
    require(store.root.resolve() != PUBLISHED.root, "--runs names the published runs: choose another folder")
    result = sweep_study(study, runs, **how)
    groups: dict[RunSpec, list[tuple[Run, Run]]] = {}
    for spec in (*result.found, *result.trained):
        if (old := PUBLISHED.find(spec)) and (new := store.find(spec)):
            groups.setdefault(replace(spec, seed=0) if spec in _ERRATIC else spec, []).append((old, new))
    return result, pd.DataFrame(map(compare, groups.values()), columns=COLUMNS)
