"""`read_graph` on other programs' files: each is read as it declares itself, or refused by its name."""

import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from alpine_core.cli import main
from alpine_core.errors import InputError
from alpine_core.graphs import read_graph

SAMPLES = Path(__file__).with_name("graph_files")
KARATE = nx.to_numpy_array(nx.karate_club_graph())
MARKET = "%%MatrixMarket matrix coordinate real general\n"
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, name="graph.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        return read_graph(tmp_path / name, **options).graph

    return read


def arrows(text):
    """The edges that "a>b b-c" draws, where a dash goes both ways."""
    one_way = {tuple(edge.replace("-", ">").split(">")) for edge in text.split()}
    return one_way | {tuple(edge.split("-")[::-1]) for edge in text.split() if "-" in edge}


def assert_is(graph, text):
    assert set(graph.to_networkx().edges) == arrows(text)
    assert set(graph.labels) == {node for edge in arrows(text) for node in edge}


def graphml(body, default="directed", keys=""):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gephi_undirected.csv", "a-b b-c c-d a-c"),
        ("gephi_mixed.csv", "a>b b-c c>d"),
        ("out.konect_sym", "1-2 2-3 3-4 1-3"),
        ("out.konect_bip", "L1-R1 L1-R2 L2-R1 L3-R2 L2-R2"),
        ("snap_undirected.txt", "1-2 2-3 3-4 1-3"),
        ("netrepo.mtx", "1-2 1-3 2-3 3-4 4-5"),
        ("g.gexf", "a>b a>c b>c c>d"),
        ("g.cyjs", "a>b a>c b>c c>d"),
        ("mixed.graphml", "1>2 1-3"),
        ("cytoscape_names.graphml", "alpha>beta beta>gamma"),
        ("yed_group.graphml", "load>fit fit>plot"),
        ("yed_folder.graphml", "load>fit fit>plot"),
        ("utf16.txt", "Zürich>Genève Genève>Bern"),
    ],
)
def test_exports_read_with_or_without_their_suffix(tmp_path, name, expected):
    (tmp_path / "graph").write_bytes((SAMPLES / name).read_bytes())
    for path in (SAMPLES / name, tmp_path / "graph"):
        assert_is(read_graph(path).graph, expected)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("np_adj.txt", "adjacency matrix"),
        ("gephi_adj2.csv", "--columns.*adjacency list"),
        ("g.tgf", "is TGF"),
        ("gephi2.gdf", "is GDF"),
        ("g_comment.dot", "is DOT"),
        ("cp1252.csv", "line 2 .* --encoding"),
    ],
)
def test_exports_are_refused_with_or_without_their_suffix(tmp_path, name, cause):
    (tmp_path / "graph").write_bytes((SAMPLES / name).read_bytes())
    for path in (SAMPLES / name, tmp_path / "graph"):
        with pytest.raises(InputError, match=cause):
            read_graph(path)


