import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from alpine_core import (
    Graph,
    InputError,
    RunSpec,
    files,
    get_run,
    make_dataset,
    open_run,
    random_dag,
    score,
    train,
)
from alpine_core.runs import Store, execute, store
from alpine_core.training import RECIPES

TINY = RunSpec(nodes=15, edge_prob=0.3, width=16, steps=12)
CHAIN = Graph(tuple("abcd"), np.eye(4, k=1, dtype=bool))


def test_three_names_are_pinned():
    assert RunSpec(nodes=100, recipe="paper").name == "dag100-1l1h120d-paper-s0-aca232f237d4"
    assert RunSpec(blocks=4, seed=3).name == "blocks4-1l1h120d-fast-s3-942ef8532a36"
    assert RunSpec(graph=CHAIN, layers=2, steps=7).name == "graph-2l1h120d-fast-s0-40e1f41364bf"


def test_a_name_follows_the_resolved_settings():
    spelled_out = RunSpec(
        nodes=np.int64(100), edge_prob=0.1, train_fraction=0.5, recipe="paper", steps=10_000
    )
    assert spelled_out == RunSpec(nodes=100, recipe="paper")
    changes = {"nodes": 16, "edge_prob": 0.2, "shuffled": True, "train_fraction": 0, "paths": 99, "seed": 1}
    changes |= {"sampler": "shortest", "layers": 2, "heads": 2, "width": 8, "steps": 0, "revision": 0}
    changes["recipe"] = replace(RECIPES["fast"], revision=99)
    assert len({TINY, *(replace(TINY, **{key: value}) for key, value in changes.items())}) == len(changes) + 1


def test_a_run_is_never_scored_against_another_graph(tmp_path):
    file, runs = tmp_path / "graph.txt", []
    for seed in (1, 2):  # the same file name, with as many nodes
        edges = np.argwhere(random_dag(12, 0.5, seed).adjacency)
        np.savetxt(file, edges, "%d")
        runs.append((edges, train(file, runs=tmp_path, width=16, steps=30, progress=False)))
    file.unlink()
    assert runs[0][1].folder != runs[1][1].folder
    for edges, run in runs:
        assert not run.cached
        again = open_run(run.folder)
        assert np.argwhere(again.graph.adjacency).tolist() == edges.tolist()
        assert score(again.model, again.split).accuracy == run.accuracy
        assert again.spec.name == run.folder.name
    shutil.copy(runs[0][1].folder / "data.npz", runs[1][1].folder)
    with pytest.raises(InputError, match=r"data\.npz fails its checksum"):
        open_run(runs[1][1].folder)


def test_supplied_paths_are_kept_with_the_run(tmp_path):
    data = make_dataset(random_dag(12, 0.4))
    run = open_run(train(data, runs=tmp_path, width=8, steps=1, progress=False).folder)
    assert list(run.dataset.paths) == list(data.paths)
    assert run.spec.name == run.folder.name


def test_the_same_seed_gives_the_same_files_and_watching_does_not_steer(tmp_path, monkeypatch):
    first = get_run(TINY, runs=tmp_path / "a", device="cpu")
    monkeypatch.setattr(execute.History, "observe", lambda *_: None)
    second = get_run(TINY, runs=tmp_path / "b", device="cpu")
    for name in ("weights.safetensors", "data.npz"):
        assert (first.folder / name).read_bytes() == (second.folder / name).read_bytes()
    assert first.score.counts.equals(second.score.counts)
    assert get_run(TINY, runs=tmp_path / "a").cached


def test_history_shows_learning(small_run):
    history = small_run.history
    assert history["step"].iloc[[0, -1]].tolist() == [0, small_run.provenance["steps"]]
    assert history["accuracy"].iloc[0] < 0.05 < 0.8 < history["accuracy"].iloc[-1]
    assert history["edge_auc"].iloc[-1] > 0.9
    assert small_run.snapshots["adjacency"].shape == (len(history), 30, 30)


def interrupt_at(step):
    def progress(done, _):
        if done == step:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("trouble", ["Ctrl-C", "disk full at a checkpoint", "disk full at the end"])
def test_a_stopped_run_carries_on_to_the_same_weights(tmp_path, monkeypatch, recipe, trouble):
    spec = replace(TINY, recipe=recipe)
    unbroken = get_run(spec, runs=tmp_path / "unbroken", device="cpu")
    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    write, room = files.write_durably, iter(range(5 if "checkpoint" in trouble else 1))

    def filling(path, content):
        full = next(room, None) is None
        write(path, content[:100] if full else content)
        if full:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        if "disk" in trouble:
            patch.setattr(files if "checkpoint" in trouble else store, "write_durably", filling)
        with pytest.raises((KeyboardInterrupt, OSError)):
            get_run(
                spec, runs=tmp_path, device="cpu", progress=interrupt_at(5 if trouble == "Ctrl-C" else -1)
            )
    assert Store(tmp_path).find(spec) is None
    steps = []
    resumed = get_run(spec, runs=tmp_path, device="cpu", progress=lambda done, _: steps.append(done))
    assert steps == ([] if "end" in trouble else list(range(6, 13)))
    for name in ("weights.safetensors", "snapshots.npz"):
        assert (resumed.folder / name).read_bytes() == (unbroken.folder / name).read_bytes()
    assert resumed.history.equals(unbroken.history)
    assert {file.suffix for file in (tmp_path / ".work").iterdir()} <= {".lock"}


def test_a_damaged_checkpoint_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        get_run(TINY, runs=tmp_path, progress=interrupt_at(2))
    (file,) = tmp_path.glob(".work/*.checkpoint")
    file.write_bytes(file.read_bytes()[:-9] + b"corrupted")
    with pytest.raises(InputError, match=f"{file.name}: the checkpoint is damaged"):
        get_run(TINY, runs=tmp_path)


def test_two_callers_share_one_training(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: get_run(TINY, runs=tmp_path), range(2)))
    assert sorted(run.cached for run in runs) == [False, True]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights.safetensors", lambda data: data[:-4] + b"oops", "weights.safetensors fails its checksum"),
        ("weights.safetensors", None, "weights.safetensors is missing"),
        ("run.json", lambda data: data[:200], "run.json cannot be read"),
        ("run.json", lambda data: data.replace(b'"valid": [', b'"valid": [1'), "run.json fails its checksum"),
        ("run.json", lambda data: json.dumps({"format": 2}).encode(), "format 2, newer than 1"),
    ],
)
def test_a_damaged_run_is_named_and_never_used(small_run, tmp_path, name, damage, message):
    file = shutil.copytree(small_run.folder, tmp_path / small_run.folder.name) / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(InputError, match=f"{small_run.folder.name}: .*{message}"):
        get_run(small_run.spec, runs=tmp_path)


def test_a_run_under_another_name_is_refused(small_run, tmp_path):
    shutil.copytree(small_run.folder, tmp_path / TINY.name)
    with pytest.raises(InputError, match="holds another run"):
        get_run(TINY, runs=tmp_path)


def test_asking_for_missing_weights_retrains_them(tmp_path):
    bare = Store(tmp_path).ensure(TINY, False, lambda _: execute.execute(TINY, "cpu", weights=False))
    assert get_run(TINY, runs=tmp_path, weights=False).cached
    with pytest.raises(InputError, match="without weights"):
        _ = bare.model
    whole = get_run(TINY, runs=tmp_path, device="cpu")
    assert (whole.cached, whole.has_weights, whole.accuracy) == (False, True, bare.accuracy)
