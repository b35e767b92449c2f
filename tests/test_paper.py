import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from alpine_core import get_run, open_run, score
from alpine_core.cli import main
from alpine_core.paper import (
    CLAIMS,
    STUDIES,
    Finding,
    NotRun,
    blocks,
    blocksworld_claims,
    book_run,
    dag,
    dag_claims,
    published,
    scorecard,
    study_specs,
)
from alpine_core.paper.reproduce import compare
from alpine_core.paper.studies import REQUIRED, WITH_WEIGHTS
from alpine_core.runs import PUBLISHED, Store

TRAINED = [*dag_claims.CLAIMS, *blocksworld_claims.CLAIMS]


def test_the_published_store_holds_the_studies_and_nothing_else():
    for spec in REQUIRED:
        assert PUBLISHED.find(spec).has_weights == (spec in WITH_WEIGHTS)
    folders = {path.name for path in PUBLISHED.root.glob("[!.]*") if path.is_dir()}
    assert folders <= {spec.name for spec in study_specs("all", gpu=True)}
    assert sum(file.stat().st_size for file in PUBLISHED.root.glob("[!.]*/*")) < 25e6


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
    assert compare(old, new)["agrees"]
    assert not compare(old, get_run(replace(spec, steps=20), runs=tmp_path))["agrees"]


def test_a_run_of_format_1_opens_whole():
    """The folder was written by release 0.1.0. Never make it again: migrate it."""
    (folder,) = (Path(__file__).parent / "format_1").iterdir()
    run = open_run(folder)
    assert run.settings["nodes"] == run.graph.nodes == 12
    assert len(run.snapshots["adjacency"]) == len(run.history) > 1
    assert score(run.model, run.split).accuracy == pytest.approx(run.accuracy, abs=0.01)
    assert run.accuracy > 0.3


def test_untrained_models_fail_every_claim_about_learning(tmp_path):
    @cache
    def untrained(spec):
        return get_run(spec, runs=tmp_path)

    def fetch(spec):  # smaller graphs and models, to be quick
        data = {"nodes": 30 + spec.nodes // 50} if spec.nodes else {"paths": 1000, "sampler": "shortest"}
        return untrained(
            replace(spec, steps=0, width=spec.width // 10, layers=min(spec.layers, 2), heads=1, **data)
        )

    table = scorecard(fetch=fetch, claims=[claim for claim in TRAINED if claim.learned])
    assert len(table) >= 20
    assert table.loc[table["verdict"] != "not reproduced", "id"].tolist() == []


@pytest.mark.parametrize(
    ("checks", "recipe", "verdict"),
    [
        ([True, True], "paper", "reproduced"),
        ([True, True], "fast", "partly"),
        ([True, False], "paper", "partly"),
        ([False], "fast", "not reproduced"),
        ([], "paper", "not reproduced"),
    ],
)
def test_the_rule_for_verdicts(checks, recipe, verdict):
    assert Finding("", checks, recipe).verdict == verdict


def test_claims_without_runs_say_so(tmp_path):
    table = scorecard("5", published.stored(tmp_path))
    assert set(table["verdict"]) == {"not run"}


def test_the_claims_command_judges_every_claim_on_the_published_runs(capsys):
    assert main(["claims", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert len({row["id"] for row in rows}) == len(CLAIMS) >= 20
    assert [row["id"] for row in rows if row["verdict"] == "not run"] == []
    assert all(row["paper"] and row["ours"] and row["recipe"] for row in rows)


def test_a_missing_published_run_is_an_error_and_any_other_is_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "PUBLISHED", Store(tmp_path))
    with pytest.raises(NotRun, match="alpine-core sweep showcase"):
        book_run(dag(500))
    assert not book_run(dag(12, steps=1, width=8)).cached
