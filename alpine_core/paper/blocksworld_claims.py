"""Section 6's claims, about Blocksworld with four blocks."""

from collections.abc import Callable

import numpy as np

from alpine_core.graphs import blocksworld
from alpine_core.paper.claim import Claim, Fetch, Finding
from alpine_core.paper.dag_claims import final, keeps_rising, listing, target_attention
from alpine_core.paper.studies import BLOCKSWORLD_WIDTHS, blocks
from alpine_core.probes import auc, reachability_weights
from alpine_core.runs import Run

TOWERS = 24


def _graph(_: Fetch) -> Finding:
    moves = blocksworld(4).adjacency.sum(axis=1)
    single = int((moves[:TOWERS] == 1).sum())
    ours = f"{len(moves)} states; {single} towers with one move; {moves[-1]} moves from the last"
    return Finding(ours, [len(moves) == 73, single == TOWERS, moves[-1] == 12], "none")


def _by_width(fetch: Fetch, value: Callable[[Run], float]) -> dict[int, float]:
    return {width: value(fetch(blocks(width=width))) for width in BLOCKSWORLD_WIDTHS}


def _accuracy(fetch: Fetch) -> Finding:
    values = _by_width(fetch, lambda run: run.accuracy)
    return Finding(listing(values, unit="dimensions"), [value >= 0.98 for value in values.values()])


def _narrow_is_slower(fetch: Fetch) -> Finding:
    values = _by_width(fetch, lambda run: run.history.query("accuracy >= 0.5")["step"].min())
    return Finding("step " + listing(values, 0, "dimensions"), list(np.diff(list(values.values())) < 0))


def _widest(value: Callable[[Run], float], low: float) -> Callable[[Fetch], Finding]:
    def measure(fetch: Fetch) -> Finding:
        ours = value(fetch(blocks()))
        return Finding(f"{ours:.3f}", [ours >= low])

    return measure


def _rises(column: str, less: str | None = None) -> Callable[[Fetch], Finding]:
    def measure(fetch: Fetch) -> Finding:
        histories = [fetch(blocks(width=width)).history for width in BLOCKSWORLD_WIDTHS]
        rising = [keeps_rising(rows[column] - (rows[less] if less else 0)) for rows in histories]
        return Finding(f"it does at {sum(rising)} of {len(rising)} widths", rising)

    return measure


def _towers_are_dark(run: Run) -> float:
    weights, apart = reachability_weights(run.model), ~np.eye(run.graph.nodes, dtype=bool)
    towers = np.arange(run.graph.nodes) < TOWERS
    return auc(weights[apart & ~towers], weights[apart & towers])


_RISES = "at each width it ends above 0.1, and never falls by over 5% of its last value"

# fmt: off
CLAIMS = [
    Claim("6a", "Four blocks make the graph of Figure 7(a)",
          "73 states; 24 towers with one move; 12 moves from the last", "the same counts", _graph,
          learned=False),
    Claim("6b", "Blocksworld is solved at widths 30, 60 and 120", "near 100%", "0.98 or more at each",
          _accuracy),
    Claim("6c", "A narrower model learns it later", "a longer time to converge",
          "each wider model passes 0.5 at an earlier record", _narrow_is_slower),
    Claim("6d", "Almost all attention is on the target", "almost all, at width 120", "0.8 or more",
          _widest(target_attention, 0.8)),
    Claim("6e", "Wᴹ′ is the adjacency matrix", "almost perfectly aligned, at width 120", "AUC 0.99 or more",
          _widest(final("edge_auc"), 0.99)),
    Claim("6f", "The gap between edges and non-edges grows in training", "it keeps growing, for all models",
          _RISES, _rises("edge_gap")),
    Claim("6g", "Wⱽ′ is dark for the towers, which no path passes through",
          "its first 24 columns are dark",
          "AUC of the other columns against those 0.8 or more, off the diagonal",
          _widest(_towers_are_dark, 0.8)),
    Claim("6h", "The gap between observed and unobserved pairs grows in training",
          "it keeps growing, for all models", _RISES, _rises("observed_weight", "unobserved_weight")),
]
# fmt: on
