"""Section 5.5's claims about the transitivity limit: accuracy by the degree of a pair."""

from alpine_core.paper.claim import Measure, stated
from alpine_core.paper.estimates import degree_drop
from alpine_core.paper.first_tests import FIRST
from alpine_core.paper.measures import Cases, each_case
from alpine_core.paper.studies import CELLS, FIVE_GRAPHS, FRESH, SIZES, in_words

MUCH_LOWER = 0.15


def _drops(cases: Cases, most: bool = False) -> Measure:
    return each_case(cases, lambda runs: degree_drop([run.score for run in runs]), MUCH_LOWER, most=most)


_claim = stated("ALPINE, Section 5.5 and Figure 6", "transitivity", "The evidence in the paths")
_LARGER = {in_words(spec): [spec] for spec in CELLS if spec.layers == 1 and spec.nodes in SIZES[1:]}
_DEEPER = {in_words(spec): [spec] for spec in CELLS if spec.layers > 1}

# fmt: off
CLAIMS = [
    _claim("5.5d", "At 100 nodes, pairs of degree 2 or more fail much more often", "much lower accuracy",
           f"{MUCH_LOWER} or more below degrees 0 and 1", _drops({"100 nodes": FIVE_GRAPHS}),
           evidence=("transitivity", "The degree of a pair")),
    _claim("5.5e", "So they do on larger graphs", "much lower in most cases",
           f"a drop of {MUCH_LOWER} or more for most models of 1 layer",
           _drops(_LARGER | {"200 nodes, fresh seed": FRESH[1:]}, most=True), first=FIRST["5.5e"],
           note="The models with 6 heads, and the fresh seed, were scored after this test was fixed."),
    _claim("5.5f", "A larger model does not lift the limit",
           "much lower in most cases, even with 6 layers and 6 heads",
           f"a drop of {MUCH_LOWER} or more for most models of 3 or 6 layers", _drops(_DEEPER, most=True),
           first=FIRST["5.5f"], note="All but the model with 6 heads were scored after this test was fixed."),
]
# fmt: on
