"""Tasks: all that differs between problems. The store, the loop and the sweeps know only `Task`."""

from alpine_core.tasks.formula import FormulaTask
from alpine_core.tasks.paths import PathTask
from alpine_core.tasks.task import Task

TASKS: dict[str, type[Task]] = {"formula": FormulaTask}
"""Those that a stored run names, besides paths."""

__all__ = ["FormulaTask", "PathTask", "Task"]
