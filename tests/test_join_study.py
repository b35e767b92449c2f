"""The trained join-chain networks: their stored scores, and the claims that rest on them."""

from dataclasses import replace
from functools import cache

import pytest

from alpine_core import get_run, logic
from alpine_core.paper import STUDIES, join_claims, join_study, reproduce, scorecard, stored
from alpine_core.paper.join_study import ALL_KNOWN, NO_JOINS, THEOREM
from alpine_core.runs import PUBLISHED, Store

LEARNED = [claim for claim in join_claims.CLAIMS if claim.learned]


def untrained(design):
    spec = design.specs()[0]
    return spec.model_for(spec.task.tokens, spec.task.max_length).network


def test_a_published_run_retrains_to_its_score(tmp_path):
    spec = ALL_KNOWN.specs(2400)[0]  # the design whose seeds agree best, so rounding matters least
    old, new = (
        run.history["accuracy"]
        for run in (PUBLISHED.find(spec), get_run(spec, runs=tmp_path, published=False))
    )
    assert new[0] == pytest.approx(old[0], abs=0.002)
    assert new.tolist() == pytest.approx(old.tolist(), abs=0.05)
    assert new.iloc[-1] == pytest.approx(old.iloc[-1], abs=0.01)


def test_every_published_design_has_levelled_off():
    last = join_study.levelling(stored()).groupby("design").last()
    assert len(last) == len(join_study.DESIGNS)
    assert (last["low"] <= 0).all()


def test_untrained_networks_fail_every_claim_about_learning(tmp_path):
    @cache
    def fetch(spec):
        run = get_run(replace(spec, steps=0), runs=tmp_path)
        return type("Flat", (), {"history": run.history.loc[[0] * 9], "extras": run.extras})

    assert scorecard("J", fetch, LEARNED)["verdict"].tolist() == ["not reproduced"] * 6


def test_only_the_claims_about_learning_need_stored_results(tmp_path):
    verdicts = scorecard("J", stored(tmp_path)).set_index("id")["verdict"]
    assert list(verdicts.index[verdicts == "not run"]) == [claim.id for claim in LEARNED]
    assert (verdicts[["Ja", "Jb", "Jc"]] == "reproduced").all()
    assert "not run" not in set(scorecard("J", claims=LEARNED)["verdict"])


def test_reproduce_compares_means_over_seeds_and_notices_a_difference(tmp_path, monkeypatch):
    same, other = NO_JOINS.specs(2)[:3], ALL_KNOWN.specs(2)[:3]
    published = Store(tmp_path / "published")
    monkeypatch.setattr(reproduce, "PUBLISHED", published)
    monkeypatch.setattr(reproduce, "_ERRATIC", {*same, *other})
    monkeypatch.setitem(STUDIES, "join", replace(STUDIES["join"], specs=same + other))
    runs = {spec: get_run(spec, runs=published.root) for spec in same}
    runs |= {spec: PUBLISHED.find(replace(spec, steps=None)) for spec in other}  # trained to the end
    published.find = runs.get
    _, table = reproduce.reproduce("join", tmp_path / "new", workers=1, progress=False)
    assert table["agrees"].tolist() == [True, False]


def test_known_relations_steer_their_heads_before_any_training():
    worlds = logic.example_worlds(50)
    for relation in logic.RELATIONS:
        assert max(logic.attention_on(untrained(ALL_KNOWN), relation, worlds).values()) > 0.9
        assert max(logic.attention_on(untrained(THEOREM), relation, worlds).values()) < 0.6


def test_an_answer_does_not_depend_on_the_other_worlds_in_the_batch():
    network, worlds = untrained(THEOREM), logic.example_worlds(20)
    assert network.trace(worlds).logits[3].numpy() == pytest.approx(
        network.trace(worlds[3]).logits.numpy(), abs=1e-5
    )
    assert network.training
