"""What keeps a graph with many pairs or long paths affordable, tried with small limits."""

import re
import sys
import time
from contextlib import nullcontext

import networkx as nx
import numpy as np
import pytest
import torch

from alpine_core import InputError, RunSpec, baselines, make_dataset, progress, random_dag, score, train, viz
from alpine_core.data import Transitions, dataset, paths
from alpine_core.evaluation import attempt, scores
from alpine_core.model import Algorithm1, Cache


def test_too_many_paths_are_cut_down_for_your_graph_and_refused_for_the_papers(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_PATH_NODES", 20_000)
    monkeypatch.setattr(dataset, "CHOSEN_NODES", 5_000)
    data = RunSpec(graph=nx.grid_2d_graph(6, 6)).make_dataset()
    assert 4_000 < len(data.paths.nodes) < 6_000
    assert np.array_equal(data.split.observed_adjacency, data.graph.adjacency)
    for spec in (RunSpec(nodes=80), RunSpec(graph=data.graph, paths=10_000)):
        with pytest.raises(InputError, match=r"try --paths (\d+)$") as refusal:
            spec.make_dataset()
    assert len(make_dataset(data.graph, paths=int(str(refusal.value).split()[-1])).paths) == len(data.paths)


def test_five_blocks_take_shortest_paths_unless_asked():
    samplers = [RunSpec(blocks=4), RunSpec(blocks=5), RunSpec(blocks=5, sampler="self-avoiding")]
    assert [spec.settings["sampler"] for spec in samplers] == ["self-avoiding", "shortest", "self-avoiding"]


def test_a_sample_of_the_pairs_gives_an_interval_around_the_score_on_all(monkeypatch):
    split = make_dataset(random_dag(120, 0.06), 0.1).split
    planner = baselines(split)["Algorithm 1, observed matrices"]
    whole = score(planner, split, trials=100_000)
    monkeypatch.setattr(scores, "EVERY_PAIR", 1000)
    monkeypatch.setattr(scores, "SAMPLE", 2000)
    parts = [score(planner, split, seed) for seed in range(20)]
    assert (parts[0].sampled, whole.sampled) == (True, False)
    assert parts[0].by_degree["pairs"].equals(whole.by_degree["pairs"])
    assert parts[0].counts["trials"].sum() < whole.pairs / 2
    assert sum(low <= whole.accuracy <= high for low, high in (part.interval for part in parts)) >= 17
    assert np.ptp(parts[0].interval) < 0.15


class Stumbling(Algorithm1):
    """Right on a chain, but from node 30 it steps back, and so never ends."""

    def step_logits(self, current, target):
        return super().step_logits(current.masked_fill(current == 30, 28), target)


def test_a_long_wrong_answer_is_cut_short_and_keeps_its_verdict():
    data = make_dataset(nx.path_graph(60, nx.DiGraph), paths=2000)
    planner, split, pairs = (
        Stumbling(data.graph.adjacency, data.graph.reachability),
        data.split,
        data.test_pairs,
    )
    (whole, verdicts), (cut, same) = (
        attempt(planner, split, pairs, np.random.default_rng(0), whole=each) for each in (True, False)
    )
    assert np.array_equal(verdicts, same)
    assert np.array_equal(whole[verdicts == 0], cut[verdicts == 0])
    assert (whole[verdicts == 0] >= 0).sum(1).max() > 24
    assert (cut[verdicts != 0] >= 0).sum(1).max() <= 32 < (whole[verdicts != 0] >= 0).sum(1).min()


def test_the_cache_grows_in_place_while_prefixes_keep_their_rows():
    cache, places = Cache(), set()
    for step in range(200):
        kept = cache.extend("keys", torch.full((3, 1, 2), step))
        places.add(kept.untyped_storage().nbytes())
        cache.advance(torch.arange(3), step + 1)
    assert kept[2, :, 0].tolist() == list(range(200))
    assert len(places) < 15


@pytest.mark.parametrize("terminal", [True, False])
def test_a_slow_phase_shows_and_ticks_and_a_quick_one_does_not(monkeypatch, capsys, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.phase("quick"):
        pass
    assert capsys.readouterr().err == ""
    seen, deadline = "", time.monotonic() + 60
    with progress.phase("slow"):
        for number in progress.tracked(range(2)):
            while f"slow: {50 * number:3}%" not in (seen := seen + capsys.readouterr().err):
                assert time.monotonic() < deadline
                time.sleep(0.05)


def test_a_chapters_training_shows_in_its_cell_also_after_an_interruption(capsys):
    for done, total in [(1, 9), (2, 9), (1, 2), (2, 2)]:
        viz.progress(done, total)
    assert re.findall(r"training: .*? (\d/\d) ", capsys.readouterr().err) == ["0/9", "0/2"]


@pytest.mark.parametrize("asked", [True, viz.progress])
def test_each_phase_of_a_run_is_announced(monkeypatch, tmp_path, asked):
    names = []
    monkeypatch.setattr(progress, "ticking", lambda bar: names.append(bar.desc) or nullcontext())
    for shown in (False, asked):
        train(nodes=12, edge_prob=0.3, steps=1, width=8, runs=tmp_path / str(bool(shown)), progress=shown)
    assert names == ["reading", "making the data", "scoring"]


def test_paths_are_counted_alike_in_one_group_or_many(monkeypatch):
    def counted():
        data = make_dataset(random_dag(40, 0.2, shuffled=True))
        found = vars(data.split) | vars(Transitions.count(data.paths, 40))
        return len(data.paths.by_target()), found | {"graph": None, "counts": found["counts"].toarray()}

    one, whole = counted()
    monkeypatch.setattr(paths, "GROUP_NODES", 2000)
    many, parts = counted()
    assert (one, many > 5) == (1, True)
    np.testing.assert_equal(parts, whole)
