"""Your own experiments: a grid, the table of a store, and removing runs."""

import csv
import io
import json
import shutil
from dataclasses import replace
from importlib.metadata import version

import pytest
import torch

import alpine_core
from alpine_core import RunSpec, get_run, list_runs
from alpine_core.cli import main
from alpine_core.cli.experiments import grid_specs
from alpine_core.training import RECIPES

TINY = RunSpec(nodes=15, edge_prob=0.3, width=8, steps=2)
FLAGS = ["--nodes", "15", "--edge-prob", "0.3", "--width", "8", "--steps", "2"]


@pytest.fixture
def store(tmp_path):
    for spec in (
        TINY,
        replace(TINY, train_fraction=0),
        replace(TINY, recipe=replace(RECIPES["paper"], name="=1+1")),
    ):
        get_run(spec, runs=tmp_path / "store")
    return tmp_path / "store"


def test_a_grid_is_every_combination_and_other_commas_are_left_alone(tmp_path):
    specs = grid_specs([*FLAGS, "--train-fraction=0.1,0.3", "--seed", "0,1,2"])
    assert specs == [
        replace(TINY, train_fraction=share, seed=seed) for share in (0.1, 0.3) for seed in range(3)
    ]
    (tmp_path / "a,b.txt").write_text("a,b\nb,c\nc,d\n")
    assert len(grid_specs(["--graph", str(tmp_path / "a,b.txt"), "--delimiter", ",", "--layers", "1,2"])) == 2


def test_a_sweep_trains_its_grid_with_weights_and_prints_it(store, capsys):
    command = ["sweep", *FLAGS, "--runs", str(store), "--weights-seed", "0,1", "--workers", "1"]
    assert main(command) == 0
    header, *rows, summary = capsys.readouterr().out.splitlines()
    assert (header.split()[:3], len(rows)) == (["run", "weights_seed", "accuracy"], 2)
    assert summary == "1 trained, 1 already stored, 0 failed"
    assert get_run(replace(TINY, weights_seed=1), runs=store).cached
    assert main([*command, "--heads", "1,3"]) == 2  # before any is trained
    assert len(list_runs(store)) == 4


def test_the_weights_seed_changes_the_weights_and_not_the_data():
    first, second = (get_run(replace(TINY, weights_seed=seed, steps=0)) for seed in (0, 1))
    assert first.spec == replace(TINY, steps=0)
    assert (first.folder / "data.npz").read_bytes() == (second.folder / "data.npz").read_bytes()
    assert not torch.equal(first.model.embed.weight, second.model.embed.weight)


def test_the_table_has_the_settings_that_differ_and_the_real_share(store):
    table = list_runs(store)
    assert list(table)[:4] == ["run", "recipe", "train_fraction", "accuracy"]
    run = get_run(replace(TINY, train_fraction=0), runs=store)
    row = table.set_index("run").loc[run.folder.name]
    assert row["trained share"] == run.graph.edges / run.graph.reachable_pairs > 0
    assert row["degree 1"] == run.score.where("1").accuracy


def test_csv_and_json_hold_the_table_and_a_damaged_run_is_named(store, capsys):
    (store / TINY.name / "data.npz").unlink()
    assert main(["runs", "--runs", str(store), "--json"]) == 0
    printed = capsys.readouterr()
    assert [row["recipe"] for row in json.loads(printed.out)] == ["=1+1", "fast"]
    assert f"{TINY.name}: not a whole run" in printed.err
    assert main(["runs", "--runs", str(store), "--csv"]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["recipe"] for row in rows] == ["'=1+1", "fast"]
    assert [float(row["accuracy"]) for row in rows] == pytest.approx(
        [row["accuracy"] for row in json.loads(printed.out)]
    )


def test_remove_deletes_the_named_runs_and_nothing_else(store, tmp_path):
    def everything():
        return {path for path in tmp_path.rglob("*") if path.is_file()}

    elsewhere = shutil.copytree(store / TINY.name, tmp_path / TINY.name)
    annotated = get_run(replace(TINY, seed=1), runs=store).folder
    (annotated / "notes.txt").write_text("mine")
    (store / "dag15-link-s0-0123456789ab").symlink_to(elsewhere)
    before = everything()
    for other in (elsewhere, annotated.name, "dag15-link-s0-0123456789ab", "..", ".", ".work", "", "dag15*"):
        assert main(["remove", TINY.name, str(other), "--runs", str(store)]) == 2
    assert everything() == before
    assert main(["remove", TINY.name, str(store / TINY.name), "--runs", str(store)]) == 0
    assert everything() == {path for path in before if path.parent != store / TINY.name}


def test_the_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.split() == ["alpine-core", alpine_core.__version__]
    assert alpine_core.__version__ == version("alpine-core")
