"""The Python interface takes what plainly means one thing, and names the cause for the rest."""

import errno
import json
import os
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from alpine_core import (
    InputError,
    RunSpec,
    blocksworld,
    export_gpt2,
    make_dataset,
    open_run,
    random_dag,
    read_graph,
    train,
    write_report,
)
from alpine_core.cli import main
from alpine_core.data import Dataset, Paths
from alpine_core.progress import TrainingBar, progress_bar
from alpine_core.runs.record import _checksum
from alpine_core.training import RECIPES

FAST = RECIPES["fast"]
CHAIN = nx.path_graph("abcde", nx.DiGraph)
GRAPH = read_graph(CHAIN).graph
TINY = {"steps": 2, "width": 8, "progress": False}


@pytest.mark.parametrize(
    ("paths", "pairs", "cause"),
    [
        ([[0, 1, 2]], [(0, 3), (0, 2)], "row 1 .* 'a' 'c' is also in training"),
        ([[0, 1], [0, 2]], [(0, 3)], "path 1: .* no edge from 'a' to 'c'"),
        ([[0, 1, 2, 1]], [(0, 3)], "goes on after it reaches its target"),
        ([[0]], [(0, 3)], "takes no step"),
        ([[3, -1]], [(0, 3)], "no node number -1"),
        ([["a", "b"]], [(0, 3)], "list of node numbers"),
        ([[0, 65537]], [(0, 3)], "list of node numbers"),
        ([], [(0, 3)], "no training paths"),
        ([[0, 1]], [(3, 0)], "not joined by any path"),
        ([[0, 1]], [(3, 3)], "same source and target"),
        ([[0, 1]], [(0, 5)], "no node number 5"),
        ([[0, 1]], [("a", "d")], "two node numbers"),
        ([[0, 1]], [], "no test pairs"),
    ],
)
def test_a_data_set_holds_its_rules(paths, pairs, cause):
    with pytest.raises(InputError, match=cause):
        train(Dataset(GRAPH, paths, pairs), **TINY)


@pytest.mark.parametrize("graph", [random_dag(30, 0.2), blocksworld(3)])
def test_the_data_that_we_make_meets_those_rules(graph):
    data = make_dataset(graph)
    assert RunSpec(dataset=Dataset(graph, list(data.paths), data.test_pairs.tolist())) == RunSpec(
        dataset=data
    )


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ({"steps": 10.0, "seed": np.int64(3)}, {"steps": 10, "seed": 3}),
        ({"width": np.float64(16), "layers": np.int8(2)}, {"width": 16, "layers": 2}),
        ({"edge_prob": np.float32(0.3), "train_fraction": 1}, {"edge_prob": 0.3, "train_fraction": 1.0}),
        ({"shuffled": "false"}, {}),
        ({"shuffled": np.True_, "recipe": "Paper"}, {"shuffled": True, "recipe": "paper"}),
        ({"recipe": replace(FAST, schedule="Linear", optimiser="AdamW", betas=[0.8, 0.95], tied=0)}, {}),
    ],
)
def test_settings_that_mean_the_same_name_the_same_run(odd, plain):
    assert RunSpec(nodes=np.int32(20), **odd).settings == RunSpec(nodes=20, **plain).settings
    assert RunSpec(nodes=20.0, **odd) == RunSpec(nodes=20, **plain)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"schedule": "lineal"}, "unknown schedule 'lineal'"),
        ({"optimiser": "muon"}, "give a matrix_rate"),
        ({"optimiser": "adam"}, "unknown optimiser"),
        ({"activation": "swish"}, "unknown activation"),
        ({"objective": "pool"}, "unknown objective"),
        ({"revision": 1}, "cannot train revision 1"),
        ({"later_rate": 0}, "later_rate must be above 0"),
        ({"momentum": 1}, "momentum must be under 1"),
        ({"embedding_scale": 0}, "embedding_scale must be above 0"),
        ({"batch": 0}, "batch must be above 0"),
        ({"warmup": 500}, "warmup is a share"),
        ({"learning_rate": -1}, "0 or more"),
        ({"learning_rate": float("nan")}, "0 or more"),
        ({"learning_rate": "0.1"}, "must be a number"),
        ({"steps": 10.5}, "steps must be a whole number"),
        ({"steps": True}, "steps must be a whole number"),
        ({"tied": "maybe"}, "tied must be True or False"),
        ({"betas": 0.9}, "two numbers"),
    ],
)
def test_a_recipe_that_would_do_something_else_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        train(nodes=20, recipe=replace(FAST, **changes))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"nodes": "20"}, "nodes must be a whole number"),
        ({"nodes": 20, "layer": 2}, "unknown setting 'layer'"),
        ({"nodes": 20, "seed": None}, "seed must be a whole number"),
        ({"nodes": 20, "directed": False}, "directed: this applies only"),
        ({"graph": 20}, "expected a path"),
        ({"dataset": CHAIN}, "expected a Dataset"),
    ],
)
def test_other_settings_name_their_fault(settings, cause):
    with pytest.raises(InputError, match=cause):
        train(**settings)


