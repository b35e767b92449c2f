"""Progress on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(total: float, **options: Any) -> "tqdm[Any]":
    """A bar that a terminal or a notebook redraws in place. A log gets a line for each tenth, at most."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        options |= {"miniters": total / 10, "mininterval": 5, "maxinterval": float("inf")}
    return tqdm(total=total, **options)
