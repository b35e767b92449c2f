"""The figures of a report, each a drawing and its caption. The book's own builders draw them."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from alpine_core import probes, viz
from alpine_core.data.paths import Ints
from alpine_core.evaluation import Score, baseline_scores, degree_table, error_table
from alpine_core.graphs import Graph
from alpine_core.probes.attention import MeanAttention
from alpine_core.probes.weights import Floats
from alpine_core.report.failures import TRIES, Failures
from alpine_core.runs import Run
from alpine_core.words import counted

SHOWN_NODES = 24
"""The most that a heatmap names along its axes. Long names leave room for fewer."""

SHOWN_STEPS = 30

Figure = tuple[viz.Drawing, str]


def _recipe(run: Run) -> str:
    return f"{run.recipe.name} recipe"


def scores_beside_baselines(run: Run) -> dict[str, Score]:
    """The run's own score, and then those of the baselines on its test pairs."""
    return {run.model_name: run.score} | baseline_scores(run.split, run.settings["seed"])


def accuracy_figure(run: Run, scores: Mapping[str, Score]) -> Figure:
    """Accuracy by degree, for `scores_beside_baselines`."""
    return viz.probes.degree_bars(degree_table(scores)), (
        f"Accuracy by degree ({_recipe(run)}). Green knows which nodes reach the target, orange knows only "
        "what the training paths show of that, and grey ignores the target."
        + ("" if run.graph.acyclic else " None knows how near the target is, so among cycles they wander.")
    )


def planners_figure(run: Run, scores: Mapping[str, Score]) -> Figure:
    """Each planner's accuracy; on a graph with cycles, with how much its valid paths wander."""
    rows = [(name, score.accuracy, score.no_revisit, score.stretch) for name, score in scores.items()]
    table = pd.DataFrame(rows, columns=["planner", "accuracy", "no revisit", "length"])
    caption = f"Over all test pairs ({_recipe(run)}); the baselines are tried on a sample."
    if run.graph.acyclic:
        table = table[["planner", "accuracy"]]
    else:
        caption += (
            f" Among cycles a walk can arrive by luck within its {run.split.max_steps} steps. The last two "
            "columns are about valid paths: the share that visit no node twice, and their length over the "
            "shortest."
        )
    return viz.table(table, formats={"accuracy": ".1%", "no revisit": ".0%", "length": ".2f"}), caption


def errors_figure(run: Run) -> Figure:
    """The kinds of error at each degree that has test pairs."""
    degrees = run.score.by_degree.query("pairs > 0").index
    table = error_table({degree: run.score.where(degree) for degree in degrees})
    drawing = viz.probes.error_bars(table, x="degree") if run.accuracy < 1 else viz.note("It made no error.")
    return drawing, (
        f"The first mistake of each answer ({_recipe(run)}): it does not start at the source, takes a step "
        f"that is no edge, does not end on reaching the target, or runs past {run.split.max_steps} steps."
    )


def attention_figure(run: Run, attention: MeanAttention, layer: int = 0) -> Figure:
    """One layer's mean attention, over its heads."""
    heads = attention.weights.shape[1]
    return viz.probes.attention_map(attention.weights[layer]), (
        f"Layer {layer + 1}{f', the mean of its {heads} heads,' if heads > 1 else ''} on correct paths for "
        f"test pairs ({_recipe(run)}). The paper's model looks at the target, the column t. On a path, this "
        f"one's first layer gives it {attention.on_target:.0%} of its attention."
    )


def close_nodes(graph: Graph, count: int = SHOWN_NODES) -> Ints:
    """`count` nodes with many edges among them. The first nodes of a large graph may have none."""
    if graph.nodes <= count:
        return np.arange(graph.nodes)
    links = (graph.adjacency.sum(axis=0) + graph.adjacency.sum(axis=1)) / (2 * graph.nodes)  # breaks ties
    chosen = []
    for _ in range(count):
        chosen.append(node := int(links.argmax()))
        links += graph.adjacency[node] | graph.adjacency[:, node]
        links[node] = -np.inf
    return np.sort(chosen)


