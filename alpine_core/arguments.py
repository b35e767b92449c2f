"""A caller's numbers and flags in one plain form, so that `10`, `10.0` and numpy's 10 are the same thing."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from inspect import signature
from numbers import Integral, Real
from typing import Any

from alpine_core.errors import InputError, require


def real(name: str, value: Any) -> float:
    """`value` as a float. numpy's float32 0.1 is 0.1."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    require(number, f"{name} must be a number, not {value!r}")
    return float(str(value))


def whole(name: str, value: Any) -> int:
    """`value` as an int."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    require(
        number and (isinstance(value, Integral) or float(value).is_integer()),
        f"{name} must be a whole number, not {value!r}",
    )
    return int(value)


def truth(name: str, value: Any) -> bool:
    """`value` as a bool. It may be "true" or "false" in any case, or 1 or 0."""
    meaning = {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())
    if meaning is None:
        raise InputError(f"{name} must be True or False, not {value!r}")
    return meaning


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """The one of `choices` that `value` spells, in any case."""
    by_spelling = {choice.lower(): choice for choice in choices}
    require(str(value).lower() in by_spelling, f"unknown {name} {value!r}: choose from {', '.join(choices)}")
    return by_spelling[str(value).lower()]


def plain(name: str, annotation: Any, value: Any) -> Any:
    """`value` as the int, float or bool that `annotation` asks for. Anything else stays as it is."""
    kind, *others = (annotation.__name__ if isinstance(annotation, type) else str(annotation)).split(" | ")
    convert = {"int": whole, "float": real, "bool": truth}.get(kind)
    return convert(name, value) if convert and not (value is None and others) else value


def settle(record: Any, **values: Any) -> None:
    """For a frozen dataclass that is being made: set `values`, and make its numbers and flags plain."""
    for field in fields(record):
        value = values[field.name] if field.name in values else getattr(record, field.name)
        object.__setattr__(record, field.name, plain(field.name, field.type, value))


def accepted(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `offered` that `function` has an argument for, by name."""
    return {name: offered[name] for name in signature(function).parameters if name in offered}