def test_a_graph_comes_in_any_form(tmp_path):
    (tmp_path / "edges.csv").write_text("from,to\na,b\nb,c\nc,d\nd,e\n")
    for graph in (CHAIN, read_graph(CHAIN), tmp_path / "edges.csv"):
        assert train(graph, seed=np.int64(1), **TINY).spec == RunSpec(graph=graph, seed=1, steps=2, width=8)
        assert make_dataset(graph, seed=1.0).graph.labels == GRAPH.labels
    assert train(tmp_path / "edges.csv", directed=False, **TINY).graph.edges == 8


def test_a_runs_folder_stands_for_the_run(tmp_path):
    run = train(CHAIN, **TINY)
    assert run.spec.name in write_report(str(run.folder), tmp_path / "page.html").read_text("utf-8")
    assert run.spec.name in (export_gpt2(run.folder, tmp_path / "gpt2") / "alpine.json").read_text()


def test_a_pair_is_never_two_characters(small_run):
    for pairs in (("16", "26"), "16", [(1, 6, 9)], [16, 26], 16):
        with pytest.raises(InputError, match="pairs"):
            small_run.plan_all(pairs)
    for pairs in ([["16", "26"]], np.array([[16, 26]]), pd.DataFrame({"s": [16], "t": [26]})):
        assert small_run.plan_all(pairs, seed=np.int8(1)) == [small_run.plan(16, 26, seed=1)]


def test_no_folder_that_a_user_names_is_advised_away(small_run, tmp_path, capsys):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "run.json").write_text("{}")
    (tmp_path / "empty").mkdir()
    for folder, cause in [
        (small_run.folder.parent, "a store of runs; name one"),
        (tmp_path / "theirs", "run.json cannot be read"),
        (tmp_path / "empty", "run.json is missing"),
    ]:
        assert main(["plan", str(folder), "1", "2"]) == 2
        message = capsys.readouterr().err.replace(str(folder), "")
        assert cause in message
        assert not any(advice in message for advice in ("delete", "move"))


def test_a_run_that_was_stored_with_what_is_now_refused_opens_whole(tmp_path):
    """Release 0.1.0 trained these without complaint."""
    leaky = Dataset._unchecked(GRAPH, Paths.of([[0, 1, 2], [0, 3]]), np.array([[0, 2]]))
    run = train(leaky, recipe=replace(FAST, schedule="cosine"), **TINY)
    folder = shutil.copytree(run.folder, tmp_path / "old")
    manifest = json.loads((folder / "run.json").read_text())
    del manifest["checksum"]
    manifest["spec"]["recipe"] |= {"schedule": "Linear", "optimiser": "muon", "later_rate": 0, "steps": 1.5}
    (folder / "run.json").write_text(json.dumps(manifest | {"checksum": _checksum(manifest)}))
    old = open_run(folder)
    assert old.spec == run.spec
    assert old.plan("a", "c") == run.plan("a", "c")


def test_advice_on_too_few_test_pairs_can_help():
    with pytest.raises(InputError, match=r"is an edge.*longer paths$"):
        make_dataset(nx.complete_graph(5))
    with pytest.raises(InputError, match="lower --train-fraction"):
        make_dataset(CHAIN, 1)


def test_a_full_disk_is_named(tmp_path, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert (
        main(["train", "--blocks", "2", "--train-fraction", "0", "--steps", "1", "--runs", str(tmp_path)])
        == 1
    )
    assert f"No space left on device: '{tmp_path}" in capsys.readouterr().err


def test_a_log_gets_few_lines_however_long_the_work(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr("tqdm.std.time", iter(range(0, 10**6, 60)).__next__)
    with progress_bar(1000) as bar:
        for _ in range(1000):
            bar.update()
    assert 5 < capsys.readouterr().err.count("\r") <= 12


def test_training_shows_in_a_log_each_second_at_first_and_then_each_tenth(monkeypatch, capsys):
    clock, bar, lines = SimpleNamespace(now=0), TrainingBar(), []
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr("tqdm.std.time", lambda: clock.now)
    for clock.now in range(1, 10_000):
        bar(clock.now, 10_000)
        lines.append(capsys.readouterr().err.count("\r"))
    bar.close()
    assert all(lines[:170])
    assert 5 < sum(lines[200:]) <= 12
