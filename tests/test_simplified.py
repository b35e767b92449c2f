"""Section 4's model, the experiment of Figures 1 and 2, and the claims of Sections 3 and 4."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from reference import graphs

from alpine_core.data import REACHABILITY_KINDS, Paths, make_dataset, reachability_kinds
from alpine_core.errors import InputError
from alpine_core.evaluation import against_algorithm_1, correct_paths, score
from alpine_core.graphs import random_dag
from alpine_core.model import Algorithm1, Counts, Simplified
from alpine_core.paper import scorecard, ten_nodes, theory_claims
from alpine_core.paper.ten_nodes import GRAPH, dataset, trained
from alpine_core.training import ADAM, GRADIENT_DESCENT, descent, train_simplified
from alpine_core.training.full_batch import WholeLoss


def plain_loss(model, paths):
    steps = torch.tensor([(i, path[-1], k) for path in paths for i, k in pairwise(path)])
    i, j, k = steps.T
    return torch.nn.functional.cross_entropy(model.by_current[i] + model.by_target[j], k, reduction="sum")


@settings(max_examples=15)
@given(graphs())
def test_loss_gradient_and_cases_agree_with_the_paths_read_step_by_step(graph):
    data = make_dataset(graph, 0, paths=graph.edges)
    data = replace(data, paths=Paths.join([data.paths, correct_paths(graph, 20)]), test_pairs=[])
    model, counts = Simplified(graph.nodes, seed=1), Counts.of(data.paths, graph.nodes)
    loss = plain_loss(model, data.paths)
    true = torch.autograd.grad(loss, list(model.parameters()))
    torch.testing.assert_close(model.loss(counts), loss)
    torch.testing.assert_close(model.gradient(counts), true)
    torch.testing.assert_close(model.autograd(counts), true)
    observed = data.split.observed_adjacency, data.split.observed_reachability
    for cases, gradient, matrix in zip(counts.cases, true, observed, strict=True):
        np.testing.assert_array_equal(cases == 2, matrix)
        assert (gradient[cases == 0] == 0).all()
        assert (gradient[cases == 1] > 0).all()


def test_eq_10_as_printed_is_right_only_where_a_node_has_one_target():
    model, counts = Simplified(4, seed=0), Counts.of(Paths.of([[0, 1, 3], [1, 2]]), 4)
    right = torch.isclose(model.printed_gradient(counts, 3), model.autograd(counts)[0]).all(1)
    assert right.tolist() == [True, False, True, True]


def test_training_is_plain_gradient_descent_and_every_step_lowers_the_loss():
    paths = dataset("D3").paths
    objective, by_hand, model = WholeLoss(paths, 10), Simplified(10), Simplified(10)
    losses = [float(loss) for loss in descent(model, paths, replace(GRADIENT_DESCENT, steps=50))]
    for _ in range(50):
        for weight, gradient in zip(by_hand.parameters(), by_hand.gradient(objective.counts), strict=True):
            weight.data -= GRADIENT_DESCENT.learning_rate / objective.curvature * gradient
    np.testing.assert_allclose(model.matrices, by_hand.matrices, atol=1e-10)
    assert (np.diff(losses) < 0).all()


def test_it_plans_on_a_larger_graph():
    data = make_dataset(random_dag(30, 0.2))
    assert score(train_simplified(data.paths, 30, ADAM), data.split, trials=1000).accuracy > 0.85
    assert score(Simplified(30), data.split, trials=1000).accuracy < 0.05


def test_the_reconstruction_fits_what_the_paper_says():
    d1, d2, d3 = (list(dataset(name).paths) for name in ten_nodes.DATASETS)
    assert d1 == np.argwhere(GRAPH.adjacency).tolist()
    powers = sum(np.linalg.matrix_power(GRAPH.adjacency.astype(int), steps) for steps in range(1, 10))
    assert len(set(map(tuple, d3))) == len(d3) == powers.sum()
    assert len(d2) - len(d1) == round(0.2 * (len(d3) - len(d1)))
    assert [0, 2, 3, 9] in d2
    assert np.flatnonzero(~GRAPH.adjacency.any(axis=0)).tolist() == [0, 1, 4]
    kinds = reachability_kinds(dataset("D2").split)
    pairs = [(8, 5), (9, 5), (3, 0), (3, 2), (9, 0), (9, 2), (3, 5), (0, 0)]
    names = [REACHABILITY_KINDS[kinds[pair]].split(":")[0] for pair in pairs]
    assert names == ["i", "i", "ii", "iii", "iii", "observed", "no path", "no path"]
    assert set(reachability_kinds(dataset("D3").split)[:, [0, 1, 4]].ravel()) == {0, 4}


def test_the_model_fits_frequencies_where_algorithm_1_is_uniform():
    split = dataset("D3").split
    algorithm = Algorithm1(split.observed_adjacency, split.observed_reachability)
    state = against_algorithm_1(trained("D3"), algorithm).set_index(["current", "target"]).loc[1, 9]
    assert state.tolist() == pytest.approx([2, 1, 2 / 3 - 1 / 2], abs=0.01)
    assert against_algorithm_1(algorithm, algorithm)["distance"].max() == 0


def test_an_untrained_model_fails_every_claim_about_learning(monkeypatch):
    monkeypatch.setattr(ten_nodes, "STEPS", 0)
    for module in (ten_nodes, theory_claims):  # past the cache, which holds trained models
        monkeypatch.setattr(module, "trained", trained.__wrapped__)
    verdicts = scorecard(claims=[claim for claim in theory_claims.CLAIMS if claim.learned])["verdict"]
    assert verdicts.tolist() == ["not reproduced"] * 5


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="choose from D1, D2, D3"):
        dataset("D4")
    with pytest.raises(InputError, match="no training paths"):
        train_simplified(Paths.of([]), 3)
    with pytest.raises(InputError, match="nodes 0 to 2"):
        train_simplified(Paths.of([[0, 3]]), 3)
