"""The claims of Sections 5.3 to 5.5 about what a 1-layer GPT attends to, and what its weights hold."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np

from alpine_core import probes
from alpine_core.paper import measures
from alpine_core.paper.checks import Finding, exact, within
from alpine_core.paper.claim import Fetch, Measure, stated
from alpine_core.paper.estimates import EVERYTHING, over
from alpine_core.paper.first_tests import FIRST
from alpine_core.paper.measures import RISES, Cases, Statistic, each_reading, in_attention, in_weights, rises
from alpine_core.paper.results import TABLE_1
from alpine_core.paper.studies import FIVE_GRAPHS, FRESH, SIZES, dag
from alpine_core.runs import RunSpec


def _cases(*sizes: int, fresh: bool = False) -> dict[str, list[RunSpec]]:
    cases = {f"{nodes} nodes": FIVE_GRAPHS if nodes == 100 else [dag(nodes)] for nodes in sizes}
    return cases | {
        f"{spec.nodes} nodes, fresh seed": [spec] for spec in FRESH if fresh and spec.nodes in sizes
    }


def _separates(cases: Cases, value: Statistic, low: float, high: float = np.inf) -> Measure:
    return in_weights(cases, partial(measures.separated, value), low, high)


def _target_lead(attention: probes.MeanAttention) -> float:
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


def _gap_falls_with_size(reading: str, fetch: Fetch) -> Finding:
    gaps = {n: measures.separated(itemgetter("edge_gap"), reading, fetch(dag(n)), EVERYTHING) for n in SIZES}
    return Finding.of(
        exact(f"{a} to {b} nodes", f"{gaps[a]:.2f} to {gaps[b]:.2f}", gaps[b] <= gaps[a] - 0.01, "1 run each")
        for a, b in pairwise(SIZES)
    )


_looks = stated("ALPINE, Section 5.3 and Figure 4", "inside", "Where it looks")
_edges = stated("ALPINE, Section 5.4 and Figure 5", "inside", "Finding the edges")
_reach = stated("ALPINE, Section 5.5 and Figure 6(a)", "transitivity", "The evidence in the weights")
_CONFIRMED = _cases(100, 200, fresh=True)

# fmt: off
CLAIMS = [
    _looks("5.3a", "Attention favours the target", "concentrated on the second token",
           "it gets 0.1 more than any other position", in_attention(_cases(*SIZES), _target_lead, 0.1)),
    _looks("5.3b", "Almost all attention is on the target", "especially at 100 and 200 nodes",
           "0.8 or more on the way; Section 4, whose assumption this checks, leaves out the arrival",
           in_attention(_CONFIRMED, measures.on_the_way, 0.8), first=FIRST["5.3b"]),
    _edges("5.4a", "The feed-forward layer is close to additive",
           f"cosines of {', '.join(f'{value:.3f}' for value in TABLE_1.values())} at 100 to 500 nodes",
           "no cosine is over 0.05 below the paper's", _table_1, learned=False, first=FIRST["5.4a"],
           where="ALPINE, Section 5.4 and Table 1", evidence=("inside", "Splitting the model in two"),
           note="A high cosine is weak evidence of what training does: see the untrained model's."),
    _edges("5.4b", "Wᴹ′ is the adjacency matrix at 100 nodes",
           "almost all large entries are edges, and almost all edges are large entries",
           "of its largest entries, as many as there are edges, 0.8 or more are edges",
           in_weights(_cases(100, fresh=True), measures.edges_on_top, 0.8), first=FIRST["5.4b"]),
    _edges("5.4c", "On larger graphs it still marks most edges", "high relevance",
           "AUC of edges against non-edges 0.8 or more",
           _separates(_cases(*SIZES[1:]), itemgetter("edge_auc"), 0.8)),
    _edges("5.4d", "The gap between edges and non-edges grows in training",
           "until convergence, at all five sizes", RISES, rises(_cases(*SIZES), itemgetter("edge_gap"))),
    _edges("5.4e", "The gap is larger on smaller graphs", "higher with fewer nodes",
           "each size is 0.01 or more below the one before",
           each_reading(lambda reading: partial(_gap_falls_with_size, reading))),
    _reach("5.5a", "Wⱽ′ is higher on observed pairs than on unreachable ones",
           "a higher mean, at 100 and 200 nodes", "the difference of the means is above 0",
           _separates(_CONFIRMED, measures.lead_over("unreachable"), 0), first=FIRST["5.5a"]),
    _reach("5.5b", "Wⱽ′ holds the observed reachability, and not the true one",
           "learned quite well, going by the mean weights",
           "the mean on observed pairs, less that on reachable but unobserved ones, is above 0",
           _separates(_CONFIRMED, measures.lead_over("unobserved"), 0), first=FIRST["5.5b"],
           note="The paper speaks of means. Single entries overlap widely, as the first test shows."),
    _reach("5.5c", "Reachable but unobserved pairs look unreachable", "almost the same mean weight",
           "on a scale from unreachable (0) to observed (1), their mean is within 0.25 of 0",
           _separates(_CONFIRMED, measures.unobserved_share, -0.25, 0.25), first=FIRST["5.5c"],
           note="These means mix pairs that are near and far apart. The evidence also separates them."),
]
# fmt: on
