"""Progress on standard error."""

import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_phase: ContextVar["tqdm[Any] | None"] = ContextVar("phase", default=None)


def _redraws() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def progress_bar(total: float, **options: Any) -> "tqdm[Any]":
    """A bar that a terminal or a notebook redraws in place. A log gets a line for each tenth, at most."""
    if not _redraws():
        options |= {"miniters": total / 10, "mininterval": 5, "maxinterval": float("inf")}
    return tqdm(total=total, **options)


def phase(name: str, shown: bool = True) -> AbstractContextManager[None]:
    """Name a part of the work once it has taken a second. Its clock ticks, and `tracked` moves its bar."""
    return _ticking(name) if shown else nullcontext()


@contextmanager
def _ticking(name: str) -> Iterator[None]:
    done = threading.Event()

    def tick() -> None:
        while not done.wait(1):
            bar.delay = 0  # so that it is cleared when it closes
            bar.refresh()
            if not _redraws():
                return

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with progress_bar(1, desc=name, bar_format=layout, delay=1, leave=False) as bar:
        ticker, token = threading.Thread(target=tick, daemon=True), _phase.set(bar)
        ticker.start()
        try:
            yield
        finally:
            _phase.reset(token)
            done.set()
            ticker.join()


def tracked(items: Collection[Item]) -> Iterator[Item]:
    """`items`. Within a `phase`, a loop over them moves its bar."""
    bar = _phase.get()
    for number, item in enumerate(items, 1):
        yield item
        if bar is not None:
            bar.n = number / len(items)
