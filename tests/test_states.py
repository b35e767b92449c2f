"""The `fast` recipe's objective, and the loop's choice to train on."""

from collections import Counter, defaultdict
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import reference
import torch
from hypothesis import given
from reference import trainer_for

from alpine_core import RunSpec, get_run, make_dataset, random_dag, train
from alpine_core.runs import execute
from alpine_core.training import RECIPES, loop
from alpine_core.training.drilled import Drilled
from alpine_core.training.states import PooledStates

CPU = torch.device("cpu")
SMALL = RunSpec(nodes=15, edge_prob=0.3, width=16)


def counted(paths, nodes):
    """The label of each state. Where the end token hides one of its two nodes, each seen step counts once."""
    counts = defaultdict(Counter)
    for path in paths:
        for here, following in zip(path, [*path[1:], nodes], strict=True):
            counts[here, path[-1]][following] += 1
            if following != nodes:
                counts[here, nodes][following] = counts[nodes, path[-1]][following] = 1
    return counts


@given(reference.graphs())
def test_rows_hold_only_states_of_the_training_paths(graph):
    data = make_dataset(graph, 0, 3 * graph.edges) if graph.nodes < 8 else make_dataset(graph, 0.1)
    objective, counts = PooledStates(data.paths, graph.nodes, CPU), counted(data.paths, graph.nodes)
    for source, target, *nodes in objective.draw(np.random.default_rng(0), 200)[:, : -objective.STATES]:
        assert 0 <= source < graph.nodes
        assert all((node, target) in counts for node in nodes)


@pytest.mark.parametrize(("nodes", "thin"), [(30, True), (100, False)])
def test_only_thin_data_gets_hints_of_both_kinds(nodes, thin):
    objective = PooledStates(make_dataset(random_dag(nodes)).paths, nodes, CPU)
    hidden = objective.draw(np.random.default_rng(0), 500)[:, : -objective.STATES] == nodes
    assert (hidden[:, 1].any(), hidden[:, 2:].any()) == (thin, thin)


@pytest.mark.parametrize("criterion", [None, torch.nn.CrossEntropyLoss()])
@pytest.mark.parametrize(("layers", "progress", "strictness"), [(1, 0.4, 0), (1, 0.7, 12.5), (2, 1.0, 50)])
@pytest.mark.parametrize("long", [False, True])
def test_the_loss_is_cross_entropy_and_then_the_mass_outside_the_counts(
    layers, progress, strictness, criterion, long
):
    data = make_dataset(random_dag(15, 0.3))
    model, counts = replace(SMALL, layers=layers).make_model(15, 15).double(), counted(data.paths, 15)
    objective = PooledStates(data.paths, 15, CPU, criterion)
    objective.progress.fill_(progress)
    if long:
        objective.longest, objective.LONG_SHARE = 30, 1
    indices, losses = torch.from_numpy(objective.draw(np.random.default_rng(0), 60)), []
    tokens = indices[:, : -15 if long else -objective.STATES]
    for (source, target, *nodes), probs in zip(
        tokens.tolist(), reference.logits(model, tokens).softmax(-1), strict=True
    ):
        for label, p in zip([Counter([source]), *(counts[c, target] for c in nodes)], probs[1:], strict=True):
            fit = -sum(count * p[k].log() for k, count in label.items()) / label.total()
            losses.append((fit + strictness * (1 - p[list(label)].sum())) / (1 + strictness))
    ours, plain = objective.loss(model, indices), sum(losses) / len(losses)
    found, expected = ((loss, torch.autograd.grad(loss, [*model.parameters()])) for loss in (ours, plain))
    torch.testing.assert_close(found, expected, atol=1e-6, rtol=1e-5)


def test_a_dag_is_not_drilled():
    paths = make_dataset(random_dag(15, 0.3)).paths
    rows = [kind(paths, 15, CPU).draw(np.random.default_rng(0), 200) for kind in (Drilled, PooledStates)]
    assert np.array_equal(*rows)


@pytest.mark.parametrize(("nodes", "lengths"), [(20, {5}), (40, {5, 39})])
def test_where_paths_are_long_some_rows_are_too(nodes, lengths):
    objective = PooledStates(make_dataset(nx.path_graph(nodes, nx.DiGraph), 0.9).paths, nodes, CPU)
    widths = {objective.draw(np.random.default_rng(step), 400).shape[1] for step in range(30)}
    assert {width // 2 - 1 for width in widths} == lengths
    assert objective.replayable == (len(lengths) == 1)


@pytest.mark.parametrize("length", [5, 30])
def test_a_drill_allows_the_source_then_any_observed_edge_or_the_end(length):
    data = make_dataset(nx.petersen_graph())
    model, objective = SMALL.make_model(10, 7).double(), Drilled(data.paths, 10, CPU)
    objective.longest, objective.LONG_SHARE = length, 1
    rows = torch.from_numpy(objective.draw(np.random.default_rng(0), 80 * length))
    count, losses, seen = int(objective.share * len(rows)), [], set()
    drills = rows[:count, :-length]
    for (source, target, *nodes), probs in zip(
        drills.tolist(), reference.logits(model, drills).softmax(-1), strict=True
    ):
        steps = [[10] if c == target else np.flatnonzero(data.split.observed_adjacency[c]) for c in nodes]
        losses += [-p[allowed].sum().log() for allowed, p in zip([[source], *steps], probs[1:], strict=True)]
        seen |= {(c, target) for c in nodes}
    assert seen - set(counted(data.paths, 10))
    plain = PooledStates(data.paths, 10, CPU).loss(model, rows[count:]) + sum(losses) / len(losses) / 2
    torch.testing.assert_close(objective.loss(model, rows), plain)


def test_a_graph_whose_tested_states_are_all_unvisited_is_still_learned():
    """A shortest path of the Petersen graph has one step or two. Pooled labels alone score about 0.1."""
    assert train(nx.petersen_graph(), progress=False).score.where("0", "1").accuracy > 0.9


@pytest.mark.parametrize(
    ("goal", "changes", "grows"),
    [
        (0, {}, True),
        (100, {}, False),
        (0, {"steps": 60}, False),
        (0, {"learning_rate": 0, "matrix_rate": None, "batch": 4000}, False),
    ],
)
def test_an_open_run_trains_on_while_its_loss_is_high_and_falling(goal, changes, grows):
    trainer, _ = trainer_for(replace(SMALL, recipe=replace(RECIPES["fast"], **changes)))
    first, trainer.objective.goal = trainer.steps, goal
    rates = [float(trainer.optimiser.rate) for _ in trainer][round(0.02 * first) + 1 :]
    assert trainer.done == trainer.steps <= loop.MOST_GROWTH * first
    assert (trainer.steps > first) == grows
    assert rates == sorted(rates, reverse=True)


def test_a_run_that_trains_on_resumes_exactly_and_its_history_reaches_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(PooledStates, "LABEL_EXCESS", 0)
    monkeypatch.setattr(execute, "CHECKPOINT_SECONDS", 0)
    totals = []
    whole = get_run(SMALL, runs=tmp_path / "whole", progress=lambda _, total: totals.append(total))
    assert totals[0] < totals[30] < totals[-1] == whole.provenance["steps"] == whole.history["step"].max()

    def interrupt(done, _):
        if done == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get_run(SMALL, runs=tmp_path, progress=interrupt)
    resumed = get_run(SMALL, runs=tmp_path)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)
    assert resumed.history.equals(whole.history)
