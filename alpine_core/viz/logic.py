"""Diagrams of boxes and lines: a formula's tree, the skeleton of a join-chain network, and a GPT."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from math import nan
from typing import Any, NamedTuple

import plotly.graph_objects as go

from alpine_core.viz.theme import COLOURS, canvas, plain

Point = tuple[float, float]


def _box(at: Point, text: str, colour: str | None = "blue") -> dict[str, Any]:
    """Text in a frame of this colour, or in none. A newline breaks the line."""
    return {
        "x": at[0],
        "y": at[1],
        "text": plain(text).replace("\n", "<br>"),
        "showarrow": False,
        "bgcolor": COLOURS["faint" if colour else "paper"],
        "bordercolor": COLOURS[colour or "paper"],
        "borderwidth": 2.5 if colour == "orange" else 1.2,
        "borderpad": 4 if colour else 1,
    }


class _Line(NamedTuple):
    points: Sequence[Point]
    lit: bool = False
    dash: str = "solid"


def _traces(lines: Sequence[_Line]) -> list[dict[str, Any]]:
    """One trace for all the lines of a style, since plotly spends milliseconds on each trace."""
    styles: dict[tuple[bool, str], list[Point]] = {}
    for points, lit, dash in lines:
        styles.setdefault((lit, dash), []).extend([*points, (nan, nan)])
    traces = []
    for (lit, dash), joined in styles.items():
        x, y = zip(*joined, strict=True)
        line = {"color": COLOURS["orange" if lit else "grey"], "width": 2.6 if lit else 1.3, "dash": dash}
        traces.append({"type": "scatter", "x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"})
    return traces


def _diagram(lines: list[_Line], boxes: list[Any], title: str, top: float, height: int) -> go.Figure:
    hidden = {"visible": False, "fixedrange": True}
    return canvas(
        _traces(lines),
        title,
        annotations=boxes,
        xaxis=hidden | {"range": [0, 1]},
        yaxis=hidden | {"range": [-0.4, top + 0.4]},
        showlegend=False,
        height=height,
    )


def draw_tree(
    nodes: Mapping[str, Sequence[object]],
    edges: Mapping[tuple[str, str], Sequence[object]],
    *,
    lit: Collection[tuple[str, str]] = (),
    title: str = "",
    height: int = 320,
) -> go.Figure:
    """A tree, with its first node on top.

    Args:
        nodes: the predicates of each variable.
        edges: the relations of each (parent, child).
        lit: the edges to highlight.
    """
    leaves, places = count(), {}

    def place(node: str, depth: int) -> float:
        below = [place(child, depth + 1) for parent, child in edges if parent == node]
        places[node] = (sum(below) / len(below) if below else next(leaves) + 0.5, depth)
        return places[node][0]

    place(next(iter(nodes)), 0)
    width, top = next(leaves), max(depth for _, depth in places.values())
    at = {node: (x / width, top - depth) for node, (x, depth) in places.items()}
    boxes = [
        _box(at[node], "\n".join([node, " ∧ ".join(map(str, on))]).strip()) for node, on in nodes.items()
    ]
    for (parent, child), relations in edges.items():
        middle = ((at[parent][0] + at[child][0]) / 2, at[child][1] + 0.5)
        boxes.append(_box(middle, " ∧ ".join(map(str, relations)) or "true", None))
    return _diagram([_Line([at[a], at[b]], (a, b) in lit) for a, b in edges], boxes, title, top, height)


def draw_join_network(
    heads: Sequence[Sequence[str]], *, lit: int | None = None, title: str = "", height: int = 320
) -> go.Figure:
    """The skeleton, with its input at the bottom.

    Args:
        heads: the label of each head of each layer.
        lit: the layer to highlight, counted from 1; 0 is the input, and one past the last is the output.
    """
    middle, side, top = 0.44, 0.92, 2 * len(heads) + 1

    def colour(layer: int) -> str:
        return "orange" if layer == lit else "blue"

    boxes = [_box((middle, 0), "unary predicates", colour(0))]
    lines = [_Line([(middle, top - 1), (middle, top)], lit == len(heads) + 1)]
    for layer, labels in enumerate(heads, 1):
        low, high = 2 * layer - 2, 2 * layer
        for head, label in enumerate(labels):
            at = (2 * middle * (head + 0.5) / len(labels), low + 1)
            boxes.append(_box(at, label, colour(layer)))
            lines.append(_Line([(middle, low), at, (middle, high)], layer == lit))
        skip = [(middle, low), (side, low + 0.3), (side, high - 0.3), (middle, high)]
        lines.append(_Line(skip, layer == lit, "dot"))
        boxes += [_box((side, low + 1), "skip", None), _box((middle, high), "aggregate: ∧", colour(layer))]
    boxes.append(_box((middle, top), "feed-forward: P(x)", colour(len(heads) + 1)))
    return _diagram(lines, boxes, title, top, height)


def draw_transformer(tokens: Sequence[str], stages: Sequence[str], *, lit: str = "") -> go.Figure:
    """A one-layer GPT that reads all but the last of `tokens`, and guesses the next at each position.

    Args:
        tokens: a sentence.
        stages: what to call the embedding, attention, the feed-forward network and the output.
        lit: the stage to highlight.
    """
    places = [0.3 + 0.7 * (i + 0.5) / (len(tokens) - 1) for i in range(len(tokens) - 1)]
    vectors = ["▮▮▮"] * len(places)
    rows = [vectors, vectors, vectors, [f"{token}?" for token in tokens[1:]]]
    lines, boxes = [], [_box((0.14, 0), "tokens", None)]
    boxes += [_box((x, 0), token, "grey") for x, token in zip(places, tokens, strict=False)]
    for level, (stage, texts) in enumerate(zip(stages, rows, strict=True), 1):
        boxes.append(_box((0.14, level - 0.5), stage, "orange" if stage == lit else None))
        for i, (x, text) in enumerate(zip(places, texts, strict=True)):
            boxes.append(_box((x, level), text, "orange" if stage == lit else "blue"))
            sources = places[: i + 1] if level == 2 else [x]
            lines += [_Line([(source, level - 1), (x, level)], stage == lit) for source in sources]
    return _diagram(lines, boxes, "", len(stages), 320)