@pytest.mark.parametrize("name", ["cp1252.csv", "utf16.txt"])
def test_an_encoding_is_for_a_file_with_no_byte_order_mark(name, capsys):
    assert_is(read_graph(SAMPLES / name, encoding="latin-1").graph, "Zürich>Genève Genève>Bern")
    assert main(["graph", "--graph", str(SAMPLES / name), "--encoding", "cp1252", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["edges"] == 2


@pytest.mark.parametrize("name", ["gephi_undirected.csv", "out.konect_sym", "snap_undirected.txt"])
def test_a_declared_direction_is_not_overruled(name):
    with pytest.raises(InputError, match="declared undirected"):
        read_graph(SAMPLES / name, directed=True)


def test_a_dataframe_declares_its_direction_too():
    reading = read_graph(pd.read_csv(SAMPLES / "gephi_mixed.csv"))
    assert_is(reading.graph, "a>b b-c c>d")
    assert "took 1 undirected edge both ways" in reading.summary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("% asym positive\n1 2 3\n2 3 1\n3 1 2\n", "1>2 2>3 3>1"),
        ("% symbols of the undirected graph\n# Undirected edges were removed\n1 2\n", "1>2"),
        ("source,target,type\na,b,calls\n", "a>b"),
        ("graph b {}\nb c {}\n", "graph>b b>c"),
        ("1 2\n2 3\n#\n3 4\n", "1>2 2>3 3>4"),
        (
            graphml('<edge source="a" target="b" directed="1"/><edge source="b" target="c"/>', "undirected"),
            "a>b b-c",
        ),
        (graphml('<edge source="a" target="b" directed="0"/>'), "a-b"),
        (
            graphml(
                '<edge source="a" target="b"><data key="w">heavy</data><data key="k">x</data></edge>',
                keys='<key id="k" for="edge"/><key id="w" for="edge" attr.name="weight" attr.type="int"/>',
            ),
            "a>b",
        ),
        (
            graphml(
                '<node id="g"><graph edgedefault="undirected"><node id="a"/><node id="b"/>'
                '<edge source="a" target="b"/></graph></node><edge source="g" target="a"/>'
            ),
            "g>a a-b",
        ),
        (
            graphml(
                '<node id="1"><data key="d0">x</data></node><node id="2"><data key="d0">y</data></node>'
                '<edge source="1" target="2"/>',
                keys='<key id="d0" for="node" attr.name="name"/>',
            ),
            "1>2",
        ),
        (
            '<gexf xmlns="http://www.gexf.net/1.3"><graph><nodes><node id="0" label="a"/>'
            '<node id="1" label="b"/>'
            '<node id="2" label="c"/></nodes><edges><edge source="0" target="1" type="directed"/>'
            '<edge source="1" target="2"/></edges></graph></gexf>',
            "a>b b-c",
        ),
        ('{"nodes": [{"id": "b"}, {"id": "a"}], "links": [{"source": 1, "target": 0}]}', "a>b"),
        ('{"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 0, "target": 1}]}', "1>2"),
        ('{"nodes": [{"id": 1}, {"id": 0}], "links": [{"source": 0, "target": 1}]}', "0>1"),
        (
            '{"elements": {"nodes": [{"data": {"id": "7", "name": "a", "value": 1}}, '
            '{"data": {"id": "9", "name": "b"}}], "edges": [{"data": {"source": "7", "target": "9"}}]}}',
            "a>b",
        ),
        (json.dumps(nx.cytoscape_data(nx.path_graph(3))), "0-1 1-2"),
        (
            'Creator "a graph [ x" graph [ directed 1 node [ id 1 ] node [ id 2 ] node [ id 3 isGroup 1 ] '
            "edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]",
            "1>2",
        ),
        (f"% ours\n*Network tools\n{PAJEK}\n*Arcs\n*Edges\n1 2\n% a note\n2 3 0.5\n", "a-b b-c"),
        (f"{PAJEK}*Edges\n*Arcs\n1 2\n2 3\n", "a>b b>c"),
        (f"{PAJEK}*Matrix\n0 1 0\n0 0 2\n0 0 0\n", "a>b b>c"),
        ("*Vertices 3\n*Arcs\n1 2\n2 3\n", "1>2 2>3"),
        (f"{MARKET}% ours\n3 3 3\n1 2 0.5\n2 3 -1\n3 1 0 ", "1>2 2>3"),
    ],
)
def test_a_file_is_read_as_it_declares(read, text, expected):
    assert_is(read(text), expected)


