"""The claims of Sections 5.3 to 5.5 about what a 1-layer GPT attends to, and what its weights hold."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from alpine_core import probes
from alpine_core.paper import measures
from alpine_core.paper.checks import Finding, exact, within
from alpine_core.paper.claim import Claim, Fetch, Measure
from alpine_core.paper.estimates import EVERYTHING, over, probed
from alpine_core.paper.first_tests import FIRST
from alpine_core.paper.measures import Probe, each_reading, entries
from alpine_core.paper.results import TABLE_1
from alpine_core.paper.studies import FIVE_GRAPHS, FRESH, SIZES, dag
from alpine_core.runs import Run, RunSpec

Cases = Mapping[str, list[RunSpec]]


def _cases(*sizes: int, fresh: bool = False) -> Cases:
    cases = {f"{nodes} nodes": FIVE_GRAPHS if nodes == 100 else [dag(nodes)] for nodes in sizes}
    return cases | {
        f"{spec.nodes} nodes, fresh seed": [spec] for spec in FRESH if fresh and spec.nodes in sizes
    }


def _each(
    fetch: Fetch, cases: Cases, value: Callable[[Run, slice], float], of: str, *limits: float
) -> Finding:
    return Finding.of(
        within(case, probed([*map(fetch, specs)], value, of), *limits) for case, specs in cases.items()
    )


def _attention(cases: Cases, value: Callable[[Run, slice], float], low: float) -> Measure:
    return lambda fetch: _each(fetch, cases, value, "1,000 paths", low)


def _weights(cases: Cases, value: Probe, *limits: float) -> Measure:
    return each_reading(
        lambda fetch, reading: _each(fetch, cases, lambda *of: value(*of, reading), "its rows", *limits)
    )


def _target_lead(run: Run, part: slice) -> float:
    attention = measures.attention(run, part)
    columns = np.average(attention.weights[0, 0, 2:], axis=0, weights=attention.counts[2:])
    return float(columns[1] - np.delete(columns, 1).max())


def _table_1(fetch: Fetch) -> Finding:
    def test(norms: bool) -> Finding:
        return Finding.of(
            within(
                case,
                over([measures.cosine(fetch(spec), norms) for spec in specs], "run"),
                TABLE_1[specs[0].nodes or 0] - 0.05,
            )
            for case, specs in _cases(*SIZES, fresh=True).items()
        )

    usual = test(True)
    return replace(usual, probes={"as printed": test(False), measures.USUAL_READING: usual})


def _edge_auc(run: Run, part: slice, reading: str) -> float:
    return probes.auc(*entries(run, part, reading, "edge", "non-edge"))


def _means(run: Run, part: slice, reading: str, *kinds: str) -> list[float]:
    return [float(each.mean()) if len(each) else np.nan for each in entries(run, part, reading, *kinds)]


def _above(kind: str) -> Probe:
    return lambda *of: np.subtract(*_means(*of, "observed", kind))


def _unobserved_share(run: Run, part: slice, reading: str) -> float:
    return measures.share_of_lead(*_means(run, part, reading, "unobserved", "unreachable", "observed"))


def _gap_rises(fetch: Fetch) -> Finding:
    return Finding.of(
        within(
            case, over([measures.worst_fall(fetch(s).history["edge_gap"]) for s in specs], "run"), high=0.05
        )
        for case, specs in _cases(*SIZES).items()
    )


def _gap_falls_with_size(fetch: Fetch, reading: str) -> Finding:
    gaps = {n: np.subtract(*_means(fetch(dag(n)), EVERYTHING, reading, "edge", "non-edge")) for n in SIZES}
    return Finding.of(
        exact(f"{a} to {b} nodes", f"{gaps[a]:.2f} to {gaps[b]:.2f}", gaps[b] <= gaps[a] - 0.01, "1 run each")
        for a, b in pairwise(SIZES)
    )


_looks = partial(
    Claim, kind="paper", where="ALPINE, Section 5.3 and Figure 4", evidence=("inside", "Where it looks")
)
_edges = partial(
    Claim, kind="paper", where="ALPINE, Section 5.4 and Figure 5", evidence=("inside", "Finding the edges")
)
_reach = partial(
    Claim,
    kind="paper",
    where="ALPINE, Section 5.5 and Figure 6(a)",
    evidence=("transitivity", "The evidence in the weights"),
)
_CONFIRMED = _cases(100, 200, fresh=True)

# fmt: off
CLAIMS = [
    _looks("5.3a", "Attention favours the target", "concentrated on the second token",
           "it gets 0.1 more than any other position", _attention(_cases(*SIZES), _target_lead, 0.1)),
    _looks("5.3b", "Almost all attention is on the target", "especially at 100 and 200 nodes",
           "0.8 or more on the way; Section 4, whose assumption this checks, leaves out the arrival",
           _attention(_CONFIRMED, measures.on_the_way, 0.8), first=FIRST["5.3b"]),
    _edges("5.4a", "The feed-forward layer is close to additive",
           f"cosines of {', '.join(f'{value:.3f}' for value in TABLE_1.values())} at 100 to 500 nodes",
           "no cosine is over 0.05 below the paper's", _table_1, learned=False, first=FIRST["5.4a"],
           where="ALPINE, Section 5.4 and Table 1", evidence=("inside", "Splitting the model in two"),
           note="A high cosine is weak evidence of what training does: see the untrained model's."),
    _edges("5.4b", "Wᴹ′ is the adjacency matrix at 100 nodes",
           "almost all large entries are edges, and almost all edges are large entries",
           "of its largest entries, as many as there are edges, 0.8 or more are edges",
           _weights(_cases(100, fresh=True), measures.edges_on_top, 0.8), first=FIRST["5.4b"]),
    _edges("5.4c", "On larger graphs it still marks most edges", "high relevance",
           "AUC of edges against non-edges 0.8 or more", _weights(_cases(*SIZES[1:]), _edge_auc, 0.8)),
    _edges("5.4d", "The gap between edges and non-edges grows in training",
           "until convergence, at all five sizes",
           "it ends above 0.1, and its worst fall is at most 0.05 of that last value", _gap_rises),
    _edges("5.4e", "The gap is larger on smaller graphs", "higher with fewer nodes",
           "each size is 0.01 or more below the one before", each_reading(_gap_falls_with_size)),
    _reach("5.5a", "Wⱽ′ is higher on observed pairs than on unreachable ones",
           "a higher mean, at 100 and 200 nodes", "the difference of the means is above 0",
           _weights(_CONFIRMED, _above("unreachable"), 0), first=FIRST["5.5a"]),
    _reach("5.5b", "Wⱽ′ holds the observed reachability, and not the true one",
           "learned quite well, going by the mean weights",
           "the mean on observed pairs, less that on reachable but unobserved ones, is above 0",
           _weights(_CONFIRMED, _above("unobserved"), 0), first=FIRST["5.5b"],
           note="The paper speaks of means. Single entries overlap widely, as the first test shows."),
    _reach("5.5c", "Reachable but unobserved pairs look unreachable", "almost the same mean weight",
           "on a scale from unreachable (0) to observed (1), their mean is within 0.25 of 0",
           _weights(_CONFIRMED, _unobserved_share, -0.25, 0.25), first=FIRST["5.5c"],
           note="These means mix pairs that are near and far apart. The evidence also separates them."),
]
# fmt: on
