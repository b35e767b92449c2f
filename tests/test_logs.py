"""Logged paths: how they are read, cleaned and split, and what a run on them says."""

import json
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alpine_core import InputError, baselines, open_run, random_dag, train, write_report
from alpine_core.cli import main
from alpine_core.data import Paths, make_dataset, read_logs
from alpine_core.evaluation import baseline_scores, beside_baselines, score
from alpine_core.evaluation.diversity import logged_share

LINES = [
    ["a", "b", "c"],
    ["b", "c", "d"],
    ["a", "b"],
    ["c", "d"],
    ["a", "b", "c", "d"],
    ["b", "c"],
    ["a", "e f"],
]
WALKS = [[f"n{node}" for node in path] for path in make_dataset(random_dag(25, 0.25), 0.7, 900).paths]


def named(data, paths):
    return sorted(tuple(data.graph.labels[node] for node in path) for path in paths)


def logged(data):
    return {*named(data, data.paths), *named(data, data.held_out)}


@pytest.mark.parametrize(
    ("between", "end", "start"),
    [
        (" ", "\n", ""),
        (",", ",,\r\n", "\ufeff"),
        (", ", "\n", "# a note\n\nA title\n"),
        ("\t", "\n", ""),
        (" -> ", "\n", ""),
        ("→", "\r", ""),
        (";", "\n", ""),
    ],
)
def test_a_file_as_people_save_it_gives_what_the_list_gives(between, end, start, tmp_path):
    def written(name):
        return f'"{name}"' if " " in name and between in (" ", ",") else name

    (tmp_path / "logs").write_bytes(
        (start + "".join(between.join(map(written, line)) + end for line in LINES)).encode()
    )
    ours, clean = read_logs(tmp_path / "logs"), read_logs(LINES[::-1])
    assert ours.graph.labels == clean.graph.labels
    assert (list(ours.paths), list(ours.held_out)) == (list(clean.paths), list(clean.held_out))


def test_each_rule_is_applied_and_counted():
    graph = nx.DiGraph([*pairwise("abcd"), ("b", "a"), ("a", "e f"), ("d", "g")])
    odd = [[*"aabc"], [*"ababc"], [*"ababc"], ["c"], [*"aba"], [*"ac"], [*"abz"], []]
    data = read_logs(LINES + odd, graph)
    assert data.summary.split("; ")[:-2] == [
        "Read 14 logged paths, on 6 nodes and 6 edges",
        "erased loops in 3 lines",
        "left out 2 lines off the graph",
        "left out 2 lines with the same first and last node",
        "merged repeats in 1 line",
    ]
    assert logged(data) == {*map(tuple, LINES), ("b", "a"), ("d", "g")}


@given(
    st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=6), min_size=25, max_size=40), st.integers(0, 9)
)
def test_nothing_in_training_comes_from_a_held_out_path_and_every_step_is_there(lines, seed):
    data = read_logs(lines + [[int(name) for name in line] for line in ("012", "01", "12")], seed=seed)
    tested, held_out = set(map(tuple, data.test_pairs.tolist())), list(data.held_out)
    assert {(path[0], path[-1]) for path in held_out} == tested
    assert not {(path[0], path[-1]) for path in data.paths} & tested
    assert all(data.split.observed_adjacency[path[:-1], path[1:]].all() for path in held_out)
    ends = {
        (data.graph.index(line[0]), data.graph.index(line[-1]))
        for line in [*lines, "012"]
        if len({*line}) > 1
    } - tested
    for path in data.paths:  # a longer path is logged under its own ends, or is the suffix of one that is
        assert len(path) == 2 or any(target == path[-1] for _, target in ends)
    onward = set(np.argwhere(data.graph.adjacency & ~data.split.tested.T)[:, 0])
    assert onward <= set(data.paths.sources)


def test_names_that_look_alike_are_pointed_out():
    assert "look-alike names apart, such as 'A' and 'a'" in read_logs([*LINES, ["A", "b"]]).summary


def test_a_held_out_paths_suffix_is_not_trained_on():
    lines = [[*"abcd"], [*"xabq"], [*"xbcq"], [*"xcdq"]]
    data = read_logs(lines)
    assert named(data, data.held_out) == [tuple("abcd")]
    assert tuple("bcd") not in logged(data)
    assert tuple("bcq") in logged(data)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b'a b\n"b\nc" d\n', "line 2 opens a quotation mark"),
        (b"a\nb\n", "no logged path has two different nodes"),
        (b"a b\nb c\n", "no pair can be held out"),
        (b"a c a b c\nb c b c\n", "give this file as --train-paths"),
        (b'[["a", "b"],\n["b", "c"]]', "this is JSON"),
        ("a b\n".encode("utf-16-le"), "not UTF-8"),
        (b" ".join(b"n%d" % i for i in range(5000)), "pass the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_logs_that_cannot_be_used_are_refused(content, message, tmp_path):
    (tmp_path / "logs").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_logs(tmp_path / "logs")


@pytest.mark.parametrize("logs", [["a b c"], [["a", None]], [["a", float("nan")]], 3])
def test_a_list_must_hold_lists_of_names(logs):
    with pytest.raises(InputError, match="must be a list of names"):
        train(logs=logs)


def test_the_logged_share_counts_whole_matches():
    data = read_logs([[*"abd"], [*"abx"], [*"xbd"], [*"ac"], [*"cd"]])
    assert named(data, data.held_out) == [tuple("abd")]
    planner = baselines(data.split)["Algorithm 1, true matrices"]
    assert logged_share(planner, data.split, Paths.of([[0, 2, 3]])) == pytest.approx(0.5, abs=0.03)  # a c d


def test_only_a_model_that_luck_matches_is_called_no_better_than_a_blind_walk():
    split = read_logs(WALKS).split
    others = baseline_scores(split)
    for name, plain in {"blind walk": True, "Algorithm 1, true matrices": False}.items():
        sentences = beside_baselines(score(baselines(split)[name], split, seed=1), others)
        assert any("no better than a blind walk" in sentence for sentence in sentences) == plain


def test_one_command_trains_on_logs_and_the_run_keeps_them(tmp_path, capsys):
    (tmp_path / "logs.txt").write_text("\n".join(map(" ".join, WALKS)))
    assert main(["train", "--logs", str(tmp_path / "logs.txt"), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert "Read 900 logged paths" in printed.err
    assert result["accuracy"] > max(0.85, result["baselines"]["blind walk"])
    assert 0.3 < result["logged"] <= result["accuracy"] + 0.02
    run = open_run(result["run"])
    assert train(logs=WALKS).cached
    assert run.spec.name == run.folder.name
    assert train(logs=WALKS, model="join-chain", steps=1, progress=False).recipe.name == "join-chain"
    assert list(run.dataset.held_out) == list(read_logs(WALKS).held_out)
    assert main(["train", "--logs", str(tmp_path / "logs.txt"), "--steps", "1"]) == 0
    assert "no better than a blind walk" in capsys.readouterr().out.splitlines()[1]
    page = write_report(run, tmp_path / "page.html").read_text("utf-8").partition("<nav")[0]
    assert "a blind walk" in page
    assert "on tested pairs too" in page
    assert f"{result['logged']:.1%} match a held-out logged path" in page
    assert "Read 900 logged paths" in page
