"""Progress on standard error."""

import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

LOG_SECONDS = 5

Item = TypeVar("Item")

_phase: ContextVar["tqdm[Any] | None"] = ContextVar("phase", default=None)


def _redraws() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def progress_bar(total: float, **options: Any) -> "tqdm[Any]":
    """A bar that a terminal or a notebook redraws in place. A log gets a line for each tenth, at most."""
    if not _redraws():
        options |= {"miniters": total / 10, "mininterval": LOG_SECONDS, "maxinterval": float("inf")}
    return tqdm(total=total, **options)


class TrainingBar:
    """Call it with (steps done, steps in all). It appears at a run's first call, and goes at the last."""

    def __init__(self) -> None:
        self.bar: tqdm[Any] | None = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is None or (self.bar.n + 1, self.bar.total) != (done, total):
            self.close()
            self.bar = progress_bar(total, desc="training", initial=done - 1, unit="step", leave=False)
        self.bar.update()
        if done == total:
            self.close()

    def close(self) -> None:
        """Take it off the screen."""
        if self.bar is not None:
            self.bar.close()
        self.bar = None


@contextmanager
def ticking(bar: "tqdm[Any]") -> Iterator[None]:
    """Redraw `bar` every second, so that its clock runs while nothing moves it. A log gets it once."""
    done = threading.Event()

    def tick() -> None:
        while not done.wait(1 if _redraws() else LOG_SECONDS):
            bar.delay = 0  # so that it is cleared when it closes
            bar.refresh()
            if not _redraws():
                return

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


@contextmanager
def phase(name: str, shown: bool = True) -> Iterator[None]:
    """Name a part of the work that is slow to end. `tracked` moves its bar."""
    with ExitStack() as stack:
        if shown:
            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
            bar = stack.enter_context(progress_bar(1, desc=name, bar_format=layout, delay=1, leave=False))
            stack.enter_context(ticking(bar))
            stack.callback(_phase.reset, _phase.set(bar))
        yield


def tracked(items: Collection[Item]) -> Iterator[Item]:
    """`items`. Within a `phase`, a loop over them moves its bar."""
    bar = _phase.get()
    for number, item in enumerate(items, 1):
        yield item
        if bar is not None:
            bar.n = number / len(items)
