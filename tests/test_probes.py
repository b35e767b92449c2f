"""The probes, against sums written out by hand."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from reference import scrambled
from scipy import stats

from alpine_core.data import Paths, make_dataset
from alpine_core.errors import InputError
from alpine_core.graphs import random_dag
from alpine_core.model import GPT, ModelConfig
from alpine_core.probes import (
    additivity,
    adjacency_weights,
    auc,
    explained_gain,
    held_out_paths,
    matched_auc,
    mean_attention,
    pair_kinds,
    reachability_aucs,
    reachability_weights,
    separation,
)

NODES = 12


@pytest.fixture(params=[{}, {"tied": False, "activation": "relu", "heads": 2}], ids=["paper", "fast"])
def model(request):
    return scrambled(GPT(ModelConfig(NODES, 10, width=16, **request.param))).requires_grad_(False)


@pytest.fixture(scope="module")
def split():
    return make_dataset(random_dag(NODES, 0.3, seed=1), 0.2).split


def by_hand(model):
    """The feed-forward layer, a node's vector as current node and as target, and W_o."""
    w = dict(model.named_parameters())

    def norm(x, name):
        return (x - x.mean()) / (x.var(unbiased=False) + 1e-5).sqrt() * w[f"blocks.0.{name}.weight"]

    def ffn(x):
        up = w["blocks.0.up.weight"] @ norm(x, "norm2")
        relu = model.config.activation == "relu"
        return w["blocks.0.down.weight"] @ (up.relu() if relu else torch.nn.GELU("tanh")(up))

    current = list(w["embed.weight"][:NODES])
    target = [
        w["blocks.0.project.weight"] @ w["blocks.0.qkv.weight"][32:] @ norm(x, "norm1") for x in current
    ]
    return ffn, current, target, w.get("output.weight", w["embed.weight"])[:NODES] * w["norm.weight"]


def test_weight_probes_follow_their_formulas(model):
    ffn, current, target, output = by_hand(model)
    for probe, vectors in [(adjacency_weights, current), (reachability_weights, target)]:
        expected = np.stack([output @ (x + ffn(x)) for x in vectors])
        np.testing.assert_allclose(probe(model), expected, atol=1e-4)
        np.testing.assert_allclose(probe(model, np.array([7, 2])), expected[[7, 2]], atol=1e-4)


def test_additivity_is_the_mean_cosine(model):
    ffn, current, target, _ = by_hand(model)
    pairs = [(ffn(t + c), ffn(t) + ffn(c)) for t in target for c in current]
    assert additivity(model) == pytest.approx(
        np.mean([a @ b / a.norm() / b.norm() for a, b in pairs]), abs=1e-5
    )


def test_weight_probes_refuse_a_deeper_model():
    with pytest.raises(InputError, match="defined for 1 layer"):
        adjacency_weights(GPT(ModelConfig(NODES, 10, layers=2, width=8)))


@given(*[st.lists(st.integers(-3, 3), min_size=1, max_size=12)] * 2)
def test_auc_counts_every_pair(positive, negative):
    wins = [(p > n) + (p == n) / 2 for p in positive for n in negative]
    assert auc(np.array(positive), np.array(negative)) == pytest.approx(np.mean(wins))


def test_auc_of_nothing_is_nan():
    assert np.isnan(auc(np.ones(3), np.ones(0)))


@pytest.mark.parametrize("ordered", [False, True])
def test_separation_compares_the_papers_entries(model, split, ordered):
    edge, reaches, observed = split.graph.adjacency, split.graph.reachability, split.observed_reachability
    by_current, by_target = adjacency_weights(model), reachability_weights(model)
    seen = {kind: [] for kind in ("edge", "non-edge", "observed", "unobserved", "unreachable")}
    for a, b in np.ndindex(NODES, NODES):
        if a != b and (a < b or not ordered):
            seen["edge" if edge[a, b] else "non-edge"].append(by_current[a, b])
        if a <= b or not ordered:
            kind = "observed" if observed[b, a] else "unobserved" if reaches[b, a] else "unreachable"
            seen[kind].append(by_target[b, a])
    seen = {kind: np.array(values) for kind, values in seen.items()}
    expected = {
        "edge_gap": seen["edge"].mean() - seen["non-edge"].mean(),
        "edge_auc": auc(seen["edge"], seen["non-edge"]),
        **{f"{kind}_weight": seen[kind].mean() for kind in ("observed", "unobserved", "unreachable")},
        **{f"{kind}_auc": auc(seen[kind], seen["unreachable"]) for kind in ("observed", "unobserved")},
    }
    assert separation(model, pair_kinds(split, ordered)) == pytest.approx(expected, abs=1e-5)


