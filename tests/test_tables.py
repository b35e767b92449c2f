"""Pooling over graphs, intervals, and the figures that are drawn from them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from alpine_core.data import make_dataset
from alpine_core.evaluation import (
    VERDICTS,
    Score,
    baseline_scores,
    degree_table,
    error_table,
    estimate,
    inside_table,
    over_graphs,
    paired_table,
    pool,
    score,
    summary,
)
from alpine_core.graphs import random_dag
from alpine_core.model import baselines
from alpine_core.paper import accuracy_table, chooser, dag, grid_table, stored_or_fast
from alpine_core.runs import get_run
from alpine_core.viz import probes


def counted(degree, pairs, trials, valid, inside=False):
    row = {"degree": degree, "inside": inside, "pairs": pairs, "trials": trials} | dict.fromkeys(VERDICTS, 0)
    return Score(pd.DataFrame([row | {"valid": valid, "wrong end": trials - valid}]))


@pytest.fixture(scope="module")
def split():
    return make_dataset(random_dag(40, 0.15), 0.2).split


def test_equal_weights_give_students_interval():
    values = [0.9, 0.95, 0.8, 0.85]
    ends = stats.ttest_1samp(values, 0).confidence_interval()
    assert over_graphs(values) == pytest.approx((0.875, *ends))


def test_unequal_weights_give_the_jackknifes():
    values, weights = np.array([0.2, 0.5, 0.9]), np.array([1, 5, 10])
    left_out = [np.average(np.delete(values, i), weights=np.delete(weights, i)) for i in range(3)]
    error = np.sqrt(2 / 3 * np.sum((left_out - np.mean(left_out)) ** 2))
    mean, _, high = over_graphs([*values, np.nan], [*weights, 0])
    assert (mean, high - mean) == pytest.approx((11.7 / 16, 4.3027 * error), abs=1e-4)


def test_every_pair_weighs_the_same_however_often_it_was_tried():
    scores = [counted("2", 1, 1000, 0), counted("2", 3, 30, 30), counted("0", 96, 96, 96)]
    assert summary(scores, "2") == {"accuracy": 0.75, "low": 0, "high": 1, "pairs": 4, "graphs": 2}
    table = degree_table({"a": scores}).set_index("degree")
    assert table["pairs"].tolist() == [96, 0, 4, 0]
    assert table["accuracy"].isna().tolist() == [False, True, False, True]
    assert np.isnan(table.loc["0", "low"])
    assert error_table({"a": scores}).set_index("error")["share"]["wrong end"] == pytest.approx(0.01)


def test_groups_of_degrees_are_split_by_lying_inside_a_path():
    first = pool([counted("2", 1, 10, 10, inside=True), counted("2", 5, 10, 2), counted("0", 7, 10, 9, True)])
    table = inside_table({"a": [first, counted("3+", 3, 10, 0, True)]}, {"easy": ["0"], "hard": ["2", "3+"]})
    expected = [["easy", True, 7], ["easy", False, 0], ["hard", True, 4], ["hard", False, 5]]
    assert table[["degree", "inside", "pairs"]].to_numpy().tolist() == expected
    assert table["accuracy"].tolist() == pytest.approx([0.9, np.nan, 0.25, 0.2], nan_ok=True)


def test_gains_are_paired_by_graph():
    before, after = [30, 60, 80], [35, 70, 92]
    scores = (
        [pool([counted("1", 9, 10, 5), counted("3+", 4, 100, n)]) for n in each] for each in (before, after)
    )
    easy, hard = paired_table(*scores).itertuples()
    assert (easy.pairs, easy.gain, hard.pairs) == (27, 0, 12)
    assert (100 * hard.low, 100 * hard.high) == pytest.approx(
        stats.ttest_rel(after, before).confidence_interval()
    )


def test_an_estimate_is_weighted_back_to_all_the_pairs(split):
    walk = baselines(split)["Algorithm 1, observed matrices"]
    whole, part = score(walk, split), estimate(walk, split, pairs=15)
    assert part.counts[["degree", "inside", "pairs"]].equals(whole.counts[["degree", "inside", "pairs"]])
    assert part.accuracy == pytest.approx(whole.accuracy, abs=0.03)


def test_pairs_are_counted_in_words():
    words = [probes.pairs_in_words(count) for count in np.array([0, 1, 29, 1204])]
    assert words == ["no pairs", "only 1 pair", "only 29 pairs", "1,204 pairs"]


def test_degree_bars_say_where_pairs_are_few(split):
    table = degree_table(baseline_scores(split))
    ticks = probes.degree_bars(table).layout.xaxis.labelalias
    for degree, pairs in table.groupby("degree")["pairs"].first().items():
        assert ("only" in ticks[degree]) == (0 < pairs < 30)
        assert ticks[degree].endswith(f"{pairs})")


def test_cropped_maps_keep_each_cell_with_its_nodes(split):
    graph, observed, nodes = split.graph, split.observed_reachability, list(range(10, 40, 2))
    weights = np.arange(1600.0).reshape(40, 40)
    edges = probes.adjacency_map(weights, graph, nodes).data[0]
    pairs = probes.reachability_map(weights, graph, observed, nodes).data[0]
    assert len(np.unique(pairs.customdata)) == 3
    for (i, a), (j, b) in ((row, column) for row in enumerate(nodes) for column in enumerate(nodes)):
        assert edges.z[i][j] == pairs.z[i][j] == weights[a, b]
        assert edges.customdata[i][j] == graph.adjacency[a, b]
        kind = "reachable, unobserved" if graph.reachability[a, b] else "unreachable"
        assert probes.PAIR_KINDS[pairs.customdata[i][j]] == ("observed" if observed[a, b] else kind)


def test_a_thinned_map_spans_the_graph_and_says_so(split):
    graph, weights = split.graph, np.arange(1600.0).reshape(40, 40)
    assert np.array_equal(probes.thinned_map(graph, weights, 4).data[0].z, weights[::13, ::13])
    assert np.array_equal(probes.thinned_map(graph, weights, 50).data[0].z, weights)
    assert "4 evenly spaced states" in probes.thinned_note(graph, 4, "state")
    assert not probes.thinned_note(graph, 40)


def test_a_grid_is_layers_by_heads_and_marks_what_was_not_run():
    table = grid_table({(2, 5): counted("2", 4, 100, 25)})
    assert table.loc[2, 5] == 0.25
    texts = probes.accuracy_grid(table).data[0].text
    marked = {(i, j) for i, j in np.ndindex(6, 6) if texts[i][j] == "not run"}
    assert marked == set(np.ndindex(6, 6)) - {(1, 4)}


def test_controls_never_ask_for_slow_training():
    assert stored_or_fast(20, "paper", edge_prob=0, width=120, train_fraction=0.5) == dag(20)
    assert stored_or_fast(21, "paper") == dag(21, "fast")
    assert stored_or_fast(20, "paper", edge_prob=0.4) == dag(20, "fast", edge_prob=0.4)


def test_a_chapter_gets_the_same_run_however_it_asks():
    chosen = chooser("fast")
    assert chosen(nodes=20, recipe="paper") is chosen(nodes=20, recipe="paper", edge_prob=0, width=120)
    assert chosen(nodes=20, recipe="paper").spec == dag(20)
    assert chosen(nodes=20, steps=0).spec == dag(20, "fast", steps=0)


def test_runs_are_pooled_by_their_settings():
    specs = [dag(nodes, "fast", steps=0, seed=seed) for nodes, seed in [(16, 0), (15, 0), (15, 1), (15, 0)]]
    table = accuracy_table(specs, "recipe", "nodes")
    pairs = [get_run(spec).score.pairs for spec in specs]
    expected = [["fast", 15, 2, pairs[1] + pairs[2]], ["fast", 16, 1, pairs[0]]]
    assert table[["recipe", "nodes", "graphs", "pairs"]].to_numpy().tolist() == expected
