"""Section 5's claims, about GPTs trained on random DAGs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from alpine_core.evaluation import Score, pool
from alpine_core.paper.claim import Claim, Fetch, Finding, NotRun
from alpine_core.paper.studies import LONG_STEPS, SIZES, STUDIES, dag, grid
from alpine_core.probes import additivity, held_out_paths, mean_attention
from alpine_core.runs import Run

TABLE_1 = dict(zip(SIZES, (0.926, 0.924, 0.901, 0.870, 0.889), strict=True))
"""The paper's values."""

SMALL, LARGE = SIZES[:2], SIZES[2:]


def listing(values: Mapping[Any, float], digits: int = 3, unit: str = "nodes") -> str:
    """ "0.971, 0.962 at 100, 200 nodes"."""
    numbers = ", ".join(f"{value:.{digits}f}" for value in values.values())
    return f"{numbers} at {', '.join(map(str, values))} {unit}"


def final(column: str) -> Callable[[Run], float]:
    """The last value of a column of a run's history."""
    return lambda run: float(run.history[column].iloc[-1])


def keeps_rising(series: pd.Series) -> bool:
    """It ends above 0.1, and never falls by more than 5% of that last value."""
    last = series.iloc[-1]
    return bool(last > 0.1 and (series.cummax() - series).max() <= 0.05 * last)


def target_attention(run: Run) -> float:
    """The mean attention on the target, over 1,000 test paths."""
    return mean_attention(run.model, held_out_paths(run.split)).on_target


def _values(fetch: Fetch, sizes: Sequence[int], value: Callable[[Run], float]) -> dict[int, float]:
    return {nodes: value(fetch(dag(nodes))) for nodes in sizes}


def _each(
    sizes: Sequence[int], value: Callable[[Run], float], low: float, high: float = np.inf
) -> Callable[[Fetch], Finding]:
    """The claim that a value of the 1-layer `paper` run lies in a range, at each of these sizes."""

    def measure(fetch: Fetch) -> Finding:
        values = _values(fetch, sizes, value)
        return Finding(listing(values), [low <= v <= high for v in values.values()])

    return measure


def _accuracy(run: Run) -> float:
    return run.accuracy


def _falls_with_size(fetch: Fetch) -> Finding:
    values = _values(fetch, SIZES, _accuracy)
    steps = np.diff(list(values.values()))
    return Finding(listing(values), [steps.max() <= 0.01 and steps.sum() <= -0.05])


def _grid(fetch: Fetch, by: str, sizes: Sequence[int]) -> tuple[pd.DataFrame, str]:
    """Mean accuracy, sizes by layers or heads, from `paper` runs if every cell of these sizes has one."""

    def table(recipe: str) -> tuple[pd.DataFrame, str]:
        cells = pd.DataFrame(
            {"nodes": spec.nodes, by: getattr(spec, by), "accuracy": fetch(spec).accuracy}
            for spec in grid(recipe, tuple(sizes))
        )
        return cells.pivot_table("accuracy", "nodes", by), recipe

    try:
        return table("paper")
    except NotRun:
        return table("fast")


def _stable(by: str, sizes: Sequence[int]) -> Callable[[Fetch], Finding]:
    def measure(fetch: Fetch) -> Finding:
        means, recipe = _grid(fetch, by, sizes)
        spread = means.max(axis=1) - means.min(axis=1)
        return Finding("spread " + listing(spread.to_dict()), list(spread <= 0.02), recipe)

    return measure


def _depth_helps(fetch: Fetch) -> Finding:
    means, recipe = _grid(fetch, "layers", LARGE)
    gain = means[[3, 4, 5, 6]].mean(axis=1) - means[[1, 2]].mean(axis=1)
    return Finding("gain " + listing(gain.to_dict()), list(gain >= 0.005), recipe)


def _width_helps(fetch: Fetch) -> Finding:
    values = {width: fetch(dag(500, "fast", width=width)).accuracy for width in (120, 480)}
    return Finding(listing(values, unit="dimensions"), [values[480] - values[120] >= 0.02], "fast")


def _width_is_the_limit(fetch: Fetch) -> Finding:
    accuracy = fetch(dag(500, "fast", steps=LONG_STEPS)).accuracy
    return Finding(f"{accuracy:.3f} with 1 layer after {LONG_STEPS:,} steps", [accuracy < 0.95], "fast")


def _target_lead(run: Run) -> float:
    attention = mean_attention(run.model, held_out_paths(run.split))
    columns = np.average(attention.weights[0, 0, 2:], axis=0, weights=attention.counts[2:])
    return float(columns[1] - np.delete(columns, 1).max())


def _table_1(fetch: Fetch) -> Finding:
    values = _values(fetch, SIZES, lambda run: additivity(run.model))
    return Finding(listing(values), [abs(values[n] - TABLE_1[n]) <= 0.05 for n in SIZES])


def _gap_rises(fetch: Fetch) -> Finding:
    rising = [keeps_rising(fetch(dag(n)).history["edge_gap"]) for n in SIZES]
    return Finding(f"it does at {sum(rising)} of {len(SIZES)} sizes", rising)


def _gap_falls_with_size(fetch: Fetch) -> Finding:
    values = _values(fetch, SIZES, final("edge_gap"))
    return Finding(listing(values, 2), list(np.diff(list(values.values())) <= -0.01))


def _observed_lead(run: Run) -> float:
    return final("observed_weight")(run) - final("unreachable_weight")(run)


