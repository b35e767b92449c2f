"""The observer that records a model as it trains. It only reads, so it never steers training."""

from functools import cache
from typing import Any

import numpy as np

from alpine_core.tasks import Task


class History:
    """Records from the untrained model to the last step.

    Attributes:
        rows: `step`, `loss`, and the numbers of `Task.watcher`.
        snapshots: its arrays, with a first axis for the rows.
    """

    def __init__(self, task: Task, steps: int, seed: int) -> None:
        self.due, self.watch = cache(lambda steps: set(task.records(steps))), task.watcher(steps, seed)
        self.rows: list[dict[str, float]] = []
        self.snapshots: dict[str, np.ndarray] = {}

    def observe(self, model: Any, step: int, steps: int, loss: Any = float("nan")) -> None:
        """Record `model`, if a record is due at `step` of `steps`, which grow if the run trains on."""
        if step not in self.due(steps):
            return
        row = {"step": step, "loss": float(loss)}
        for name, value in self.watch(model, step).items():
            if np.ndim(value):
                self.snapshots[name] = np.stack([*self.snapshots.get(name, []), value.astype(np.float16)])
            else:
                row[name] = float(value)
        self.rows.append(row)