def test_attention_is_averaged_over_real_positions_only(model):
    walks = [[0, 1], [2, 3, 4, 5, 6], [7, 8, 9], [1, 4, 8]]
    maps = [
        model.activations(torch.tensor([[p[0], p[-1], *p]]))["blocks.0.attention"][0].numpy() for p in walks
    ]
    found = mean_attention(model, Paths.of(walks))
    assert found.counts.tolist() == [4, 4, 4, 4, 3, 1, 1]
    for query in range(7):
        rows = [each[:, query, : query + 1] for each in maps if query < each.shape[1]]
        np.testing.assert_allclose(found.weights[0, :, query, : query + 1], np.mean(rows, axis=0), atol=1e-5)
    shares = [each[:, 2:, 1].mean(axis=0) for each in maps]
    assert found.on_target == pytest.approx(np.concatenate(shares).mean(), abs=1e-5)
    phases = {
        "on the way": np.concatenate([share[:-1] for share in shares]).mean(),
        "on arrival": np.mean([share[-1] for share in shares]),
    }
    assert found.by_phase == pytest.approx(phases, abs=1e-5)


def test_held_out_paths_join_test_pairs_by_edges(split):
    paths = held_out_paths(split, 50)
    assert len(paths) == 50
    assert split.tested[paths.targets, paths.sources].all()
    assert all(split.graph.adjacency[path[:-1], path[1:]].all() for path in paths)


def test_training_puts_the_edges_into_the_weights(small_run):
    first, last = small_run.history["edge_auc"].iloc[[0, -1]]
    assert first < 0.7 < last


def test_matching_by_distance_undoes_a_reversal_that_distance_causes():
    distance = np.subtract.outer(np.arange(40), np.arange(40))
    positive = (distance > 0) & (np.random.default_rng(0).random((40, 40)) < distance / 30)
    negative, weights = (distance > 0) & ~positive, 0.5 * positive - distance
    assert auc(weights[positive], weights[negative]) < 0.3
    assert matched_auc(weights, positive, negative) == 1
    assert matched_auc(-distance, positive, negative) == 0.5
    assert np.isnan(matched_auc(weights, distance > 5, distance < 5))


def test_each_reachable_kind_is_ranked_against_the_unreachable(split):
    kinds, distance = pair_kinds(split, ordered=True), np.subtract.outer(np.arange(NODES), np.arange(NODES))
    weights = 0.5 * kinds["observed"] - 0.5 * kinds["unobserved"] + distance
    found = reachability_aucs(weights, kinds).set_index("kind")
    assert found["matched"].to_dict() == {"observed": 1, "unobserved": 0}
    for kind, plain in found["plain"].items():
        gaps = np.subtract.outer(weights[kinds[kind]], weights[kinds["unreachable"]])
        assert 0 < plain == pytest.approx(np.mean((np.sign(gaps) + 1) / 2))


def first_steps_of(pairs, *values):
    return pd.DataFrame({"hunch": ["no hunch", "all five", "GPT"], "pairs": pairs, "first step": values})


def test_the_explained_share_weighs_graphs_by_their_hard_pairs():
    few, many = first_steps_of(1, 0.1, 0.1, 0.9), first_steps_of(3, 0.5, 0.8, 0.9)
    found = explained_gain([few, many[:0], many])
    assert (found["share"], found["lead"]) == pytest.approx(((0.625 - 0.4) / (0.9 - 0.4), 0.275))
    assert np.isnan([*explained_gain([many[:0]]).values()]).all()
    assert np.isnan(explained_gain([first_steps_of(1, 0.5, 0.6, 0.5)])["share"])


def test_the_gpts_lead_is_paired_by_graph():
    imitation, gpt = [0.3, 0.6, 0.8], [0.35, 0.7, 0.92]
    found = explained_gain(first_steps_of(10, 0.2, *steps) for steps in zip(imitation, gpt, strict=True))
    assert (found["low"], found["high"]) == pytest.approx(
        stats.ttest_rel(gpt, imitation).confidence_interval()
    )
