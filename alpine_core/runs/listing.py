"""A store as a table."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from alpine_core.errors import InputError
from alpine_core.progress import tracked
from alpine_core.runs.run import Run, open_run
from alpine_core.runs.store import Store


def list_runs(runs: str | Path | None = None) -> pd.DataFrame:
    """`runs_table` for every run of a store. A damaged one is left out, with a warning."""

    def whole_runs() -> Iterator[Run]:
        for folder in tracked(Store(runs).folders()):
            try:
                yield open_run(folder)
            except InputError as damage:
                warnings.warn(str(damage), stacklevel=1)

    return runs_table(whole_runs())


def runs_table(runs: Iterable[Run]) -> pd.DataFrame:
    """A row for each `run`: the settings that differ among them, and then the results.

    Those are the `accuracy`, in all and in each group, such as `degree 2`; the `trained share`, of all the
    pairs that a path joins; and the `seconds` of training.
    """
    rows = [(run.folder.name, _flat(run), _results(run)) for run in runs]  # one run in memory at a time
    settings = pd.DataFrame([row[1] for row in rows], dtype=object)
    if "weights_seed" in settings:
        settings["weights_seed"] = settings["weights_seed"].combine_first(settings["seed"])
    text = settings.map(repr)

    def varies(name: str) -> bool:
        """Two recipes differ in most fields, as their names tell. So a field must vary within one."""
        groups = text["recipe"] if name.startswith("recipe.") else [0] * len(text)
        return text[name].groupby(groups).nunique().max() > 1

    varied = [name for name in text.columns if varies(name)]
    names, results = pd.DataFrame({"run": [row[0] for row in rows]}), pd.DataFrame([row[2] for row in rows])
    table = pd.concat([names, settings[varied].convert_dtypes(), results], axis=1)
    return table.sort_values([*varied, "run"], ignore_index=True, key=_sortable)


def _sortable(column: pd.Series) -> pd.Series:
    return column.map(str) if column.dtype == object else column


def _flat(run: Run) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in run.settings.items():
        parts = value if isinstance(value, dict) else {"name": value}
        for key, part in parts.items():
            column = name if key == "name" and name != "options" else f"{name}.{key}"
            flat[column] = str(part) if isinstance(part, list | dict) else part
    return flat | {name: flat[name][:8] for name in ("graph", "dataset") if name in flat}


def _results(run: Run) -> dict[str, float]:
    paths = "task" not in run.settings
    groups = {f"{'degree' if paths else 'group'} {name}": x for name, x in run.by_group["accuracy"].items()}
    share = {"trained share": run.split.trained.sum() / run.graph.reachable_pairs} if paths else {}
    return {"accuracy": run.accuracy, **groups, **share, "seconds": run.provenance["train_seconds"]}
