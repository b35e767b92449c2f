"""The scorecard, drawn."""

import os
import re
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from alpine_core.viz.charts import bars
from alpine_core.viz.notebook import STATIC
from alpine_core.viz.parts import Panel, component

VERDICT_COLOURS = {
    "reproduced": "green",
    "partly": "orange",
    "inconclusive": "sky",
    "not reproduced": "red",
    "not run": "grey",
}


def _card(claim: dict[Any, Any]) -> dict[str, Any]:
    heading = re.sub(r"\W+", "-", claim["section"].lower()).strip("-")  # as Sphinx names it
    in_book = claim["chapter"] and os.environ.get(STATIC)  # elsewhere, its pages are not at hand
    return claim | {"link": f"{claim['chapter']}.html#{heading}" if in_book else None}


def verdicts(claims: pd.DataFrame) -> Panel:
    """Rows of a `scorecard` as cards: each claim, its verdict and the reason, its test and its checks."""
    cards = [_card(claim) for claim in claims.to_dict("records")]
    return component("claims", {"claims": cards, "colours": VERDICT_COLOURS})


def verdict_bars(tally: pd.DataFrame) -> go.Figure:
    """A scorecard's `tally`, one stacked bar for each part."""
    figure = bars(tally, "part", "claims", by="verdict", colours=VERDICT_COLOURS, stacked=True, across=True)
    figure.data = sorted(figure.data, key=lambda trace: list(VERDICT_COLOURS).index(trace.name))
    return figure


def verdict_totals(claims: pd.DataFrame) -> str:
    """A sentence of Markdown that counts the verdicts on those claims of a `scorecard` that a paper makes."""
    counts = claims.loc[claims["kind"] == "paper", "verdict"].value_counts()
    totals = ", ".join(f"**{counts[verdict]}** {verdict}" for verdict in VERDICT_COLOURS if verdict in counts)
    return f"Of the **{counts.sum()} claims** that the papers make: {totals or 'none is judged here'}."
