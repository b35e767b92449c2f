"""Repair paths, held to the definition of degree."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

from alpine_core import Graph, InputError, make_dataset, random_dag
from alpine_core.data import Dataset, Paths, add_paths, repair_paths
from alpine_core.graphs import random_digraph


def by_hand(edges, paths, tested):
    network = nx.empty_graph(np.max(edges) + 1, nx.DiGraph)
    network.add_edges_from(edges)
    return Dataset(Graph.from_networkx(network), Paths.of([*edges, *paths]), np.array(tested))


def sparse_data(kind, seed):
    graph = {
        "dag": lambda: random_dag(40, 0.1, seed=seed),
        "cyclic": lambda: random_digraph(40, 0.05, seed=seed),
        "chain": lambda: Graph.from_networkx(nx.path_graph(25, nx.DiGraph)),
        "tree": lambda: Graph.from_networkx(nx.random_labeled_tree(30, seed=seed)),
    }[kind]()
    return make_dataset(graph, 0.15, seed=seed)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["dag", "cyclic", "chain", "tree"])
def test_the_paths_bring_every_pair_to_degree_one_or_less(kind, seed):
    dataset = sparse_data(kind, seed)
    split = dataset.split
    paths = repair_paths(split)
    assert 0 < len(paths) < (split.degree[split.tested] >= 2).sum()
    for path in paths:
        assert len(set(path)) == len(path)
        assert all(dataset.graph.adjacency[step] for step in pairwise(path))
    after = add_paths(dataset, paths).split
    assert after.degree[split.tested].max() <= 1
    assert not (after.trained & after.tested).any()
    assert np.array_equal(after.tested, split.tested & ~after.trained)
    assert len(repair_paths(after)) == 0


@pytest.mark.parametrize("seed", range(6))
def test_on_a_dag_a_test_pair_is_trained_on_only_where_nothing_else_would_do(seed):
    split = sparse_data("dag", seed).split
    network = nx.DiGraph(split.graph.adjacency)
    given_up = {(path[0], path[-1]) for path in repair_paths(split) if split.tested[path[-1], path[0]]}
    assert given_up
    for source, target in given_up:
        useful = [node for node in network[source] if nx.has_path(network, node, target)]
        starts = set().union(*(nx.ancestors(network, node) for node in useful))
        assert split.tested[target, list(starts)].all()


def test_a_shortest_path_comes_first_and_a_detour_can_be_refused():
    edges = [(0, 1), (1, 2), (2, 3), (4, 1), (4, 3), (5, 0)]
    assert list(repair_paths(by_hand(edges, [], [(0, 3)]).split)) == [[5, 0, 1, 2, 3]]
    split, pair = by_hand(edges, [], [(0, 3), (5, 3)]).split, np.array([(0, 3)])
    assert list(repair_paths(split, pair)) == [[4, 1, 2, 3]]
    assert list(repair_paths(split, pair, detours=False)) == [[0, 1, 2, 3]]


def test_one_path_from_another_start_serves_several_pairs():
    dataset = by_hand([(0, 3), (1, 3), (2, 3), (3, 4), (4, 5)], [], [(0, 5), (1, 5)])
    assert list(repair_paths(dataset.split)) == [[2, 3, 4, 5]]


def test_a_pair_with_no_other_way_in_leaves_the_test():
    dataset = by_hand([(0, 1), (1, 2), (2, 3)], [], [(0, 2), (0, 3)])
    paths = repair_paths(dataset.split, np.array([(0, 3)]))
    assert list(paths) == [[0, 1, 2, 3]]
    repaired = add_paths(dataset, paths, copies=3)
    assert repaired.test_pairs.tolist() == [[0, 2]]
    assert len(repaired.paths) == len(dataset.paths) + 3
    with pytest.raises(InputError, match="nothing is left to test"):
        add_paths(dataset, repair_paths(dataset.split))
    with pytest.raises(InputError, match="no path joins"):
        repair_paths(dataset.split, np.array([(3, 0)]))


@pytest.mark.parametrize("kind", ["cyclic", "tree"])
def test_among_cycles_no_repair_takes_a_detour(kind):
    split = sparse_data(kind, 0).split
    paths = repair_paths(split)
    assert np.array_equal(paths.lengths - 1, split.graph.distance[paths.targets, paths.sources])
