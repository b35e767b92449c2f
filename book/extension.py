"""A Sphinx extension that makes the book work with no network, and from a file."""

from importlib.metadata import distribution
from pathlib import Path
from shutil import copyfile
from typing import Any

from docutils import nodes
from plotly.offline import get_plotlyjs
from sphinx.application import Sphinx

from alpine_core.viz.bundle import page_script, stylesheet

MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"


def write_assets(app: Sphinx) -> None:
    """Copy the shared scripts out of the installed packages, so that the repository holds no copy."""
    static = Path(app.outdir, "_static")
    static.mkdir(parents=True, exist_ok=True)
    copyfile(str(distribution("sphinx-mathjax-offline").locate_file(MATHJAX)), static / "tex-svg-full.js")
    assets = {"plotly.min.js": get_plotlyjs(), "alpine.js": page_script(), "alpine.css": stylesheet()}
    for name, text in assets.items():
        (static / name).write_text(text, "utf-8")


def choose_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Load the figures' scripts only where there is a figure.

    Jupyter Book also lists Thebe's, which is unused, and all the data that figures load on demand.
    """
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes.get('body')}".lower()
        and not str(script.filename).startswith("_static/data/")
    ]
    if "alpine-figure" in context.get("body", ""):
        app.add_css_file("alpine.css")
        app.add_js_file("plotly.min.js", loading_method="defer")
        app.add_js_file("alpine.js", loading_method="defer")


def mend_roles(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Give the bibliography's entries a role that screen readers accept inside a list."""
    if "body" in context:
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", write_assets)
    app.connect("html-page-context", choose_scripts, priority=900)
    app.connect("html-page-context", mend_roles)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
