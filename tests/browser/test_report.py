"""A report, opened from a file, for a graph whose names look like markup."""

import networkx as nx
import pytest
from playwright.sync_api import expect

from alpine_core import train, write_report

from .driving import FIGURE, drawn, serious_findings

NASTY = "</script><b>x"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    chain = nx.path_graph([NASTY, "<img src=x>", "a &amp; b", "c", "d", "e" * 80], nx.DiGraph)
    run = train(chain, train_fraction=0, width=16, steps=20, progress=False)
    assert run.graph.labels[0] == NASTY
    return write_report(run, tmp_path_factory.mktemp("report") / "report.html").as_uri()


def test_a_name_stays_text_everywhere(visit, report):
    page = visit(report)
    figures = [drawn(figure) for figure in page.locator(FIGURE).all()]
    assert len(figures) == 9
    assert page.locator("img").count() == 0
    assert page.locator("b", has_text="x").count() == 0
    expect(page.get_by_role("cell", name=NASTY, exact=True).first).to_be_visible()
    expect(page.get_by_role("cell", name=f"{NASTY} → <img src=x> → a &amp; b").first).to_be_visible()
    page.locator(".alpine-player select").first.select_option(label=NASTY)
    expect(page.locator(".alpine-tokens")).to_contain_text(NASTY)

    hovers = []
    for figure in figures[5:7]:
        for plot in figure.locator(".js-plotly-plot").all():
            plot.scroll_into_view_if_needed()
            # The first cell of a heatmap, or the first node of a graph.
            spot = plot.locator("..").locator(".hm image, [data-node] circle").first.bounding_box()
            page.mouse.move(spot["x"] + 5, spot["y"] + 5)
            expect(plot.locator(".hovertext")).to_contain_text(NASTY)
            hovers.append(plot.locator(".hovertext").text_content().split(":")[0])
    from_to = f"from {NASTY} to {NASTY}"
    assert hovers == [f"{NASTY} → {NASTY}", f"node {NASTY}", from_to, from_to]


def test_it_fits_a_dark_phone(visit, report):
    page = visit(report, 390, "dark")
    for figure in page.locator(FIGURE).all():
        assert drawn(figure).evaluate("figure => figure.scrollWidth <= figure.clientWidth"), (
            figure.inner_text()
        )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert serious_findings(page, "main") == []
