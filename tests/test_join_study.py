"""The trained join-chain networks: their stored scores, and the claims that rest on them."""

import json
from dataclasses import replace

import pytest

from alpine_core import logic
from alpine_core.errors import InputError
from alpine_core.paper import join_claims, join_study, reproduce, scorecard, stored
from alpine_core.paper.join_study import ALL_KNOWN, NO_JOINS, NO_SKIP, THEOREM, JoinStudy
from alpine_core.runs import PUBLISHED, Store

TINY = JoinStudy(seeds=2, steps=3, training_worlds=32, test_worlds=32, designs=(NO_JOINS, THEOREM))
LEARNED = [claim for claim in join_claims.CLAIMS if claim.learned]


def test_a_published_cell_retrains_to_its_score():
    half = join_study.STUDIES[1]
    published = half.find([PUBLISHED]).set_index(["design", "seed"]).loc[str(ALL_KNOWN), 0]
    row, _ = half.train(ALL_KNOWN, 0)  # the design whose seeds agree best, so rounding matters least
    assert row["curve"][0] == pytest.approx(published["curve"][0], abs=0.002)
    assert row["curve"] == pytest.approx(published["curve"], abs=0.05)
    assert row["curve"][-1] == pytest.approx(published["accuracy"], abs=0.01)


def test_every_published_design_has_levelled_off():
    last = join_study.levelling().groupby("design").last()
    assert len(last) == len(join_study.DESIGNS)
    assert (last["low"] <= 0).all()


def test_untrained_networks_fail_every_claim_about_learning(tmp_path):
    untrained = JoinStudy(seeds=2, steps=0, training_worlds=8, test_worlds=100)
    untrained.ensure(Store(tmp_path))
    (tmp_path / untrained.name).rename(tmp_path / JoinStudy().name)
    assert scorecard("J", stored(tmp_path), LEARNED)["verdict"].tolist() == ["not reproduced"] * 6


def test_only_the_claims_about_learning_need_stored_results(tmp_path):
    verdicts = scorecard("J", stored(tmp_path)).set_index("id")["verdict"]
    assert list(verdicts.index[verdicts == "not run"]) == [claim.id for claim in LEARNED]
    assert (verdicts[["Ja", "Jb", "Jc"]] == "reproduced").all()
    assert "not run" not in set(scorecard("J", claims=LEARNED)["verdict"])


def test_a_study_is_named_by_its_settings_and_trained_once(tmp_path):
    changes = [{"objects": 5}, {"seed": 1}, {"seeds": 3}, {"steps": 4}, {"designs": (NO_SKIP,)}]
    assert len({TINY.name, *(replace(TINY, **change).name for change in changes)}) == 6
    calls = []
    first, second = (TINY.ensure(Store(tmp_path), lambda *done: calls.append(done)) for _ in range(2))
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert first.equals(second)
    (tmp_path / TINY.name).write_text("{")
    with pytest.raises(InputError, match="damaged"):
        TINY.find([Store(tmp_path)])


def test_a_changed_parameter_trains_into_the_readers_store(monkeypatch):
    def tiny(objects=6, seed=0, steps=None):
        return replace(TINY, objects=objects, seed=seed)

    monkeypatch.setattr(join_study, "JoinStudy", tiny)
    assert set(join_study.join_results(seed=3)["seed"]) == {3, 4}
    assert (Store().root / tiny(seed=3).name).exists()


def test_reproduce_retrains_the_study_and_notices_a_difference(tmp_path, monkeypatch):
    published = Store(tmp_path / "published")
    monkeypatch.setattr(reproduce, "PUBLISHED", published)
    monkeypatch.setattr(join_study, "STUDIES", (TINY,))
    TINY.ensure(published)
    content = json.loads((published.root / TINY.name).read_text())
    for network in content["networks"][1::2]:
        network["curve"][-1] = 0.9
    (published.root / TINY.name).write_text(json.dumps(content))
    _, table = reproduce.reproduce("join", tmp_path / "new")
    assert table["agrees"].tolist() == [True, False]


def test_known_relations_steer_their_heads_before_any_training():
    worlds = logic.example_worlds(50)
    for relation in logic.RELATIONS:
        assert max(logic.attention_on(ALL_KNOWN.network(0), relation, worlds).values()) > 0.9
        assert max(logic.attention_on(THEOREM.network(0), relation, worlds).values()) < 0.6


def test_an_answer_does_not_depend_on_the_other_worlds_in_the_batch():
    network, worlds = THEOREM.network(0), logic.example_worlds(20)
    assert network.trace(worlds).logits[3].numpy() == pytest.approx(
        network.trace(worlds[3]).logits.numpy(), abs=1e-5
    )
    assert network.training
