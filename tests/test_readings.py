"""The three readings of a GPT as two tables."""

import numpy as np
import pytest
import torch
from reference import scrambled

from alpine_core import InputError, random_dag
from alpine_core.evaluation import every_pair
from alpine_core.model import GPT, ModelConfig
from alpine_core.probes import READINGS, Reading, additive_fit, compare_readings, readings
from alpine_core.probes.separation import top_share

GRAPH = random_dag(14, 0.3, seed=1)
MODEL = scrambled(GPT(ModelConfig(14, 10, width=16))).requires_grad_(False)


def centred(logits):
    return logits - logits.mean(axis=1, keepdims=True)


def test_the_printed_formulas_have_no_layer_norm():
    w = {name.removeprefix("blocks.0.").removesuffix(".weight"): x for name, x in MODEL.named_parameters()}
    nodes, printed = w["embed"][:14], readings(MODEL, GRAPH)["as printed"]
    values = nodes @ w["qkv"][32:].T @ w["project"].T
    for table, x in [(printed.by_current, nodes), (printed.by_target, values)]:
        ffn = torch.nn.GELU("tanh")(x @ w["up"].T) @ w["down"].T
        np.testing.assert_allclose(table, (x + ffn) @ nodes.T, atol=1e-4)


@pytest.mark.parametrize("layers", [1, 2])
def test_the_fit_is_the_smallest_least_squares_solution(layers):
    model, states = scrambled(GPT(ModelConfig(14, 10, layers, width=16))), every_pair(GRAPH)
    logits = model.activations(torch.tensor(states[:, [0, 1, 0]]))["logits"][:, -1, :-1].numpy()
    design = np.hstack([np.eye(14)[states[:, 0]], np.eye(14)[states[:, 1]]])
    fit = additive_fit(model, GRAPH)
    expected = np.linalg.pinv(design) @ centred(logits)
    np.testing.assert_allclose(np.vstack([fit.by_current, fit.by_target]), expected, atol=1e-3)
    np.testing.assert_allclose(fit.by_current.sum(axis=0), fit.by_target.sum(axis=0), atol=1e-3)


def test_a_sample_of_states_recovers_a_planner_that_adds():
    graph = random_dag(150, 0.3)
    truth = Reading(*np.random.default_rng(0).normal(size=(2, 150, 150)).astype(np.float32))
    fit, states = additive_fit(truth, graph), torch.tensor(every_pair(graph)).T
    np.testing.assert_allclose(
        fit.step_logits(*states), centred(truth.step_logits(*states).numpy()), atol=1e-3
    )


def test_each_reading_is_scored_as_a_planner(small_run):
    graph, split = small_run.graph, small_run.split
    true = Reading(graph.adjacency.astype(np.float32), graph.reachability.astype(np.float32))
    blind = Reading(true.by_current, np.zeros_like(true.by_target))
    found = readings(small_run.model, graph) | {"true": true, "blind": blind}
    table = compare_readings(small_run.model, split, found).set_index("reading")
    assert list(table.index) == [*READINGS, "true", "blind", "the GPT itself"]
    assert table.loc["true", ["top step", "accuracy", "edge_auc", "observed_auc"]].tolist() == [1, 1, 1, 1]
    assert table.loc["blind", "top step"] < 0.95
    assert table["fit"].nlargest(2).index.tolist() == ["the GPT itself", "best fit"]


def test_a_fit_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(InputError, match="up to 5,000 nodes"):
        additive_fit(MODEL, random_dag(5001, 0.0001))


def test_top_share_counts_the_positives_among_the_largest():
    assert top_share(np.array([5, 3, 1]), np.array([4, 0, 0, 0])) == pytest.approx(2 / 3)
    assert top_share(np.zeros(2), np.zeros(5)) == 0
