"""GraphML and GEXF."""

import io
import re
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

import networkx as nx

from alpine_core.errors import InputError, require
from alpine_core.graphs.graph import MAX_NODES
from alpine_core.graphs.listing import Listing, shown


def list_xml(text: str) -> Listing:
    """The graph in a GraphML or GEXF text."""
    root = _tree(text)
    graphs = len(root.findall("graph"))
    require(graphs == 1, f"the file must hold one graph, and it holds {graphs}")
    return _graphml(root) if root.tag == "graphml" else _gexf(root)


def _tree(text: str) -> Element:
    """The elements, without namespaces. Entities and excess nodes are refused before they take memory."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    nodes: set[str] = set()

    def entity(*_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber} declares an XML entity, which is not allowed")

    def start(tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        for key in {"node": ["id"], "edge": ["source", "target"]}.get(tag, []):
            if key not in attributes:
                raise InputError(f"line {parser.CurrentLineNumber}: the {tag} has no {key}")
            nodes.add(attributes[key])
        if len(nodes) > MAX_NODES:
            raise InputError(f"the graph has at least {len(nodes):,} nodes, and the limit is {MAX_NODES:,}")
        builder.start(tag, attributes)

    def outermost(tag: str, attributes: dict[str, str]) -> None:
        kind = {"graph": "XGMML", "gxl": "GXL"}.get(tag, f"XML that opens with {shown(tag)}")
        require(tag.endswith(("graphml", "gexf")), f"this is {kind}, not GraphML or GEXF")
        parser.StartElementHandler = start
        start(tag, attributes)

    parser.EntityDeclHandler, parser.StartElementHandler = entity, outermost
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.Parse(text, True)
    return builder.close()


def _gexf(root: Element) -> Listing:
    """networkx knows only some of Gephi's namespaces, and mixes directions only through "mutual" edges."""
    (graph,) = root.findall("graph")
    types = {edge: edge.get("type", graph.get("defaultedgetype")) for edge in graph.iter("edge")}
    default, other = ("directed", "mutual") if "directed" in types.values() else ("undirected",) * 2
    graph.set("defaultedgetype", default)
    for edge, kind in types.items():
        edge.set("type", default if kind == default else other)
    root.set("xmlns", "http://www.gexf.net/1.2draft")
    return Listing.from_networkx(nx.read_gexf(io.BytesIO(tostring(root))), ("label",))


def _graphml(root: Element) -> Listing:
    """Not through networkx, which refuses mixed directions and odd attributes, and loses nested nodes."""
    require(root.find(".//hyperedge") is None, "hyperedges are not read; save each as ordinary edges")
    keys = {key.get("id"): key.get("attr.name") for key in root.findall("key") if key.get("for") != "edge"}
    edges, both_ways = [], []
    for graph in root.iter("graph"):
        default = str(graph.get("edgedefault") == "directed")
        for edge in graph.findall("edge"):
            edges.append((edge.attrib["source"], edge.attrib["target"]))
            both_ways.append(edge.get("directed", default).strip().lower() in ("false", "0"))
    nodes: dict[str, dict[str | None, str | None]] = {end: {} for edge in edges for end in edge}
    for node in root.iter("node"):
        if node.find("graph") is None or node.get("id") in nodes:  # a group is no node, unless an edge has it
            drawn = (label.text for label in node.findall("data//NodeLabel") if (label.text or "").strip())
            data = {keys.get(data.get("key")): data.text for data in node.findall("data")}
            nodes[node.attrib["id"]] = {"label": next(drawn, None), **data}
    # Ids that a program made up: igraph's and yEd's, or Cytoscape's, whose keys have their names as ids.
    made_up = r"n\d+(::n\d+)*" + r"|\d+" * (keys.get("name") == "name")
    name_keys = ("name", "label") if all(re.fullmatch(made_up, node) for node in nodes) else ()
    return Listing.of(nodes, edges, name_keys).with_both_ways(both_ways)
