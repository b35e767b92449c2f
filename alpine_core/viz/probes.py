"""The figures of Sections 5 and 6, which chapters and reports share. Each takes a probe's data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import NDArray

from alpine_core.data.split import FEW_PAIRS
from alpine_core.graphs import Graph
from alpine_core.viz.charts import bars, lines
from alpine_core.viz.controls import Slider
from alpine_core.viz.matrices import heatmap
from alpine_core.viz.networks import draw_graph
from alpine_core.viz.parts import Panels, panels
from alpine_core.viz.theme import SERIES
from alpine_core.words import counted

Array = NDArray[Any]
Nodes = int | Sequence[int] | Array
"""The first so many nodes, or the numbers of some."""
Limits = tuple[float, float] | None

PAIR_KINDS = ("unreachable", "observed", "reachable, unobserved")
BASELINE_COLOURS = {
    "Algorithm 1, true matrices": "green",
    "Algorithm 1, observed matrices": "orange",
    "blind walk": "grey",
}
PROBES = {
    "loss": "training loss",
    "accuracy": "accuracy",
    "target_attention": "attention on the target",
    "edge_gap": "weight gap in Wᴹ′",
    "edge_auc": "AUC of edges in Wᴹ′",
    "observed_auc": "AUC of observed pairs",
    "unobserved_auc": "AUC of unobserved pairs",
}
"""Columns of a run's history, in words."""


def attention_map(weights: Array, *, positions: int = 12, title: str = "Mean attention") -> go.Figure:
    """Figure 4, from mean attention indexed (…, query, key). Heads are averaged; the masked half is blank."""
    size = min(positions, weights.shape[-1])
    mean = weights[..., :size, :size].reshape(-1, size, size).mean(axis=0)
    names = ["s", "t", "s", *(f"+{step}" for step in range(1, size))][:size]
    return heatmap(
        np.where(np.tri(size, dtype=bool), mean, np.nan),
        rows=names,
        columns=names,
        x="token attended to",
        y="current token",
        value="attention",
        limits=(0, 1),
        hover="standing on {row}, attention to {column}: {value}",
        title=title,
    )


def _crop(graph: Graph, nodes: Nodes) -> tuple[tuple[Array, ...], Graph]:
    """The index of these nodes' rows and columns, and the graph among them."""
    numbers = np.arange(min(nodes, graph.nodes)) if isinstance(nodes, int) else np.asarray(nodes)
    cells = np.ix_(numbers, numbers)
    return cells, Graph(tuple(graph.labels[i] for i in numbers), graph.adjacency[cells])


def graph_among(graph: Graph, nodes: Nodes = 20, /, **options: Any) -> go.Figure:
    """`draw_graph` for the part of `graph` that a cropped matrix shows, which lights the cell pointed at."""
    part = _crop(graph, nodes)[1]
    title = "The graph" if part.nodes == graph.nodes else f"The graph among these {part.nodes} nodes"
    return draw_graph(part, **{"title": title, **options})


def thinned_map(graph: Graph, matrix: Array, most: int, **options: Any) -> go.Figure:
    """A `heatmap` of a node-by-node matrix, for at `most` so many evenly spaced nodes."""
    cells, part = _crop(graph, np.linspace(0, graph.nodes - 1, min(graph.nodes, most)).round().astype(int))
    return heatmap(matrix[cells], rows=part.labels, columns=part.labels, **options)


def thinned_note(graph: Graph, most: int, noun: str = "node") -> str:
    """What a caption must add if `thinned_map` leaves nodes out."""
    return f" The heatmaps show {most} evenly spaced {noun}s." * (graph.nodes > most)


def adjacency_map(
    weights: Array,
    graph: Graph,
    nodes: Nodes = 20,
    *,
    limits: Limits = None,
    title: str = "Wᴹ′, the adjacency part",
) -> go.Figure:
    """Figure 5: Wᴹ′ with the true edges boxed. `weights` is the matrix, or a snapshot of its first nodes."""
    cells, part = _crop(graph, nodes)
    return heatmap(
        weights[cells],
        rows=part.labels,
        columns=part.labels,
        x="next node",
        y="current node",
        value="weight",
        scale="diverging",
        limits=limits,
        boxed=part.adjacency,
        hover="{row} → {column}: weight {value}, {kind}",
        link="row to column",
        title=title,
    )


def adjacency_view(weights: Array, graph: Graph, nodes: Nodes = 20, **options: Any) -> Panels:
    """`adjacency_map`, linked to the graph beside it."""
    return panels(adjacency_map(weights, graph, nodes, **options), graph_among(graph, nodes))


def _pair_map(graph: Graph, observed: Array, nodes: Nodes) -> tuple[tuple[Array, ...], Array, dict[str, Any]]:
    cells, part = _crop(graph, nodes)
    kinds = np.where(observed[cells], 1, 2 * graph.reachability[cells])
    axes = {"rows": part.labels, "columns": part.labels, "x": "node", "y": "target", "link": "column to row"}
    return cells, kinds, axes


def pair_kinds_map(
    graph: Graph, observed: Array, nodes: Nodes = 20, *, title: str = "What the training paths show"
) -> go.Figure:
    """Which of `PAIR_KINDS` each (target, node) is, given the `observed` reachability."""
    _, kinds, axes = _pair_map(graph, observed, nodes)
    return heatmap(kinds, levels=PAIR_KINDS, hover="from {column} to {row}: {kind}", title=title, **axes)


