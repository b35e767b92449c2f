"""From a spec to the files of its run: make the data, train, watch, score."""

import time
from collections.abc import Callable
from pathlib import Path

from alpine_core.evaluation import score
from alpine_core.runs.checkpoint import load_checkpoint, save_checkpoint
from alpine_core.runs.extras import measure_extras
from alpine_core.runs.history import History
from alpine_core.runs.provenance import provenance
from alpine_core.runs.record import Files, encode
from alpine_core.runs.spec import RunSpec
from alpine_core.training import choose_device, make_trainer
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
    """Train and score `spec`, going on from `checkpoint` if that exists, and saving to it now and then."""
    where = choose_device(device)
    dataset = spec.make_dataset()
    split, nodes = dataset.split, dataset.graph.nodes
    model = spec.make_model(nodes, split.longest).to(where)
    trainer = make_trainer(model, dataset.paths, nodes, spec.full_recipe, spec.seed)
    history = History(split, spec.ordered, trainer.steps, spec.seed)
    earlier = 0.0
    if checkpoint and checkpoint.exists():
        earlier = load_checkpoint(checkpoint, trainer, history)
    else:
        history.observe(model, 0)
    started = saved = time.perf_counter()
    cpu_seconds, clock = 0.0, time.process_time()
    for loss in trainer:
        cpu_seconds += time.process_time() - clock
        history.observe(model, trainer.done, loss)
        if checkpoint and time.perf_counter() - saved >= CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, trainer, history, earlier + time.perf_counter() - started)
            saved = time.perf_counter()
        if progress:
            progress(trainer.done, trainer.steps)
        clock = time.process_time()
    made = provenance(trainer, earlier + time.perf_counter() - started)
    scored = score(model, split, spec.seed)
    extras = None
    if spec.full_recipe.extras:
        extras = measure_extras(model, split, spec.full_recipe, spec.seed)
        made["cpu_seconds"] = None if earlier else round(cpu_seconds, 3)  # of the steps, if never stopped
    return encode(
        spec, split, scored, history.rows, made, model.cpu() if weights else None, history.snapshots, extras
    )
