"""A real JupyterLab, started as `make lab` starts it."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from alpine_core import open_run

from .driving import FIGURE, ROOT, drawn

# The first screen of the real book, with fewer published models to send.
WELCOME = "# %% [markdown]".join(
    (ROOT / "book/chapters/welcome.py").read_text("utf-8").split("# %% [markdown]")[:2]
)
CHAPTER = (
    re.sub(r"\nsizes = .*", "\nsizes = [20, 50]", WELCOME)
    + """\
# %%
from alpine_core import viz
from alpine_core.graphs import random_dag

def draw(nodes):
    while nodes == 50:  # work that ends only by being dropped
        viz.progress(1, 2)
        __import__("time").sleep(0.02)
    return viz.heatmap(random_dag(nodes).adjacency), f"{nodes} nodes."

viz.explore(draw, nodes=viz.Slider("Rows", [10, 20], live=range(1, 100)))
"""
)


@pytest.fixture
def lab(browser, tmp_path):
    """The address of a chapter in a JupyterLab of its own."""
    (tmp_path / "chapter.py").write_text(CHAPTER, "utf-8")
    places = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR", "ALPINE_RUNS")
    token = secrets.token_hex()
    environment = os.environ | {name: str(tmp_path / name) for name in places} | {"JUPYTER_TOKEN": token}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={tmp_path}",
    ]
    server = subprocess.Popen([sys.executable, "-m", "book.lab", *options], cwd=ROOT, env=environment)
    try:
        record = tmp_path / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json"
        deadline = time.monotonic() + 120
        while not record.with_name(f"jpserver-{server.pid}-open.html").exists():
            assert server.poll() is None, "JupyterLab stopped"
            assert time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        yield f"{json.loads(record.read_text())['url']}lab/tree/chapter.py?token={token}"
    finally:
        server.terminate()
        server.wait(60)


def test_a_size_that_is_not_precomputed_is_trained_and_drawn_live(lab, visit, tmp_path):
    page = visit(lab)
    page.set_viewport_size({"width": 1400, "height": 2400})  # JupyterLab draws only the cells in view
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=90_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    playground, figure = page.locator(FIGURE).nth(0), page.locator(FIGURE).nth(1)
    caption = figure.locator("figcaption")
    expect(caption).to_have_text("10 nodes.", timeout=90_000)

    def set_number(label, count):
        number = page.locator(".widget-slider", has_text=label).locator(".widget-readout")
        number.fill(str(count))
        number.press("Enter")

    about = playground.locator(".alpine-about")
    expect(about).to_contain_text(re.compile("^50 nodes.*paper recipe"), timeout=30_000)
    assert not list((tmp_path / "ALPINE_RUNS").glob("dag*"))
    set_number("Nodes", 37)
    expect(about).to_contain_text(re.compile("^37 nodes.*fast recipe"), timeout=90_000)
    [run] = map(open_run, filter(Path.is_dir, (tmp_path / "ALPINE_RUNS").glob("dag37-*")))
    assert run.accuracy > 0.5
    expect(about).to_contain_text(f"Accuracy {run.accuracy:.1%}")
    assert drawn(playground).locator("[data-layer=nodes] > g").count() == 37

    set_number("Rows", 50)
    expect(page.locator(".widget-hprogress .progress-bar").last).to_be_visible(timeout=30_000)
    set_number("Rows", 37)
    expect(caption).to_have_text("37 nodes.", timeout=30_000)
    assert drawn(figure).locator(".js-plotly-plot").evaluate("plot => plot.data[0].z.length") == 37
    set_number("Rows", 1)
    expect(page.get_by_text("Not redrawn: a graph needs at least 2 nodes")).to_be_visible(timeout=30_000)
