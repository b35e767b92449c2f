"""Chapters use only the names of `alpine_core` that the API page shows."""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import pytest

CHAPTERS = Path(__file__).parents[1] / "book" / "chapters"


def rendered(module):
    """What `automodule` shows: functions and classes with a docstring, and constants with one below them."""
    names = set()
    for name, value in vars(module).items():
        if inspect.isroutine(value) or inspect.isclass(value):
            own = name in module.__all__ if "__all__" in vars(module) else value.__module__ == module.__name__
            names |= {name} if own and value.__doc__ else set()
    for statement, after in pairwise(ast.parse(inspect.getsource(module)).body):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(after, ast.Expr):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names |= {node.id for each in targets for node in ast.walk(each) if isinstance(node, ast.Name)}
    return {name for name in names if not name.startswith("_")}


@cache
def documented():
    page = (CHAPTERS / "api.md").read_text("utf-8")
    names = {f"alpine_core.{name}" for name in re.findall(r"`~alpine_core\.\w+\.(\w+)`", page)}
    for module, excluded in re.findall(r"automodule:: (\S+)\n.*\n(?: +:exclude-members: (.*))?", page):
        names |= {f"{module}.{name}" for name in rendered(import_module(module)) - {*excluded.split(", ")}}
    for module, constants in re.findall(r"^\| `(alpine_core[\w.]*)` \| (.*?) \|", page, re.MULTILINE):
        names |= {f"{module}.{name}" for name in re.findall(r"`(\w+)`", constants)}
    return names


def used(source):
    """The full names that code takes from the modules of `alpine_core`, by import or as attributes."""
    nodes, bound = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            bound |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Import):
            for each in node.names:
                root = each.name.partition(".")[0]
                bound[each.asname or root] = each.name if each.asname else root
    bound = {alias: name for alias, name in bound.items() if name.startswith("alpine_core")}

    def is_module(name):
        try:  # not `resolve_name`: `probes.readings` is a function, though a module has that name too
            parent, _, last = name.rpartition(".")
            return not parent or inspect.ismodule(getattr(import_module(parent), last))
        except AttributeError:
            return inspect.ismodule(resolve_name(name))

    def full_name(node):
        if isinstance(node, ast.Attribute):
            parent = full_name(node.value)
            return f"{parent}.{node.attr}" if parent and is_module(parent) else None
        return bound.get(node.id) if isinstance(node, ast.Name) else None

    return {name for name in {*bound.values(), *map(full_name, nodes)} if name and not is_module(name)}


@pytest.mark.parametrize("chapter", sorted(CHAPTERS.glob("*.py")), ids=lambda path: path.stem)
def test_a_chapter_uses_only_documented_names(chapter):
    assert sorted(used(chapter.read_text("utf-8")) - documented()) == []


def test_every_documented_name_exists():
    for name in documented():
        resolve_name(name)


@pytest.mark.parametrize(
    ("source", "hidden"),
    [
        ("from alpine_core.data.rules import pair_fault", "data.rules.pair_fault"),
        ("from alpine_core.errors import require", "errors.require"),
        ("from alpine_core import viz as v\nv.probes.heatmap(v.heatmap)", "viz.probes.heatmap"),
        ("import alpine_core.viz\nalpine_core.viz.probes._crop(alpine_core.train)", "viz.probes._crop"),
        ("from alpine_core.paper import ten_nodes\nten_nodes.stream.__name__", "paper.ten_nodes.stream"),
    ],
)
def test_an_undocumented_name_is_noticed(source, hidden):
    assert used(source) - documented() == {f"alpine_core.{hidden}"}
