"""Train many runs at once, on this machine's cores or on a Dask cluster."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from alpine_core.errors import InputError, require
from alpine_core.progress import progress_bar, redraws, ticking
from alpine_core.runs.spec import RunSpec
from alpine_core.runs.store import Store
from alpine_core.runs.workers import cluster_workers, local_workers


@dataclass
class SweepResult:
    """The specs that were found in the store, that were trained, and that failed, with the cause."""

    found: list[RunSpec] = field(default_factory=list)
    trained: list[RunSpec] = field(default_factory=list)
    failed: dict[RunSpec, str] = field(default_factory=dict)


def effort(spec: RunSpec) -> float:
    """Roughly how long a run takes, in units that serve only to weigh the progress bar."""
    recipe, nodes = spec.full_recipe, spec.nodes or 100
    examples = (recipe.steps or 50 + nodes / 2) * (recipe.batch or 256)
    return examples * (1 + nodes / 400) * spec.layers * (spec.width / 120) ** 1.5


def sweep(
    specs: Iterable[RunSpec],
    runs: str | Path | None = None,
    *,
    keep_weights: Collection[RunSpec] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    progress: bool = True,
) -> SweepResult:
    """Train those of `specs` that the store `runs` lacks, in order. One that fails does not stop the others.

    Args:
        keep_weights: the specs whose weights are stored; of the others, only the metrics are.
        workers: runs at a time; by default one for each core, or for each thread of the cluster.
        scheduler: the address of a Dask scheduler. Its workers need this package, and no shared disk.
    """
    require(workers is None or workers >= 1, f"--workers must be 1 or more, not {workers}")
    store, result = Store(runs), SweepResult()
    missing: list[RunSpec] = []
    for spec in dict.fromkeys(specs):
        try:
            (result.found if store.find(spec, spec in keep_weights) else missing).append(spec)
        except InputError as damage:
            result.failed[spec] = str(damage)
    if not missing:
        return result
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed} so far, about {remaining} left"
    pool = cluster_workers(scheduler, workers, device) if scheduler else local_workers(workers, device)
    total = sum(map(effort, missing))
    with (
        pool as (slots, make),
        progress_bar(total, bar_format=layout, smoothing=0, disable=not progress) as bar,
        ticking(bar) if redraws() else nullcontext(),  # it may take days, so a log gets only the runs
    ):

        def train(spec: RunSpec) -> None:
            weights = spec in keep_weights
            store.ensure(spec, weights, partial(make, spec, weights))

        threads = ThreadPoolExecutor(slots)  # each only waits for a worker
        try:
            jobs = {threads.submit(train, spec): spec for spec in missing}
            bar.set_description_str(f"0/{len(jobs)} runs")
            for done, job in enumerate(as_completed(jobs), 1):
                if error := job.exception():
                    result.failed[jobs[job]] = str(error) or type(error).__name__
                else:
                    result.trained.append(jobs[job])
                bar.set_description_str(f"{done}/{len(jobs)} runs", refresh=False)
                bar.update(effort(jobs[job]))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    return result
