"""GML, JSON, Pajek and Matrix Market: a call to networkx or SciPy, guarded where that call would misread."""

import io
import json
import re
from typing import Any

import networkx as nx
import numpy as np
import scipy.io
from scipy import sparse

from alpine_core.errors import require
from alpine_core.graphs.graph import require_size
from alpine_core.graphs.listing import Listing, shown


def list_gml(text: str) -> Listing:
    """The graph in a GML text."""
    require_size(len(re.findall(r"\bnode\s*\[", text)))
    # networkx refuses a repeated edge unless the graph says "multigraph". Strings and comments are passed.
    text = re.sub(r'"[^"]*"|#.*|\b(graph\s*\[)', lambda m: m[0] + " multigraph 1 " * bool(m[1]), text)
    graph = nx.parse_gml(text, label="id")
    groups = [node for node, data in graph.nodes.items() if data.get("isGroup") and not graph.degree[node]]
    graph.remove_nodes_from(groups)  # yEd's
    return Listing.from_networkx(graph, ("label", "name"))


def list_json(text: str) -> Listing:
    """The graph in a node-link or Cytoscape JSON text."""
    data = json.loads(text)
    lists = data.get("elements", data) if isinstance(data, dict) else None
    keys = [key for key in ("edges", "links") if isinstance(lists, dict) and isinstance(lists.get(key), list)]
    require(
        lists and len(keys) == 1 and isinstance(lists.get("nodes"), list),
        'not node-link JSON or Cytoscape JSON: it needs a "nodes" list and one "edges" or "links" list',
    )
    assert lists
    nodes, edges = lists["nodes"], lists[keys[0]]
    require_size(len(nodes))
    require(isinstance(data.setdefault("directed", True), bool), '"directed" must be true or false')
    require(all(isinstance(item, dict) for item in nodes + edges), "every node and edge must be an object")
    return (_node_link if lists is data else _cytoscape)(nodes, edges, data["directed"])


def _node_link(nodes: list[Any], edges: list[Any], directed: bool) -> Listing:
    data = {"directed": directed, "nodes": nodes}
    ids = list(nx.node_link_graph({**data, "edges": []}, edges="edges"))
    require(len(ids) == len(nodes), "two nodes have the same id")
    graph = nx.node_link_graph({**data, "edges": edges}, edges="edges")
    strangers = list(graph)[len(ids) :]
    if not strangers:
        return Listing.from_networkx(graph, () if any("id" in node for node in nodes) else ("name", "label"))
    # D3's links may give positions. They do not if they are also the ids, written as numbers.
    ends = [end for edge in graph.edges() for end in edge]
    as_ids = list(map({str(name): i for i, name in enumerate(ids)}.get, map(str, ends)))
    require(
        all(end in range(len(ids)) for end in set(ends)) and (None in as_ids or as_ids == ends),
        f'an edge uses {shown(strangers[0])}, which is not the id of any of the "nodes"',
    )
    notes = ("took the links' ends as positions among the nodes",)
    return Listing(tuple(map(str, ids)), np.array(ends, np.intp).reshape(-1, 2), directed, notes)


def _cytoscape(nodes: list[Any], edges: list[Any], directed: bool) -> Listing:
    # networkx keys the nodes by "value", which only its own files have. Their ids are that value as text.
    for node in nodes:
        node["data"]["value"] = str(node["data"]["id"])
    for key, edge in enumerate(edges):
        edge["data"].update({end: str(edge["data"][end]) for end in ("source", "target")}, key=key)
    elements = {"nodes": nodes, "edges": edges}
    graph = nx.cytoscape_graph({"data": {}, "directed": directed, "multigraph": True, "elements": elements})
    require(len(graph) == len(nodes), 'the "nodes" must have distinct ids, and the edges must use no others')
    return Listing.from_networkx(graph, ("name", "label"))


def list_pajek(text: str) -> Listing:
    """The graph in a Pajek text. networkx takes all that follows the first list of edges as part of it."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and line[0] != "%"]
    sections = [part.split("\n") for part in re.split(r"\n(?=\*)", "\n".join(lines))]
    sections = [part for part in sections if len(part) > 1 or part[0].lower().startswith("*vertices")]
    kinds = [part[0].split()[0].lower() for part in sections]
    require(
        kinds in (["*vertices", "*arcs"], ["*vertices", "*edges"], ["*vertices", "*matrix"]),
        f"Pajek is read with *Vertices and one of *Arcs, *Edges and *Matrix, not {shown(' '.join(kinds))}; "
        "save the graph as GraphML",
    )
    (heading, *vertices), edges = sections
    count = int(heading.split()[1])
    require_size(count)
    vertices = vertices or [f"{i} {i}" for i in range(1, count + 1)]
    require(len(vertices) == count, f"*Vertices announces {count:,} nodes, and lists {len(vertices):,}")
    graph = nx.parse_pajek([f"*vertices {count}", *vertices, *edges])
    require(
        len(graph) == count and all("id" in data for data in graph.nodes.values()),
        "the *Vertices must have distinct labels, and the edges must use no other vertices",
    )
    return Listing.from_networkx(graph)


def list_matrix_market(text: str) -> Listing:
    """The entries other than 0 of a Matrix Market text, from row to column."""
    data = f"%%{text.strip().lstrip('%')}\n".encode()  # the Network Repository's files open with one %
    height, width, entries, _, _, symmetry = scipy.io.mminfo(io.BytesIO(data))
    require(height == width, f"the matrix is {height:,} x {width:,}, and a graph's must be square")
    require_size(height)
    require(entries <= 2 * len(data), f"the file is too short for the {entries:,} entries that it announces")
    edges = np.transpose(sparse.coo_array(scipy.io.mmread(io.BytesIO(data))).nonzero()).astype(np.intp)
    directed = symmetry == "general"
    names = tuple(str(i + 1) for i in range(height))
    return Listing(names, edges if directed else edges[edges[:, 0] >= edges[:, 1]], directed)
