from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from alpine_core import get_run, open_run, score
from alpine_core.paper import STUDIES, NotRun, blocks, book_run, dag, published, study_specs
from alpine_core.paper.reproduce import compare
from alpine_core.paper.studies import REQUIRED, WITH_WEIGHTS
from alpine_core.runs import PUBLISHED, Store


def test_the_published_store_holds_the_studies_and_nothing_else():
    for spec in REQUIRED:
        assert PUBLISHED.find(spec).has_weights == (spec in WITH_WEIGHTS)
    folders = {path.name for path in PUBLISHED.root.glob("[!.]*")}
    assert folders <= {spec.name for spec in study_specs("all", gpu=True)}
    assert sum(file.stat().st_size for file in PUBLISHED.root.glob("[!.]*/*")) < 40e6


@pytest.mark.parametrize("spec", [dag(20), dag(100), dag(100, seed=4), dag(200), blocks(width=30)], ids=repr)
def test_stored_weights_still_earn_their_stored_scores(spec):
    run = PUBLISHED.find(spec)
    again = score(run.model, run.split, spec.seed)
    assert again.by_degree["pairs"].equals(run.score.by_degree["pairs"])
    assert again.accuracy == pytest.approx(run.accuracy, abs=0.01)


def test_retraining_a_cell_gives_its_published_accuracy(tmp_path):
    spec = dag(100, "fast", layers=2, heads=2)
    assert spec in STUDIES["grid"].specs
    old, new = PUBLISHED.find(spec), get_run(spec, runs=tmp_path, published=False)
    assert new.accuracy == pytest.approx(old.accuracy, abs=0.015)
    assert new.provenance["steps"] == old.provenance["steps"]
    assert compare([(old, new)])["agrees"]
    assert not compare([(old, get_run(replace(spec, steps=20), runs=tmp_path))])["agrees"]


def test_a_mean_over_seeds_agrees_within_two_points_and_four_standard_errors():
    first = STUDIES["join"].specs[0]
    runs = [PUBLISHED.find(replace(first, seed=seed)) for seed in range(5)]
    error = pd.Series([run.accuracy for run in runs]).sem()
    assert compare([(run, run) for run in runs])["tolerance"] == pytest.approx(0.02 + 4 * error)


def test_a_run_of_format_1_opens_whole():
    """The folder was written by release 0.1.0. Never make it again: migrate it."""
    (folder,) = (Path(__file__).parent / "format_1").iterdir()
    run = open_run(folder)
    assert run.settings["nodes"] == run.graph.nodes == 12
    assert len(run.snapshots["adjacency"]) == len(run.history) > 1
    assert score(run.model, run.split).accuracy == pytest.approx(run.accuracy, abs=0.01)
    assert run.accuracy > 0.3


def test_a_missing_published_run_is_an_error_and_any_other_is_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "PUBLISHED", Store(tmp_path))
    with pytest.raises(NotRun, match="alpine-core sweep showcase"):
        book_run(dag(500))
    assert not book_run(dag(12, steps=1, width=8)).cached
