from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from reference import graphs

from alpine_core import Graph, InputError, blocksworld, make_dataset, random_dag
from alpine_core.data import SAMPLERS, Transitions, dataset, sample_paths, samplers


@st.composite
def datasets(draw):
    graph, sampler = draw(graphs()), draw(st.sampled_from(SAMPLERS))
    assume(sampler != "uniform" or graph.acyclic)
    fraction, extra = draw(st.sampled_from([0, 0.2, 0.5])), draw(st.sampled_from([0, 7, 200]))
    try:
        return make_dataset(graph, fraction, graph.edges + extra, sampler, draw(st.integers(0, 99))), sampler
    except InputError as error:
        assume("no test pairs" not in str(error))
        raise


def cells(matrix):
    return set(map(tuple, np.argwhere(matrix).tolist()))


@given(datasets())
def test_paths_are_valid_and_no_test_pair_is_trained_on(made):
    data, sampler = made
    graph, paths = nx.DiGraph(data.graph.adjacency), list(data.paths)
    for path in paths:
        assert nx.is_simple_path(graph, path)
        assert sampler != "shortest" or len(path) == len(nx.shortest_path(graph, path[0], path[-1]))
    assert {tuple(path) for path in paths if len(path) == 2} == set(graph.edges)
    tested = set(map(tuple, data.test_pairs.tolist()))
    assert tested.isdisjoint((path[0], path[-1]) for path in paths)
    assert all(s != t and nx.has_path(graph, s, t) for s, t in tested)


@given(datasets())
def test_observed_matrices_and_degrees_follow_their_definitions(made):
    data, _ = made
    split, paths, graph = data.split, list(data.paths), nx.DiGraph(data.graph.adjacency)
    observed = {(path[-1], node) for path in paths for node in path[1:]}
    assert cells(split.observed_adjacency) == {edge for path in paths for edge in pairwise(path)}
    assert cells(split.observed_reachability) == observed
    assert cells(split.inside) == {(later, node) for path in paths for node, later in combinations(path, 2)}
    assert split.max_steps == 2 * max(len(path) - 1 for path in paths)

    def degree(s, t, within):
        if (t, s) in observed:
            return 0
        return 3 if not within else min([3, *(1 + degree(u, t, within - 1) for u in graph[s])])

    assert [split.degree[t, s] for s, t in data.test_pairs] == [
        degree(s, t, 2) for s, t in data.test_pairs.tolist()
    ]


@given(datasets())
def test_transitions_are_section_4s_counts(made):
    data, _ = made
    end = data.graph.nodes
    found = Transitions.count(data.paths, end)
    counts = found.counts.tocoo()
    ours = {
        (found.current[r], found.target[r], k): n for r, k, n in zip(*counts.coords, counts.data, strict=True)
    }
    assert ours == Counter((i, path[-1], k) for path in data.paths for i, k in pairwise([*path, end]))


def test_the_protocol_of_section_5_1():
    graph = random_dag(60, shuffled=True)
    data = make_dataset(graph)
    per_pair = Counter((path[0], path[-1]) for path in data.paths)
    assert all(count == 20 + graph.adjacency[pair] for pair, count in per_pair.items())
    assert len(per_pair) + len(data.test_pairs) == graph.reachable_pairs
    assert len(data.test_pairs) / (graph.reachable_pairs - graph.edges) == pytest.approx(0.5, abs=0.07)


def test_each_step_is_uniform_over_neighbours_that_reach_the_target():
    graph = Graph.from_networkx(nx.DiGraph([(0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (4, 3), (2, 5)]))
    paths = sample_paths(graph, np.tile([0, 3], (8000, 1)), "uniform", np.random.default_rng(0))
    shares = {path: count / 8000 for path, count in Counter(map(tuple, paths)).items()}
    assert shares == pytest.approx({(0, 3): 0.5, (0, 1, 3): 0.25, (0, 1, 4, 3): 0.25}, abs=0.02)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_work_in_small_pieces_reaches_every_pair(sampler, monkeypatch):
    monkeypatch.setattr(samplers, "_TABLE_CELLS", 300)
    monkeypatch.setattr(samplers, "_WALK_CELLS", 1)
    graph = random_dag(30, 0.2, shuffled=True)
    pairs = np.argwhere(graph.distance.T > 0)
    paths = list(sample_paths(graph, pairs, sampler, np.random.default_rng(0)))
    assert sorted([path[0], path[-1]] for path in paths) == pairs.tolist()
    assert all(graph.adjacency[edge] for path in paths for edge in pairwise(path))


def test_self_avoiding_walks_finish_where_restarts_never_would():
    trap = nx.path_graph(40, nx.DiGraph)
    trap.add_edges_from(edge for node in range(40) for edge in [(node, node + 40), (node + 40, node)])
    paths = sample_paths(
        Graph.from_networkx(trap), np.tile([0, 39], (5, 1)), "self-avoiding", np.random.default_rng(0)
    )
    assert list(paths) == [list(range(40))] * 5


def test_blocksworld_paths_average_about_seven_steps():
    paths = make_dataset(blocksworld(4), 0.8, 10_000, "self-avoiding").paths
    assert len(paths) == 10_000
    assert paths.lengths.mean() - 1 == pytest.approx(7, abs=0.5)


def test_limits_are_refused_with_the_estimate_and_the_option(monkeypatch):
    with pytest.raises(InputError, match=r"would have 1\d\d,\d{3},\d{3} paths.*--paths"):
        make_dataset(random_dag(5000), fit=False)
    with pytest.raises(InputError, match=r"paths of about \d{3} nodes.*--paths"):
        make_dataset(Graph.from_networkx(nx.path_graph(600, nx.DiGraph)), fit=False)
    monkeypatch.setattr(dataset, "MAX_TEST_PAIRS", 10)
    assert len(make_dataset(random_dag(50)).split.test_pairs) == 10
