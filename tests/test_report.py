"""What a report says of each kind of run. tests/browser/test_report.py opens one."""

import base64
import html
import json
import re
import shlex

import networkx as nx
import numpy as np
import pytest

from alpine_core import Graph, InputError, open_run, train, write_report
from alpine_core.cli import main
from alpine_core.data import add_paths
from alpine_core.data.text import read_paths
from alpine_core.report import find_failures
from alpine_core.report.figures import close_nodes, failures_figure

TINY = {"nodes": 12, "edge_prob": 0.3, "steps": 2}


@pytest.fixture(scope="module")
def sparse_run():
    return train(nodes=30, edge_prob=0.12, train_fraction=0.1, width=32, steps=60, seed=1, progress=False)


def words(run, folder):
    """The page without its scripts."""
    page = write_report(run, folder / "report.html").read_text("utf-8")
    return re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)


def test_the_listed_pairs_fail_or_are_hard_and_the_paths_repair_them(sparse_run):
    failures, split = find_failures(sparse_run), sparse_run.split
    table, (sources, targets) = failures.table, failures.pairs.T
    hard = split.degree[targets, sources] >= 2
    assert failures.tried == split.tested.sum()
    assert hard.sum() == (split.degree[split.tested] >= 2).sum() > 0
    assert split.tested[targets, sources].all()
    assert (hard | (table["solved"] < 0.5)).all()
    assert table["solved"].is_monotonic_increasing
    assert table[["source", "target"]].astype(int).to_numpy().tolist() == failures.pairs.tolist()
    for row in np.flatnonzero(hard):
        alone = failures.repairs.take(np.array([table["repair"][row] - 1]))
        assert add_paths(sparse_run.dataset, alone).split.degree[targets[row], sources[row]] <= 1
    assert add_paths(sparse_run.dataset, failures.repairs).split.degree[targets, sources].max() <= 1
    hopeless = table[table["solved"] == 0]
    plans = sparse_run.plan_all(zip(hopeless["source"], hopeless["target"], strict=True))
    assert np.mean([plan.valid for plan in plans]) < 0.3


def test_a_sample_and_a_cut_table_say_so(sparse_run):
    failures = find_failures(sparse_run, limit=5)
    caption = failures_figure(sparse_run, failures, rows=2)[1]
    assert f"a sample of 10 of {sparse_run.score.pairs} test pairs" in caption
    assert f"The first 2 of {len(failures.table)} rows" in caption


def test_the_page_s_download_and_its_command_work(sparse_run, tmp_path, monkeypatch, capsys):
    page = words(sparse_run, tmp_path)
    assert "Left out" not in page
    assert f"<b>{sparse_run.accuracy:.1%}</b>" in page
    assert "Cropped to 24 closely linked nodes of 30" in page
    (tmp_path / "repair-paths.txt").write_bytes(base64.b64decode(re.search('base64,([^"]*)', page)[1]))
    paths = read_paths(tmp_path / "repair-paths.txt", sparse_run.graph)
    assert list(paths) == list(find_failures(sparse_run).repairs)

    monkeypatch.chdir(tmp_path)  # far from the run's store
    program, *arguments = shlex.split(html.unescape(re.search("<pre><code>(.*)</code>", page, re.DOTALL)[1]))
    assert (program, main([*arguments, "--json"])) == ("alpine-core", 0)
    repaired = open_run(json.loads(capsys.readouterr().out)["run"])
    assert len(repaired.dataset.paths) == len(sparse_run.dataset.paths) + 20 * len(paths)
    assert (repaired.spec.width, repaired.spec.seed, repaired.provenance["steps"]) == (32, 1, 60)
    assert repaired.score.where("2", "3+").pairs == 0


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        (
            TINY | {"layers": 2, "heads": 2, "width": 8},
            ["defined for 1 layer, and this model has 2", "2 heads"],
        ),
        (TINY | {"model": "join-chain"}, ["Left out: attention", "Left out: the playground", "has learned"]),
        ({"blocks": 3, "paths": 300, "width": 8, "steps": 2}, ["arrive by luck", "runs in this page"]),
    ],
    ids=["layers", "join-chain", "cycles"],
)
def test_any_run_has_a_report(settings, lines, tmp_path):
    page = words(train(**settings, progress=False), tmp_path)
    assert [line for line in lines if line not in page] == []
    assert not re.search(r"\bnan\b", page)


def test_a_large_graph_is_cropped_to_nodes_with_edges(tmp_path):
    network = nx.empty_graph(1100, nx.DiGraph)
    nx.add_path(network, range(1000, 1008))
    graph = Graph.from_networkx(network)
    assert set(close_nodes(graph)) > set(range(1000, 1008))
    page = words(train(graph, width=4, steps=0, progress=False), tmp_path)
    assert "Cropped to 24 closely linked nodes of 1,100" in page
    assert "Left out: a drawing holds at most 1,000 nodes" in page


def test_only_a_report_is_replaced(sparse_run, tmp_path):
    page = tmp_path / "new" / "page.html"
    assert main(["report", str(sparse_run.folder), "-o", str(page)]) == 0
    first = page.read_bytes()
    assert write_report(sparse_run, page).read_bytes() == first
    assert list(page.parent.iterdir()) == [page]
    page.write_text("mine")
    for taken, cause in [(page, "is not a report"), (tmp_path, "not a file")]:
        with pytest.raises(InputError, match=cause):
            write_report(sparse_run, taken)
    assert page.read_text() == "mine"
