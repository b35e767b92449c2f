"""Ways to work a figure as a reader does, and to see what it shows."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from alpine_core import viz

ROOT = Path(__file__).resolve().parents[2]
SITE = Path(os.environ.get("ALPINE_SITE", ROOT / "_build" / "html")).resolve()
FIGURE = "figure.alpine-figure"

# A hash of what the panels hold: a plot's data and shapes, or else the markup and canvases.
CONTENT = """figure => {
  const parts = [...figure.querySelectorAll(".alpine-panel > :last-child")].map(body => {
    const plot = body.querySelector(".js-plotly-plot");
    if (plot) return [plot.data, plot.layout.shapes, body.querySelector(".alpine-graph")?.innerHTML];
    return [body.innerHTML, [...body.querySelectorAll("canvas")].map(canvas => canvas.toDataURL())];
  });
  const text = JSON.stringify(parts, (_, value) => ArrayBuffer.isView(value) ? value.join() : value);
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) | 0;
  return hash;
}"""

EMPTY_PANELS = """figure => [...figure.querySelectorAll(".alpine-panel > :last-child")].filter(body => {
  const plot = body.querySelector(".js-plotly-plot");
  const marks = body.querySelector(".hm image, .trace :is(.point, .js-line, .js-fill), .alpine-graph circle");
  return !body.offsetHeight || (plot && !marks);
}).length"""


def standalone(path, *figures):
    """Write embedded figures into a self-contained page, and return its URL."""
    body = "".join(figure.html for figure in figures) + viz.scripts(figures)
    path.write_text(f'<!doctype html><meta charset="utf-8"><title>Figures</title>{body}', "utf-8")
    return path.as_uri()


def drawn(figure):
    """Scroll to a figure, wait until it has drawn something in each panel, and return it."""
    figure.evaluate("figure => figure.scrollIntoView({behavior: 'instant'})")
    figure.page.wait_for_function("f => /drawn|failed/.test(f.dataset.state)", arg=figure.element_handle())
    assert figure.get_attribute("data-state") == "drawn", figure.inner_text()
    assert figure.locator(".alpine-panel").count()
    assert figure.evaluate(EMPTY_PANELS) == 0, figure.inner_text()
    return figure


def changes_by_keyboard(figure, control):
    """Whether some setting that the arrow keys reach changes the figure's data. Puts the control back."""
    field = control.locator("input[type=range], select, input:checked")
    position = "field => field.type === 'radio' ? field.parentNode.textContent : field.value"
    keys = ["ArrowRight", "ArrowLeft"] if control.locator("input").count() else ["ArrowDown", "ArrowUp"]
    before, start = figure.evaluate(CONTENT), field.evaluate(position)
    for key, back in (keys, keys[::-1]):
        visited, changed = [start], False
        while not changed:
            field.press(key)
            if (now := field.evaluate(position)) in visited:  # at the end, or round to the start
                break
            visited.append(now)
            changed = drawn(figure).evaluate(CONTENT) != before
        while field.evaluate(position) != start:
            field.press(back)
        drawn(figure)
        if changed:
            return True
    return False


def serious_findings(page, selector):
    """What axe-core finds serious or critical inside `selector`. Plotly's own SVG is left out."""
    context = {"include": [selector], "exclude": [".js-plotly-plot"]}
    violations = (
        Axe().run(page, context, {"resultTypes": ["violations"], "preload": False}).response["violations"]
    )
    return [
        (violation["id"], node["html"][:200], node["failureSummary"])
        for violation in violations
        if violation["impact"] in {"serious", "critical"}
        for node in violation["nodes"][:3]
    ]