def _cropped(run: Run, rows_of: Callable[[Ints], Floats]) -> tuple[Floats, Ints, str]:
    """A nodes x nodes matrix with only the rows that are shown filled in, those rows, and a line on them."""
    graph = run.graph
    nodes = close_nodes(graph, SHOWN_NODES if max(map(len, graph.labels)) <= 10 else 16)
    weights = np.zeros(graph.adjacency.shape, np.float32)  # a page that is never written takes no memory
    weights[nodes] = rows_of(nodes)
    crop = f" Cropped to {len(nodes)} closely linked nodes of {graph.nodes:,}."
    return weights, nodes, crop if len(nodes) < graph.nodes else ""


def _auc(run: Run, column: str, claim: str) -> str:
    value = run.history.iloc[-1].get(column, np.nan)
    return "" if np.isnan(value) else f" {claim} {value:.0%} of the time; a coin toss gives 50%."


def adjacency_figure(run: Run) -> Figure:
    """W^M' of a 1-layer GPT, beside the graph."""
    weights, nodes, crop = _cropped(run, lambda rows: probes.adjacency_weights(run.model, rows))
    return viz.probes.adjacency_view(weights, run.graph, nodes), (
        f"What the current node alone adds to the logit of each next node ({_recipe(run)}).{crop}"
        + _auc(run, "edge_auc", "An edge outweighs a non-edge")
    )


def reachability_figure(run: Run) -> Figure:
    """W^V' of a 1-layer GPT, beside what the training paths show."""
    weights, nodes, crop = _cropped(run, lambda rows: probes.reachability_weights(run.model, rows))
    return viz.probes.reachability_view(weights, run.graph, run.split.observed_reachability, nodes), (
        f"What the target alone adds to the logit of each next node ({_recipe(run)}).{crop}"
        + _auc(run, "observed_auc", "An observed pair outweighs an unreachable one")
    )


def edges_figure(run: Run) -> Figure:
    """The edge weights of a planner that has one for each pair of nodes."""
    edges = run.model.edges.detach().numpy()
    weights, nodes, crop = _cropped(run, lambda rows: edges[rows] - edges[rows].mean(axis=1, keepdims=True))
    return viz.probes.adjacency_view(weights, run.graph, nodes, title="Edge weights"), (
        f"The weight that the {run.model_name} has learned for each step, less its row's mean.{crop}"
    )


def _first(rows: int, table: pd.DataFrame) -> str:
    return f" The first {rows:,} of {len(table):,} rows are shown." if len(table) > rows else ""


def failures_figure(run: Run, failures: Failures, rows: int) -> Figure:
    """The first `rows` of the pairs, worst first."""
    table, pairs = failures.table, run.score.pairs
    tried = (
        "each test pair"
        if failures.tried == pairs
        else f"a sample of {failures.tried:,} of {pairs:,} test pairs"
    )
    drawing = viz.table(table.head(rows), formats={"solved": ".0%"}) if len(table) else viz.note("None.")
    failed = counted(int((table["solved"] < 0.5).sum()), "pair")
    return drawing, (
        f"From {TRIES} tries on {tried} ({_recipe(run)}): the {failed} solved less than half of the time, "
        f"and the {table['repair'].count():,} of degree 2 or more, however often solved. The last column "
        f"numbers the path below that repairs the pair.{_first(rows, table)}"
    )


def repairs_figure(run: Run, failures: Failures, rows: int) -> Figure:
    """The first `rows` of the repair paths."""

    def in_words(path: list[int]) -> str:
        names = [run.graph.labels[node] for node in path]
        return " → ".join(names if len(path) <= SHOWN_STEPS + 1 else [*names[:SHOWN_STEPS], "…", names[-1]])

    paths = failures.repairs
    if not len(paths):
        return viz.note("None is needed."), "No test pair has degree 2 or more."
    table = pd.DataFrame({"repair": range(1, len(paths) + 1), "path": list(map(in_words, paths))})
    caption = (
        f"With {counted(len(paths), 'more training path')}, every pair listed has degree 1 or less."
        + _first(rows, table)
    )
    if (tested := run.split.tested[paths.targets, paths.sources]).any():
        table["note"] = np.where(tested, "test pair", "")
        caption += (
            f" For {tested.sum():,}, marked, no other start was found than a test pair's own source: such a "
            "pair must then leave the test."
        )
    return viz.table(table.head(rows)), caption