@pytest.mark.parametrize("kind", [np.array, sparse.coo_array])
@pytest.mark.parametrize("matrix", [KARATE, np.triu(KARATE)])
def test_scipys_matrix_market_files(tmp_path, kind, matrix):
    scipy.io.mmwrite(tmp_path / "g.mtx", kind(matrix))
    reading = read_graph(tmp_path / "g.mtx")
    np.testing.assert_array_equal(reading.graph.adjacency, matrix > 0)
    assert "merged" not in reading.summary


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g", "/* ours */\nstrict digraph{a->b}", "is DOT"),
        ("g", "c ours\np edge 3 2\ne 1 2\ne 2 3\n", "is DIMACS"),
        ("g", "DL n=3\nformat = edgelist1\ndata:\n1 2\n", "is UCINET DL"),
        ("g", "flowchart LR\na --> b\n", "is Mermaid"),
        ("g", '<?xml version="1.0"?><graph label="x"/>', "is XGMML"),
        ("g.sif", "a pp b\n", "is SIF"),
        ("g.adjlist", "a b\nb c\n", "is an adjacency list"),
        ("g.xlsx", "PK\0", "a .xlsx file is not read"),
        ("g", "1 2 3\n2 3 4\n3 4 5\n4 5 1\n5 1 2\n9 1 2\n", "adjacency list"),
        ("g", "a,b,c\nb,c,d\nc,d,\nd,a,\n", "adjacency list"),
        ("g", "Source,Target,Type\na,b,Undirected\nb,c,Undirceted\n", "line 3 has a Type"),
        ("g", graphml("<hyperedge/>"), "hyperedges"),
        ("g", f"{PAJEK}*Arcs\n1 2\n*Edges\n2 3\n", "one of .*GraphML"),
        ("g", f"{PAJEK}*Arcslist\n1 2 3\n", "arcslist"),
        ("g", f"{PAJEK}*Arcs\n1 4\n", "no other vertices"),
        ("g", '*Vertices 2\n1 "a"\n2 "a"\n*Arcs\n1 2\n', "distinct labels"),
        ("g", '*Vertices 3\n1 "a"\n*Arcs\n1 2\n2 3\n', "announces 3 nodes"),
        ("g", '{"elements": {"nodes": [], "edges": [{"data": {"source": 1, "target": 2}}]}}', "no others"),
        ("g", f"{MARKET}2 3 1\n1 3 1\n", "must be square"),
        ("g", f"{MARKET}3 3 9000000000000\n1 3 1\n", "too short"),
        ("g", f"{MARKET}9000000000 9000000000 1\n1 3 1\n", "limit is 10,000"),
        ("g", f"{MARKET}3 3 2\n1 3 1\n", "not valid Matrix Market"),
        ("g", f"{MARKET}3 3 1\n1 4 1\n", "not valid Matrix Market"),
    ],
)
def test_what_would_be_misread_is_refused(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, name)


def test_columns_reads_a_table_that_is_refused_by_name(read):
    assert_is(read("a pp b\nb pp c\n", "g.sif", columns=(1, 3)), "a>b b>c")


@pytest.mark.parametrize("labels", [None, "n{}", "node{}"])
@pytest.mark.parametrize(
    "matrix", [KARATE, KARATE.astype(int), KARATE > 0, KARATE + np.eye(34), KARATE[:3, :3], KARATE[:4, :4]]
)
def test_an_adjacency_matrix_is_never_an_edge_list(read, matrix, labels):
    names = labels and [labels.format(i) for i in range(len(matrix))]
    frame = pd.DataFrame(matrix, names, names)
    saved = io.StringIO()
    np.savetxt(saved, matrix)
    texts = [frame.to_csv(index=index, header=header) for index in (True, False) for header in (True, False)]
    for text in [saved.getvalue(), *texts]:
        with pytest.raises(InputError, match=r"adjacency matrix|--header"):
            read(text)
    with pytest.raises(InputError, match="adjacency matrix"):
        read_graph(frame)


@pytest.mark.parametrize(
    "rows",
    [
        list(nx.karate_club_graph().edges(data="weight")),
        [(1, 2, 0.5), (2, 3, 1.5), (1, 3, 2)],
        [(0, 1, 5), (1, 2, 3), (0, 2, 4)],
        [(1, 2, 1, 900), (2, 3, 1, 901), (1, 3, 1, 902), (3, 4, 1, 903)],
        [(child, child // 2, child % 5 + 1) for child in range(2, 60)],
    ],
)
def test_a_weighted_edge_list_needs_no_option(read, rows):
    expected = " ".join(f"{a}>{b}" for a, b, *_ in rows)
    assert_is(read("\n".join(" ".join(map(str, row)) for row in rows)), expected)
    assert_is(read_graph(pd.DataFrame(rows)).graph, expected)
