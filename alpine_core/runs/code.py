"""A digest of the user's code, so that a run is named by the model and the loss that really made it.

It reads what Python will run, and not the source: a notebook's classes have none, and a file may have
changed since it was imported.
"""

import dis
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import torch

from alpine_core.errors import InputError
from alpine_core.model import GPT
from alpine_core.model.stock import gpt_is_edited


@dataclass(frozen=True)
class Absent:
    """Stands for code that a stored run names. Only the caller can supply it: a folder never runs code."""

    argument: str
    label: str

    def __call__(self, *_: Any, **__: Any) -> Any:
        name = self.label.partition("@")[0]
        command = "" if self.argument == "task" else f", or --{self.argument} FILE.py:{name}"
        raise InputError(
            f"this run has its own {self.argument}: give open_run(folder, {self.argument}={name}){command}"
        )


def label(value: Any, name: str = "") -> str:
    """ "Net@3f9a…": the name of a class or a function, and a digest of it with all that it uses.

    That is its code, its defaults, its bases, and the globals and closure variables that it names, and so on
    in turn. Of installed libraries, only names count. A name is its own label.
    """
    if isinstance(value, str | Absent):
        return value if isinstance(value, str) else value.label
    root = getattr(value, "func", value)
    package = (getattr(root, "__module__", None) or "").partition(".")[0]
    followed = [package] * (package not in ("torch", "alpine_core", *sys.stdlib_module_names))
    edited = gpt_is_edited()
    digest = hashlib.sha256()
    for part in _Walk(followed + [GPT.__module__] * edited).of([value, GPT if edited else None]):
        digest.update(f"{part!r},".encode())
    name = name or re.sub(r"\W", "", getattr(root, "__name__", type(root).__name__))[:40]
    return f"{name}@{digest.hexdigest()[:12]}"


def _names(code: CodeType, *operations: str) -> list[str]:
    """The names that these operations take, in `code` and in the functions inside it."""
    inner = (_names(each, *operations) for each in code.co_consts if isinstance(each, CodeType))
    return sorted({op.argval for op in dis.get_instructions(code) if op.opname in operations}.union(*inner))


class _Walk:
    """`followed` names the modules and packages that are the user's own, even if they are installed."""

    def __init__(self, followed: list[str]) -> None:
        self.followed, self.described, self.open = followed, set[Any](), set[int]()

    def library(self, module: str | None) -> dict[str, Any]:
        """What this module holds, if it is a library's."""
        package = (module or "").partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        installed = package in ("alpine_core", *sys.stdlib_module_names) or "-packages" in file
        theirs = installed and package not in self.followed and module not in self.followed
        return getattr(sys.modules.get(module or ""), "__dict__", {}) if theirs else {}

    def of(self, value: Any, attributes: Sequence[str] = ()) -> Iterator[Any]:
        """Plain values that describe `value`. Of a module, only these `attributes` count."""
        if isinstance(value, int | float | complex | str | bytes | None):
            yield value
        elif id(value) not in self.open:
            self.open.add(id(value))
            yield type(value).__name__
            for part in self.parts(value, attributes):
                yield from self.of(part, attributes)
            self.open.remove(id(value))
            yield "end"

    def parts(self, value: Any, attributes: Sequence[str]) -> Any:
        match value:
            case ModuleType():
                members = {} if self.library(value.__name__) else vars(value)
                return [value.__name__, *(members[name] for name in attributes if name in members)]
            case type() | FunctionType() if value is self.library(value.__module__).get(value.__name__, ...):
                return [value.__module__, value.__name__]
            case type() | FunctionType() if value in self.described:
                return [value.__name__]
            case type():
                self.described.add(value)
                members = {k: v for k, v in sorted(vars(value).items()) if k[:2] != "__" or callable(v)}
                return [value.__name__, value.__bases__, members]
            case FunctionType():
                self.described.add(value)
                code = value.__code__
                used = [value.__globals__.get(name) for name in _names(code, "LOAD_GLOBAL")]
                used += [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
                attributes = _names(code, "LOAD_ATTR", "LOAD_METHOD")
                return [code, value.__defaults__, value.__kwdefaults__, *self.of(used, attributes)]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case property():
                return [value.fget, value.fset]
            case list() | tuple():
                return value
            case dict():
                return list(value.items())
            case set() | frozenset():
                return sorted(map(repr, value))
            case torch.Tensor():
                content = value.detach().cpu().to_dense().flatten().contiguous().view(torch.uint8)
                return [str(value.dtype), *value.shape, hashlib.sha256(content.numpy().data).digest()]
            case _ if hasattr(value, "__wrapped__"):  # a static method, or a function under a decorator
                return [value.__wrapped__]
        try:
            reduced = value.__reduce_ex__(2)  # what a copy of it would be made from
        except (TypeError, RuntimeError):  # such as a lock or an open file
            return []
        return (
            [reduced]
            if isinstance(reduced, str)
            else [[*r] if isinstance(r, Iterator) else r for r in reduced]
        )
