"""A graph drawn as nodes and arrows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from alpine_core.errors import require
from alpine_core.graphs import Graph
from alpine_core.graphs.reading import as_graph
from alpine_core.viz.placement import positions
from alpine_core.viz.theme import COLOURS, SERIES, canvas, plain

LABELLED = 40  # nodes; a larger graph names its nodes on hover
LANDMARKS = 8  # and names this many anyway, unless its labels are mere numbers

Node = int | str
"""A node's number, or its label."""


def _number(graph: Graph, node: Node) -> int:
    if isinstance(node, str):
        return graph.index(node)
    require(0 <= node < graph.nodes, f"the graph has no node number {node}")
    return int(node)


def _edges(ends: NDArray[Any], name: str, colour: str, **line: Any) -> dict[str, Any]:
    """Lines between `ends` (edges, 2, 2), as one shape. `js/plots/network.js` gives them their arrowheads."""
    return {
        "type": "path",
        "path": "".join(f"M{a:g},{b:g}L{c:g},{d:g}" for a, b, c, d in ends.reshape(-1, 4).tolist()),
        "line": {"color": COLOURS[colour], **line},
        "layer": "below",
        "name": plain(name),
        "showlegend": bool(name),
    }


def _landmarks(graph: Graph, xy: NDArray[Any]) -> dict[str, Any]:
    """The names of up to `LANDMARKS` of the busiest nodes, far enough apart to be read."""
    chosen: list[int] = []
    for node in np.argsort(-(graph.adjacency.sum(0) + graph.adjacency.sum(1)), kind="stable"):
        if len(chosen) < LANDMARKS and (abs(xy[chosen] - xy[node]) > (0.3, 0.07)).any(axis=1).all():
            chosen.append(int(node))
    x, y = xy[chosen].T
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "mode": "text",
        "text": [plain(graph.labels[node][:24]) for node in chosen],
        "textposition": np.select([x < 0.15, x > 0.85], ["top right", "top left"], "top center").tolist(),
        "textfont": {"size": 12, "weight": 600},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def draw_graph(
    graph: Any,
    *,
    path: Sequence[Node] | NDArray[np.integer] = (),
    edges: Mapping[str, Iterable[Sequence[Node]]] | None = None,
    nodes: Mapping[str, Iterable[Node]] | None = None,
    title: str = "",
    at: NDArray[np.floating] | None = None,
) -> go.Figure:
    """Draw `graph`. A node is given by its label, if a string, or by its number, if an integer.

    Args:
        graph: a DAG or a cyclic graph, of up to 1,000 nodes: a `Graph`, or what `read_graph` takes.
        path: a walk to highlight. A step that is not an edge is dotted and red.
        edges: further pairs to highlight, by the name that the legend gives them.
        nodes: nodes to colour, by the name that the legend gives them.
        title: a heading above the panel.
        at: (nodes, 2) places in the unit square; by default `positions(graph)`.
    """
    graph = as_graph(graph)
    xy = positions(graph) if at is None else np.asarray(at, float)
    require(xy.shape == (graph.nodes, 2), f"the positions must have shape ({graph.nodes}, 2), not {xy.shape}")
    labelled = graph.nodes <= LABELLED
    inside = labelled and max(map(len, graph.labels)) <= 2
    size = 22 if inside else 11 if graph.nodes <= 120 else 6

    traces: list[dict[str, Any]] = []
    shapes = []
    if graph.edges:
        lines = _edges(xy[np.argwhere(graph.adjacency)], "", "grey", width=min(1, 11 / graph.edges**0.5))
        shapes.append(lines | {"opacity": min(0.8, 30 / graph.edges**0.5)})

    walk = [_number(graph, node) for node in path]
    marked = [
        ("path", [step for step in pairwise(walk) if graph.adjacency[step]], "orange", "solid"),
        ("not an edge", [step for step in pairwise(walk) if not graph.adjacency[step]], "red", "dot"),
    ]
    for (name, pairs), colour in zip((edges or {}).items(), cycle(("blue", *SERIES[2:]))):
        marked.append((name, [(_number(graph, a), _number(graph, b)) for a, b in pairs], colour, "solid"))
    for name, steps, colour, dash in marked:
        if steps:
            width = min(2.6, 40 / len(steps) ** 0.75)
            shapes.append(_edges(xy[np.array(steps)], name, colour, width=width, dash=dash))

    groups = [("", list(range(graph.nodes)), "blue")]
    for (name, members), colour in zip((nodes or {}).items(), cycle(SERIES[1:])):
        groups.append((name, [_number(graph, node) for node in members], colour))
    for name, numbers, colour in groups:
        labels = [plain(graph.labels[i]) for i in numbers]
        outline = {"color": COLOURS[colour if inside else "paper"], "width": 3.5 if name and inside else 1.2}
        traces.append(
            {
                "type": "scatter",
                "x": xy[numbers, 0],
                "y": xy[numbers, 1],
                "mode": "markers+text" if labelled and (inside or not name) else "markers",
                "text": labels,
                "textposition": "middle center" if inside else "top center",
                "textfont": {"size": 11, "color": COLOURS["ink"]},
                "marker": {"size": size, "color": COLOURS["faint" if inside else colour], "line": outline},
                "hovertext": [f"node {label}" + (f": {plain(name)}" if name else "") for label in labels],
                "hoverinfo": "text",
                "name": plain(name),
                "showlegend": bool(name),
                "cliponaxis": False,
                "meta": "nodes",
            }
        )
    if not labelled and not all(label.isdigit() for label in graph.labels):
        traces.append(_landmarks(graph, xy))
    margin = 0.14 if labelled and not inside else 0.05
    return canvas(
        traces,
        title,
        xaxis={"visible": False, "range": [-margin, 1 + margin], "fixedrange": True},
        yaxis={"visible": False, "range": [-0.06, 1.08], "fixedrange": True},
        shapes=shapes,
        showlegend=any(item["showlegend"] for item in (*traces, *shapes)),
        meta={"nodes": {"labels": graph.labels, "at": xy.tolist(), "size": size}},
    )