def _unobserved_share(run: Run) -> float:
    lead = _observed_lead(run)
    return (
        (final("unobserved_weight")(run) - final("unreachable_weight")(run)) / lead if lead >= 0.1 else np.nan
    )


def _drop(scores: Sequence[Score]) -> tuple[float, float, int]:
    """Accuracy on degrees 0 and 1, on degree 2 or more, and the pairs of the latter, all pooled."""
    pooled = pool(scores)
    return pooled.where("0", "1").accuracy, pooled.where("2", "3+").accuracy, pooled.where("2", "3+").pairs


def _drop_in(study: str) -> Callable[[Fetch], Finding]:
    def measure(fetch: Fetch) -> Finding:
        low, high, pairs = _drop([fetch(spec).score for spec in STUDIES[study].specs])
        return Finding(
            f"{low:.3f} on degrees 0 and 1, {high:.3f} on {pairs} harder pairs", [low - high >= 0.15]
        )

    return measure


def _degree_drop(run: Run) -> float:
    low, high, _ = _drop([run.score])
    return low - high


# fmt: off
CLAIMS = [
    Claim("5.2a", "Small graphs are solved", "above 0.95 at 100 and 200 nodes",
          "1 layer and 1 head score 0.95 or more at each size", _each(SMALL, _accuracy, 0.95)),
    Claim("5.2b", "Accuracy dips at 300 nodes", "0.91 to 0.95",
          "1 layer and 1 head round into that range", _each([300], _accuracy, 0.905, 0.955)),
    Claim("5.2c", "It falls further at 400 and 500 nodes", "0.80 to 0.90 in most cases",
          "1 layer and 1 head round into that range at each size", _each(SIZES[3:], _accuracy, 0.795, 0.905)),
    Claim("5.2d", "Accuracy falls as the graph grows", "a tendency",
          "no size is over 0.01 above the one before, and 500 nodes are 0.05 or more below 100",
          _falls_with_size),
    Claim("5.2e", "More heads change little", "relatively stable",
          "at each size, the means for 1 to 6 heads lie within 0.02", _stable("heads", SIZES), learned=False),
    Claim("5.2f", "More layers change little on small graphs", "relatively stable",
          "at 100 and at 200 nodes, the means for 1 to 6 layers lie within 0.02", _stable("layers", SMALL),
          learned=False),
    Claim("5.2g", "More layers help a little on large graphs", "3 to 6 layers slightly above 1 and 2",
          "by 0.005 or more, at each of 300 to 500 nodes", _depth_helps),
    Claim("5.2h", "A wider model does better on a large graph", "argued; only width 120 is run",
          "at 500 nodes, width 480 is 0.02 or more above width 120", _width_helps),
    Claim("5.2i", "Width 120 is too small for good accuracy at 500 nodes", "even with 6 layers and 6 heads",
          "longer training at that width stays below 0.95", _width_is_the_limit, learned=False),
    Claim("5.3a", "Attention favours the target", "concentrated on the second token",
          "at each size it gets 0.1 more than any other position", _each(SIZES, _target_lead, 0.1)),
    Claim("5.3b", "Almost all attention is on the target", "especially at 100 and 200 nodes",
          "0.8 or more at each of the two", _each(SMALL, target_attention, 0.8)),
    Claim("5.4a", "The feed-forward layer is close to additive (Table 1)", listing(TABLE_1),
          "each cosine within 0.05 of the paper's", _table_1, learned=False),
    Claim("5.4b", "Wᴹ′ is the adjacency matrix at 100 nodes", "highly aligned",
          "AUC of edges against non-edges 0.95 or more", _each([100], final("edge_auc"), 0.95)),
    Claim("5.4c", "On larger graphs it still marks most edges", "high relevance",
          "AUC 0.8 or more at each size", _each(SIZES[1:], final("edge_auc"), 0.8)),
    Claim("5.4d", "The gap between edges and non-edges grows in training",
          "until convergence, at all five sizes",
          "it ends above 0.1, and never falls by over 5% of its last value", _gap_rises),
    Claim("5.4e", "The gap is larger on smaller graphs", "in order of size",
          "each size is 0.01 or more below the one before", _gap_falls_with_size),
    Claim("5.5a", "Wⱽ′ is higher on observed pairs than on unreachable ones", "higher, at 100 and 200 nodes",
          "the means differ by 0.1 or more at each size", _each(SMALL, _observed_lead, 0.1)),
    Claim("5.5b", "Wⱽ′ holds the observed reachability matrix", "learned quite well",
          "AUC of observed against unreachable 0.8 or more at 100 and 200 nodes",
          _each(SMALL, final("observed_auc"), 0.8)),
    Claim("5.5c", "Reachable but unobserved pairs look unreachable", "almost the same mean weight",
          "on a scale from unreachable (0) to observed (1), they lie within 0.5 of 0",
          _each(SMALL, _unobserved_share, -0.5, 0.5)),
    Claim("5.5d", "Pairs of degree 2 or more fail much more often", "much lower accuracy",
          "0.15 or more below degrees 0 and 1, over five graphs of 100 nodes", _drop_in("transitivity")),
    Claim("5.5e", "So they do on larger graphs", "much lower in most cases",
          "a drop of 0.15 or more at each size", _each(SIZES[1:], _degree_drop, 0.15)),
    Claim("5.5f", "A larger model does not lift the limit", "even with 6 layers and 6 heads",
          "a drop of 0.15 or more for that model at 100 nodes", _drop_in("deep")),
]
# fmt: on
