"""Runs: what makes one, where it is kept, and how many are made at once."""

from alpine_core.runs.api import PUBLISHED, get_run, repair, train
from alpine_core.runs.listing import list_runs, runs_table
from alpine_core.runs.run import Run, open_run
from alpine_core.runs.spec import RunSpec
from alpine_core.runs.store import Store
from alpine_core.runs.sweep import SweepResult, sweep

__all__ = [
    "PUBLISHED",
    "Run",
    "RunSpec",
    "Store",
    "SweepResult",
    "get_run",
    "list_runs",
    "open_run",
    "repair",
    "runs_table",
    "sweep",
    "train",
]
