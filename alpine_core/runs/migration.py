"""What the settings of a stored run meant to the release that trained it."""

import math
from typing import Any

from alpine_core.training import Recipe
from alpine_core.training.settings import ABOVE_ZERO, SCHEDULES, SHARES


def stored_recipe(stored: dict[str, Any]) -> Recipe:
    """The recipe that a run was really trained with.

    Release 0.1.0 took any unknown schedule as cosine, any unknown optimiser as AdamW, and a 0 as no value.
    """
    values = {key: value for key, value in stored.items() if value or key not in (*ABOVE_ZERO, "states")}
    values |= {"steps": math.ceil(values["steps"])} if "steps" in values else {}
    values |= {key: min(1, values[key]) for key in SHARES if key in values}
    values |= {key: bool(values[key]) for key in ("tied", "extras") if key in values}
    values["schedule"] = values["schedule"] if values["schedule"] in SCHEDULES else "cosine"
    values["optimiser"] = "sgd" if values.get("optimiser") == "sgd" else None
    values = {"steps": None, "batch": None} | values
    return Recipe(**values)
