"""The scorecard, drawn."""

import pandas as pd
import plotly.graph_objects as go

from alpine_core.viz.charts import bars
from alpine_core.viz.parts import Panel, component

VERDICT_COLOURS = {"reproduced": "green", "partly": "orange", "not reproduced": "red", "not run": "grey"}


def verdicts(claims: pd.DataFrame) -> Panel:
    """Rows of a `scorecard`: each claim and its verdict, over the paper's value, the threshold and ours."""
    cards = []
    for row in claims.to_dict("records"):
        ours = "Ours" if row["recipe"] in ("none", "") else f"Ours, {row['recipe']} recipe"
        facts = [("The paper", row["paper"]), ("Threshold", row["threshold"]), (ours, row["ours"] or "–")]
        shown = {name: row[name] for name in ("id", "claim", "verdict")}
        cards.append(shown | {"colour": VERDICT_COLOURS[row["verdict"]], "facts": facts})
    return component("claims", {"claims": cards})


def verdict_bars(tally: pd.DataFrame) -> go.Figure:
    """A scorecard's `tally`, one stacked bar for each part."""
    figure = bars(tally, "part", "claims", by="verdict", colours=VERDICT_COLOURS, stacked=True, across=True)
    figure.data = sorted(figure.data, key=lambda trace: list(VERDICT_COLOURS).index(trace.name))
    return figure


def verdict_totals(claims: pd.DataFrame) -> str:
    """A sentence of Markdown that counts a `scorecard`'s verdicts."""
    counts = claims["verdict"].value_counts()
    totals = ", ".join(f"**{counts[verdict]}** {verdict}" for verdict in VERDICT_COLOURS if verdict in counts)
    return f"Of **{len(claims)} claims**: {totals}."