def reachability_map(
    weights: Array,
    graph: Graph,
    observed: Array,
    nodes: Nodes = 20,
    *,
    limits: Limits = None,
    title: str = "Wⱽ′, the reachability part",
) -> go.Figure:
    """Wⱽ′, or a snapshot of it, with the observed pairs boxed and each cell's kind named."""
    cells, kinds, axes = _pair_map(graph, observed, nodes)
    return heatmap(
        weights[cells],
        value="weight",
        scale="diverging",
        limits=limits,
        kinds=(kinds, PAIR_KINDS),
        boxed=kinds == 1,
        boxed_name="observed pair",
        hover="from {column} to {row}: weight {value}, {kind}",
        title=title,
        **axes,
    )


def reachability_view(
    weights: Array, graph: Graph, observed: Array, nodes: Nodes = 20, **options: Any
) -> Panels:
    """`reachability_map` beside `pair_kinds_map`. Add `graph_among` for a graph that both light."""
    return panels(
        reachability_map(weights, graph, observed, nodes, **options), pair_kinds_map(graph, observed, nodes)
    )


def pairs_in_words(pairs: int) -> str:
    """ "1,204 pairs", or "only 7 pairs"."""
    count = counted(pairs, "pair")
    return "no pairs" if not pairs else f"only {count}" if pairs < FEW_PAIRS else count


def degree_bars(table: pd.DataFrame, *, by: str = "planner", title: str = "") -> go.Figure:
    """Figure 6's accuracy by degree from a `degree_table`, with whiskers and the pairs under each degree."""
    counts = table["pairs"].map(pairs_in_words)
    others = [name for name in table[by].unique() if name not in BASELINE_COLOURS]
    free = [colour for colour in SERIES if colour not in set(table[by].map(BASELINE_COLOURS))]
    figure = bars(
        table.assign(counts=counts),
        "degree",
        "accuracy",
        by=by,
        interval=("low", "high") if table["low"].notna().any() else None,
        detail="counts",
        limits=(0, 1.02),
        colours=dict(zip(others, free, strict=False)) | BASELINE_COLOURS,
        title=title,
    )
    ticks = counts.groupby(table["degree"], sort=False).unique()
    aliases = {
        degree: f"<b>{degree}</b><br>({words[0].rpartition(' ')[0].replace('no', '0')})"
        if len(words) == 1
        else degree
        for degree, words in ticks.items()
    }
    axis = "degree (number of pairs)" if ticks.map(len).min() == 1 else "degree"
    return figure.update_xaxes(labelalias=aliases, tickangle=0, title_text=axis)


def error_bars(table: pd.DataFrame, *, x: str = "planner", title: str = "") -> go.Figure:
    """The kinds of error in an `error_table`, stacked for each planner, which the axis calls `x`."""
    shown = table.rename(columns={"planner": x, "share": "share of answers"})
    return bars(shown, x, "share of answers", by="error", stacked=True, title=title)


def over_training(
    histories: pd.DataFrame | Mapping[str, pd.DataFrame], column: str, *, title: str = "", **options: Any
) -> go.Figure:
    """One column of a run's history against the step, or of several named histories. See `lines`."""
    named = {"": histories} if isinstance(histories, pd.DataFrame) else histories
    data = pd.concat([history.assign(run=name) for name, history in named.items()])
    y = PROBES.get(column, column)
    by = None if isinstance(histories, pd.DataFrame) else "run"
    return lines(data.rename(columns={column: y}), "step", y, by=by, title=title, **options)


def mean_weights(history: pd.DataFrame, *, title: str = "") -> go.Figure:
    """Figure 6(a): the mean of Wⱽ′ over training, for each of `PAIR_KINDS` that the graph has."""
    columns = ["unreachable_weight", "observed_weight", "unobserved_weight"]
    named = history.rename(columns=dict(zip(columns, PAIR_KINDS, strict=True)))
    data = named.melt("step", list(PAIR_KINDS), "kind", "mean of Wⱽ′").dropna()
    colours = dict(zip(PAIR_KINDS, ("grey", "blue", "orange"), strict=True))
    return lines(data, "step", "mean of Wⱽ′", by="kind", colours=colours, title=title)


def accuracy_grid(table: pd.DataFrame, *, limits: Limits = None, title: str = "") -> go.Figure:
    """A panel of Figure 3 or 6: accuracy, layers by heads. A cell that is NaN says "not run"."""
    texts = table.map(lambda value: "not run" if np.isnan(value) else f"{value:.3f}")
    return heatmap(
        table,
        x="heads",
        y="layers",
        value="accuracy",
        limits=limits,
        annotate=texts,
        hover="layers {row}, heads {column}: accuracy {value}",
        title=title,
    )


def run_controls(sizes: Sequence[int], nodes: int, seed: int) -> dict[str, Slider]:
    """Controls for a run on a random DAG: its size among `sizes`, and the rest under a live kernel only."""
    return {
        "nodes": Slider("Nodes", sizes, default=nodes, live=range(10, 501)),
        "edge_prob": Slider("Edge probability", {"usual": 0}, live=[k / 100 for k in range(2, 51)]),
        "train_fraction": Slider("Training share", [0.5], live=[k / 10 for k in range(1, 10)]),
        "width": Slider("Width", [120], live=[15, 30, 60, 240, 480]),
        "seed": Slider("Seed", [seed], live=range(100)),
    }
