"""`read_graph`: a file as people save it gives the clean graph, or one line that says what to do."""

import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alpine_core.errors import InputError
from alpine_core.graphs import blocksworld, read_graph
from alpine_core.graphs.graph import MAX_NODES
from alpine_core.graphs.reading import MAX_FILE_BYTES

ABC = {("a", "b"), ("b", "c"), ("a", "c")}
AWKWARD = [("NA", "007"), ("007", "7"), ("7", "C#"), ("C#", "São Paulo"), ("São Paulo", "null"), ("NA", "7")]
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n{}\n</graphml>'
ONE_EDGE = '<graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="a" target="b"/></graph>'
ENTITY_BOMB = (
    '<?xml version="1.0"?>\n<!DOCTYPE graphml [\n<!ENTITY e0 "ha">\n'
    + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">\n' for i in range(9))
    + "]>\n"
    + GRAPHML.format('<graph><node id="&e9;"/></graph>')
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="graph.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_graph(tmp_path / name, **options)

    return read


def edges(reading):
    return set(reading.graph.to_networkx().edges)


def assert_same(one, other):
    assert one.graph.labels == other.graph.labels
    np.testing.assert_array_equal(one.graph.adjacency, other.graph.adjacency)


def node_link(nodes, links, **more):
    links = [{"source": a, "target": b} for a, b in links]
    return json.dumps({"nodes": [{"id": node} for node in nodes], "links": links, **more})


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\na,c",
        "b\tc\na\tc\na\tb\n",
        "  a   b\nb\tc \na c\n",
        "a|b\nb|c\na|c\n",
        "\ufeffSource;TARGET\r\na;b\r\nb;c\r\na;c\r\n",
        "a,b\rb,c\ra,c\r",
        '"from", "to"\n"a", "b"\n b , c \na,c\n',
        "\n\na,b,\n,,\n  \nb,c,\na,c,\n\n",
        "Tools\na,b\nb,c\na,c\n",
        "Tools, as of May\nExported,2024\n\nsource,target\na,b\nb,c\na,c\n",
        "The tools that we use\nFromNodeId ToNodeId\na b\nb c\na c\n",
        "sep=;\nsrc;dst;weight\na;b;0,5\nb;c;1,5\na;c;2,5\n",
        "# it's \"ours, all\n% more\na,b\n#note\n#c,a\nb,c\n#-----\na,c\n",
        "#source,target\na,b\nb,c\na,c\n",
        "a b # first, of three\nb c\na c # last, of three\n",
        "a,b,0.5\nb,c,1\na,c,2\n",
        "a,b,first\nb,c,\na,c,\n",
        "a b 0.5\nb c 1\na c 2\n",
        "a b {'weight': 1, 'kind': 'x y'}\nb c {'weight': 1, 'kind': 'z'}\na c {}\n",
        'id,Target,note,Source\n1,b,"two\nlines",a\n2,c,,b\n3,c,"x, y",a\n',
        ",source,target\n0,a,b\n1,b,c\n2,a,c\n",
        ",,\n,source,target\n,a,b\n,b,c\n,a,c\n",
        "node1,node2\na,b\na,b\nnode1,node2\nb,c\nc,c\na,c\n",
    ],
)
def test_edge_lists_as_people_save_them(read, text):
    reading = read(text)
    assert reading.graph.labels == ("a", "b", "c")
    assert edges(reading) == ABC


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n", {("a", "b")}),
        ("1 2\n3 4\n", {("1", "2"), ("3", "4")}),
        ("-1,-2\n3,4\n", {("-1", "-2"), ("3", "4")}),
        ("caller,callee\n1,2\n", {("1", "2")}),
        ("My small graph\n1 2\n3 4\n", {("1", "2"), ("3", "4")}),
        ("a,caf\u00e9\ncafe\u0301,a\n", {("a", "café"), ("café", "a")}),
        ("a,A\nA,b\n", {("a", "A"), ("A", "b")}),
        ("#x,#y\n#y,z\n", {("#x", "#y"), ("#y", "z")}),
        ('"# 1",Room #2\nRoom #2,"a # b"\n', {("# 1", "Room #2"), ("Room #2", "a # b")}),
        ("Doe, J\tRoe, R\nRoe, R\tx\n", {("Doe, J", "Roe, R"), ("Roe, R", "x")}),
        ('"New York" Rome\nRome "a, b"\n', {("New York", "Rome"), ("Rome", "a, b")}),
        ("1) wash,2) dry\n2) dry,x\n", {("1) wash", "2) dry"), ("2) dry", "x")}),
        ("a,source\nsource,target\n", {("a", "source"), ("source", "target")}),
    ],
)
def test_names_stay_as_written(read, text, expected):
    assert edges(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "cause", "options", "expected"),
    [
        ("tool,next\na,b\n", "line 1 .* --header or --no-header", {"header": True}, {"ab"}),
        ("x,y\na,b\n", "line 1 .* --header or --no-header", {"header": False}, {"xy", "ab"}),
        ("0,1\na,b\n", "--header", {"header": True}, {"ab"}),
        ("s,9\n1,2\n", "--header", {"header": False}, {"s9", "12"}),
        ("Graph 1\n1 2\n2 3\n", "line 1 .* --header", {"header": True}, {"12", "23"}),
        ("3 2\n1 2\n2 3\n", "line 1 .* --header", {"header": True}, {"12", "23"}),
        ("3 2\n1 2\n2 3\n", "line 1 .* --header", {"header": False}, {"32", "12", "23"}),
        ("u,v\nv,w\n", "--header", {"header": False}, {"uv", "vw"}),
        ("a,b\nb,c\nu,v\nc,d\n", "line 3 .* --header", {"header": False}, {"ab", "bc", "uv", "cd"}),
        ("a;b;0,5\nb;c;1,5\n", "--delimiter", {"delimiter": ";"}, {"ab", "bc"}),
        ("a:b\nb:c\n", "--delimiter", {"delimiter": ":"}, {"ab", "bc"}),
        ("a,calls,b\nb,calls,c\n", "--columns", {"columns": ("1", "3")}, {"ab", "bc"}),
        ("a -> b\nb -> c\n", "--columns", {"columns": ("1", "3")}, {"ab", "bc"}),
        ("0,1,2\n1,2,1\n2,2,3\n", "--columns", {"columns": ("2", "3")}, {"12", "21", "23"}),
        ("n,Tool,Next\n7,1,2\n8,2,3\n", "--columns", {"columns": ("tool", "next")}, {"12", "23"}),
        ("from,to,to_name\na,b,x\n", "--columns", {"columns": ("from", "to_name")}, {"ax"}),
        ("a,b\nb,c,x\n", "line 2 has 3 columns.*--columns", {"columns": ("1", "2")}, {"ab", "bc"}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, cause, options, expected):
    with pytest.raises(InputError, match=cause):
        read(text)
    assert {a + b for a, b in edges(read(text, **options))} == expected


BAD_FILES = [
    ("g.csv", " \n", "empty"),
    ("g.csv", "# only a comment\n", "no edges"),
    ("g.csv", "source,target\n", "no edges"),
    ("g.csv", "a,a\n", "no edges other than self-loops"),
    ("g.csv", "# c\na,b\n\nb,c\nc", "line 5 has no target"),
    ("g.csv", "a\na,b\n", "line 1 has no target"),
    ("g.csv", 'from,to,note\na,b,"x\ny"\n,c,z\n', "line 4 has no source"),
    ("g.csv", 'a,b\n\nb,"c\n', "line 3 opens a quotation mark"),
    ("g.csv", 'a,b\nb,"c\nc,d"\n', "line 2: .* runs over"),
    ("g.csv", "source,target\na,b\nDoe, J,b\n", "line 3 has 3 columns"),
    ("g.csv", "a,b\nb,c # why\n", "line 2: .* comment"),
    ("g.csv", "a,b\n#x,b\n", "line 2 could be a comment or an edge"),
    ("g.csv", "0,1,0\n0,0,1\n1,0,0\n", "adjacency matrix"),
    ("g.csv", "a,b\nb,café\n".encode("cp1252"), "line 2 is not UTF-8.* --encoding"),
    ("g.csv", "a,b\n".encode("utf-16-le"), "not UTF-8.* --encoding"),
    ("g.csv", "a," * 2000, "limit"),
    ("g.csv", "a," * 900 + "\na,b" * 20_000, "limit"),
    ("g.txt", "Rome Paris\nParis New York\n", "line 2 has 3 columns"),
    ("g.txt", "1 2 3\n2 3\n", "line 1 has 3 columns"),
    ("g.txt", "(0, 0) (0, 1)\n(0, 1) (1, 1)\n", "--columns"),
    ("g.dot", "digraph G {\n a -> b\n}\n", "DOT, which is not read"),
    ("g.graphml", GRAPHML.format(ONE_EDGE)[:-30], "not valid GraphML: .* line 2"),
    ("g.graphml", GRAPHML.format(ONE_EDGE * 2), "one graph"),
    ("g.graphml", GRAPHML.format(ONE_EDGE.replace(' target="b"', "")), "line 2: the edge has no target"),
    ("g.graphml", GRAPHML.format('<graph><node id="a"/></graph>'), "no edges"),
    ("g.graphml", ENTITY_BOMB, "line 3 declares an XML entity"),
    ("g.csv", ENTITY_BOMB, "XML entity"),
    ("g.xml", "<svg/>", "not GraphML"),
    ("g.gml", "graph [\n node [ id 0 ]\n node [", "not valid GML: .* line"),
    ("g.gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
    ("g.json", '{"nodes": [\n{"id":', "not valid JSON: .* line 2"),
    ("g.json", "[" * 100_000, "not valid JSON"),
    ("g.json", '{"a": ["b"]}', "not node-link JSON"),
    ("g.json", '{"nodes": [{"id": "a"}], "links": [{"source": "a"}]}', "'target' is missing"),
    ("g.json", node_link("ab", [(2, 1)]), "'2', which is not the id"),
    ("g.json", node_link("123", [(1, 2)]), "'1', which is not the id"),
    ("g.json", node_link("aab", ["ab"]), "same id"),
    ("g.json", node_link("ab", ["ab"], directed="false"), "true or false"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_gets_one_line(read, name, content, cause):
    with pytest.raises(InputError) as error:
        read(content, name)
    path, _, message = str(error.value).partition(": ")
    assert path.endswith(name)
    assert "\n" not in message
    error.match(f"{name}: .*{cause}")


def test_a_missing_file_a_folder_and_other_objects(tmp_path):
    for source, cause in [(tmp_path / "x", "No such file"), (tmp_path, "is a folder"), ([], "not list")]:
        with pytest.raises(InputError, match=cause):
            read_graph(source)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("from,to\na,b\n", {"columns": ("x", "y")}, "'x' and 'y'.*from, to"),
        ("a,b\nb,c\n", {"columns": ("1", "1")}, "same column twice"),
        ("a,b\n", {"delimiter": "::"}, "one ASCII character"),
        ("a,b\n", {"delimiter": 9}, "one ASCII character"),
        ("a,b\n", {"encoding": "klingon"}, "--encoding takes"),
        ("a,b\n", {"encoding": "zip"}, "--encoding takes"),
        ("a,b\n", {"directed": "maybe"}, "directed must be True or False"),
        ("a,b\n", {"header": 0}, "header must be True or False"),
        ("0 1\n1 2\n", {"columns": (0, 1)}, "positions count from 1"),
        ("from,to\n1,2\n0,1\n2,3\n", {"columns": ("0", "1"), "header": True}, "positions count from 1"),
        ("2 3\n3 4\n", {"columns": (2, 3)}, "there are 2 columns"),
        *[("a,b\n", {"columns": bad}, "must be a pair") for bad in ("ab", 1, (1,), (1, 2, 3), {"a", "b"})],
        (node_link("ab", ["ab"]), {"header": True}, "edge lists only"),
        (node_link("ab", ["ab"], directed=False), {"directed": True}, "declared undirected"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(read, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


@pytest.mark.parametrize("no", ["false", "False", np.False_, 0])
def test_what_plainly_means_false_is_false(read, no):
    assert edges(read("a,b\n", directed=no)) == {("a", "b"), ("b", "a")}


def test_arguments_that_plainly_mean_one_thing(read):
    assert edges(read("a,b\n", directed="true")) == {("a", "b")}
    assert edges(read("u,v\nv,w\n", header="false")) == {("u", "v"), ("v", "w")}
    assert edges(read("2 1\n1 3\n", columns=np.array([2, 1]))) == {("1", "2"), ("3", "1")}
    assert edges(read("0,1\na,b\n", columns=(0, 1), header=True)) == {("a", "b")}
    assert edges(read_graph(pd.DataFrame([(0, 1), (1, 2)]), columns=(0, 1))) == {("0", "1"), ("1", "2")}


def test_size_limits(read):
    with pytest.raises(InputError, match="limit of 20 MB"):
        read(b"\n" * (MAX_FILE_BYTES + 1))
    nodes = range(MAX_NODES + 1)
    for text in [
        "".join(f"0 {node}\n" for node in nodes),
        node_link(nodes, []),
        json.dumps({"elements": {"nodes": [{"data": {"id": node}} for node in nodes], "edges": []}}),
        f"*Vertices {len(nodes)}\n*Arcs\n1 2\n",
        f"%%MatrixMarket matrix array real general\n{len(nodes)} {len(nodes)}\n1\n",
        "<gexf><graph><nodes>" + "".join(f'<node id="{node}"/>' for node in nodes),
        "graph [" + "".join(f" node [ id {node} ]" for node in nodes) + "]",
        GRAPHML.format("<graph>" + "".join(f'<node id="{node}"/>' for node in nodes) + "</graph>"),
    ]:
        with pytest.raises(InputError, match="10,001 nodes, and the limit is 10,000"):
            read(text)


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("suffix", [True, False])
def test_every_format_gives_the_same_graph(read, kind, suffix):
    graph = kind(AWKWARD + AWKWARD[:1])
    graph.add_node("alone")
    expected = read_graph(graph)
    assert edges(expected) == set(graph.to_directed().edges())
    for name, text in [
        ("g.graphml", "\n".join(nx.generate_graphml(graph))),
        ("g.GML", "\n".join(nx.generate_gml(graph))),
        ("g.json", json.dumps(nx.node_link_data(graph, edges="edges"))),
        ("g.json", json.dumps(nx.node_link_data(graph, edges="links"))),
        ("g.gexf", "\n".join(nx.generate_gexf(graph))),
        ("g.net", "\n".join(nx.generate_pajek(graph))),
        ("g.cyjs", json.dumps(nx.cytoscape_data(graph))),
    ]:
        reading = read("\ufeff" + text, name if suffix else "graph")
        assert_same(reading, expected)
        assert reading.summary == expected.summary


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.permutations(AWKWARD), st.sampled_from(",;\t |"), st.booleans())
def test_row_order_and_dialect_do_not_matter(tmp_path_factory, rows, delimiter, header):
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    frame = pd.DataFrame(rows, columns=["source", "target"])
    frame.to_csv(path, sep=delimiter, header=header, index=False)
    assert_same(read_graph(path), read_graph(nx.DiGraph(AWKWARD)))
    assert_same(read_graph(frame), read_graph(path))


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_blocksworld_survives_networkx_edge_lists(read, delimiter):
    graph = blocksworld(4).to_networkx()
    assert edges(read("\n".join(nx.generate_edgelist(graph, delimiter)))) == set(graph.edges)


def test_nodes_sort_naturally_but_a_graph_keeps_its_order(read):
    assert read("n10,n2\nn2,10\n10,7\n7,007\n").graph.labels == ("007", "7", "10", "n2", "n10")
    assert read_graph(blocksworld(3)).graph.labels == blocksworld(3).labels


@pytest.mark.parametrize(
    "text",
    [
        node_link("ab", ["ab"]),
        '{"nodes": [{"name": "b"}, {"name": "a"}], "links": [{"source": 1, "target": 0}]}',
        'Creator "x"\ngraph\n[ directed 1 node [ id 1 label "a" ] node [ id 2 label "b" ]\n'
        "edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]",
        f"<graphml>{ONE_EDGE}</graphml>",
        GRAPHML.format(
            '<key id="k" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">'
            '<node id="n0"><data key="k">a</data></node><node id="n1"><data key="k">b</data></node>'
            '<edge source="n0" target="n1"/></graph>'
        ),
    ],
)
def test_other_tools_files_keep_names_and_direction(read, text):
    assert edges(read(text)) == {("a", "b")}
    assert edges(read(text, directed=False)) == {("a", "b"), ("b", "a")}


def test_the_summary_says_what_was_read(read):
    text = "Title\n# note\nfrom,to\na,b\nb,a\na,b\nc,c\n"
    assert read(text).summary == (
        "Read 3 nodes and 2 directed edges; took edges from 'from' to 'to'; skipped 1 title line; "
        "skipped 1 comment line; merged 1 repeated edge; dropped 1 self-loop; kept 1 node with no edge."
    )
    assert read("a,b\nb,a\na,b\n", directed=False).summary == (
        "Read 2 nodes and 1 undirected edge (2 directed, one each way); merged 2 repeated edges."
    )


def test_look_alike_names_are_pointed_out(read):
    assert "apart, such as 'Fit' and 'fit'" in read("a,Fit\nfit,a\n").summary
    assert "apart, such as '2' and '2.0'" in read("1,2.0\n2,3.0\n").summary


def test_dataframes():
    frame = pd.DataFrame({"weight": [0.5, None, 2], "To": [2, None, 3], "From": [1, None, 2]})
    assert edges(read_graph(frame)) == {("1", "2"), ("2", "3")}
    assert edges(read_graph(frame, columns=("To", "From"))) == {("2", "1"), ("3", "2")}
    assert edges(read_graph(pd.DataFrame(sorted(ABC)))) == ABC
    with pytest.raises(InputError, match="row 1 has no target"):
        read_graph(pd.DataFrame([("a", "b"), ("b", None)]))
    with pytest.raises(InputError, match="no edges"):
        read_graph(pd.DataFrame())


def test_importing_graphs_loads_neither_pandas_nor_networkx():
    code = "import sys, alpine_core.graphs; print({'pandas', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
