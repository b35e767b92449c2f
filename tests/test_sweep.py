import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
import torch

from alpine_core import RunSpec, get_run
from alpine_core.runs import Store, sweep
from alpine_core.runs.workers import has_card

GOOD = [RunSpec(nodes=15, edge_prob=0.3, width=16, steps=5, seed=seed) for seed in range(3)]
BAD = RunSpec(nodes=5, edge_prob=1.0)  # every pair is an edge


@pytest.fixture
def _one_thread():
    """As a sweep's workers have."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def check_sweep(store, **how):
    get_run(GOOD[0], runs=store)
    result = sweep(
        [GOOD[0], BAD, *GOOD[1:]], store, keep_weights={GOOD[1]}, device="cpu", progress=False, **how
    )
    assert (result.found, set(result.trained), list(result.failed)) == (GOOD[:1], set(GOOD[1:]), [BAD])
    assert "no test pairs" in result.failed[BAD]
    assert [Store(store).find(spec).has_weights for spec in GOOD[1:]] == [True, False]
    alone = get_run(GOOD[1], runs=store / "alone", device="cpu")
    torch.testing.assert_close(
        Store(store).find(GOOD[1]).model.state_dict(), alone.model.state_dict(), atol=0, rtol=0
    )


@pytest.mark.usefixtures("_one_thread")
def test_local_workers_train_what_is_missing_and_a_failure_stops_nothing(tmp_path):
    check_sweep(tmp_path, workers=2)


@pytest.mark.usefixtures("_one_thread")
def test_a_dask_cluster_needs_no_shared_disk(tmp_path, monkeypatch):
    from distributed import LocalCluster

    elsewhere = {"ALPINE_RUNS": str(tmp_path / "worker"), "ALPINE_DEVICE": "cpu"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=elsewhere
    ) as cluster:
        check_sweep(tmp_path / "client", scheduler=cluster.scheduler_address)
        monkeypatch.setenv("ALPINE_DEVICE", "cuda")  # the client's own says nothing of the workers
        assert not has_card("auto", cluster.scheduler_address)
    assert [path.name for path in (tmp_path / "worker").iterdir()] == [".work"]


LONG = replace(GOOD[0], steps=600)
# It has no `if __name__ == "__main__"`, and needs none.
SCRIPT = """
from alpine_core import RunSpec
from alpine_core.runs import sweep, workers


def execute(*arguments):
    from alpine_core.runs import execute

    execute.CHECKPOINT_SECONDS = 0.1
    return execute.execute(*arguments)


workers.execute = execute
first, second = (RunSpec(nodes=15, edge_prob=0.3, width=16, steps=600, seed=seed) for seed in (1, 0))
print(sweep([first, second], "store", keep_weights=[second], workers=1, device="cpu").failed)
"""


@pytest.mark.usefixtures("_one_thread")
def test_killed_workers_and_sweeps_lose_nothing(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    process = psutil.Popen([sys.executable, "script.py"], cwd=tmp_path, stderr=subprocess.DEVNULL)

    def worker_on(spec):
        while not list(tmp_path.glob(f"store/.work/{spec.name}*.checkpoint")):
            assert process.poll() is None
            time.sleep(0.01)
        return next(child for child in process.children() if "--process-name" in child.cmdline())

    worker_on(replace(LONG, seed=1)).kill()
    worker = worker_on(LONG)  # the sweep went on to the next run
    process.kill()
    process.wait()
    steps = []  # the worker ends with its sweep, and frees the run
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    resumed = get_run(
        LONG, runs=tmp_path / "store", device="cpu", progress=lambda done, _: steps.append(done)
    )
    assert steps[0] > 1
    unbroken = get_run(LONG, runs=tmp_path / "unbroken", device="cpu")
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), atol=0, rtol=0)
