"""From a spec to the files of its run: make the data, train, watch, score."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from alpine_core.errors import require
from alpine_core.progress import phase
from alpine_core.runs.checkpoint import load_checkpoint, save_checkpoint
from alpine_core.runs.history import History
from alpine_core.runs.provenance import provenance
from alpine_core.runs.record import Files, encode
from alpine_core.runs.spec import RunSpec
from alpine_core.training import choose_device
from alpine_core.training.devices import gpu_memory_advice

CHECKPOINT_SECONDS = 15.0

Progress = Callable[[int, int], None]
"""Called with (steps done, steps in all) after each step. An exception from it stops the run."""


@gpu_memory_advice()
def execute(
    spec: RunSpec,
    device: str = "auto",
    weights: bool = True,
    checkpoint: Path | None = None,
    progress: Progress | None = None,
) -> Files:
    """Train and score `spec`, going on from `checkpoint` if that exists, and saving to it now and then.

    With `progress`, slow work before and after training shows on standard error.
    """
    require(
        replace(spec) == spec,
        f"{spec.name}: your code, or a global that it uses, is not as it was when this spec was made",
    )
    where, recipe = choose_device(device), spec.full_recipe
    with phase("making the data", progress is not None):
        task = spec.make_task()
        model = spec.model_for(task.tokens, task.max_length).to(where)
        trainer = task.trainer(model, recipe, spec.training_seed, spec.loss)
        history, earlier = History(task, trainer.steps, spec.seed), 0.0
        if checkpoint and checkpoint.exists():
            earlier = load_checkpoint(checkpoint, trainer, history)
        else:
            history.observe(model, 0, trainer.steps)
    started = saved = time.perf_counter()
    for loss in trainer:
        history.observe(model, trainer.done, trainer.steps, loss)
        if checkpoint and time.perf_counter() - saved >= CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, trainer, history, earlier + time.perf_counter() - started)
            saved = time.perf_counter()
        if progress:
            progress(trainer.done, trainer.steps)
    made = provenance(trainer, earlier + time.perf_counter() - started, resumed=earlier > 0)
    with phase("scoring", progress is not None):
        counts, extras = task.score(model, spec.seed), task.extras(trainer, recipe, spec.seed)
        return encode(spec, task, counts, history, made, extras, model.cpu() if weights else None)
