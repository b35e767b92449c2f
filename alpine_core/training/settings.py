"""What the loop needs to know: how long to train, with what optimiser, and at what rates."""

import math
from dataclasses import dataclass, replace

import numpy as np

from alpine_core.arguments import one_of, real, settle
from alpine_core.errors import require

SCHEDULES = ("linear", "cosine", "constant")
ABOVE_ZERO = (
    "batch",
    "matrix_rate",
    "orthogonal_steps",
    "clip",
    "positions",
    "later_rate",
    "embedding_scale",
)
SHARES = ("warmup", "supervised")
HELD = 0.4
"""The share of the steps before the linear schedule starts to fall."""


@dataclass(frozen=True)
class LoopSettings:
    """The part of a `Recipe` that is about optimisation.

    Attributes:
        steps: None chooses them from the size of the data; see also `Objective`.
        batch: examples a step; None chooses likewise.
        learning_rate: AdamW's.
        matrix_rate: Muon's, on the matrices of the layers; None leaves those to AdamW.
        orthogonal_steps: Muon's Newton-Schulz steps; 5 by default.
        weight_decay: on the matrices of the layers.
        embedding_decay: on any other matrix.
        clip: the largest norm of a gradient; None for no limit.
        warmup: the share of the steps over which the rates rise.
        schedule: how they then fall: "cosine", to a tenth; or "linear", to zero over the last 60%.
            "constant" neither rises nor falls.
        optimiser: "sgd" puts plain gradient descent in the place of AdamW.
        supervised: the share of the steps that are plain next-token training, before the objective's loss.
            Each of the two stages then has the whole schedule.
        later_rate: a factor on the rates of the second stage.
        momentum: Muon's; 0.9 by default.
    """

    steps: int | None
    batch: int | None
    learning_rate: float
    matrix_rate: float | None = None
    orthogonal_steps: int | None = None
    betas: tuple[float, float] = (0.9, 0.95)
    weight_decay: float = 0.0
    embedding_decay: float = 0.0
    clip: float | None = None
    warmup: float = 0.05
    schedule: str = "linear"
    optimiser: str | None = None
    supervised: float | None = None
    later_rate: float | None = None
    momentum: float | None = None

    def __post_init__(self) -> None:
        require(np.shape(self.betas) == (2,), f"betas must be two numbers, not {self.betas!r}")
        settle(
            self,
            betas=tuple(real("each of betas", beta) for beta in self.betas),
            schedule=one_of("schedule", self.schedule, SCHEDULES),
        )
        if self.optimiser is not None:
            require(str(self.optimiser).lower() != "muon", "for Muon, give a matrix_rate and no optimiser")
            optimiser = one_of("optimiser", self.optimiser, ("adamw", "sgd"))
            settle(self, optimiser=None if optimiser == "adamw" else optimiser)
        for name, value in vars(self).items():
            if type(value) in (int, float):
                require(value >= 0, f"the {name} must be 0 or more, not {value}")
                require(value > 0 or name not in ABOVE_ZERO, f"the {name} must be above 0, or None")
                require(value <= 1 or name not in SHARES, f"the {name} is a share, so at most 1, not {value}")
        require(all(0 <= beta < 1 for beta in self.betas), f"betas must be from 0 to under 1: {self.betas}")
        require((self.momentum or 0) < 1, f"the momentum must be under 1, not {self.momentum}")

    def supervised_steps(self, steps: int) -> int:
        """How many of `steps` make the supervised stage."""
        return round((self.supervised or 0) * steps)

    def rate(self, step: int, steps: int) -> float:
        """The factor on the learning rates at `step`, counted from 0."""
        if first := self.supervised_steps(steps):
            stage = replace(self, supervised=None).rate
            if step < first:
                return stage(step, first)
            return (self.later_rate or 1) * stage(step - first, steps - first)
        if self.schedule == "constant":
            return 1
        warm = self.warmup * steps
        if self.schedule == "linear":
            return min(1, (step + 1) / max(1, warm), (steps - step) / ((1 - HELD) * steps))
        if step < warm:
            return step / warm
        return 0.1 + 0.45 * (1 + math.cos(math.pi * (step - warm) / (steps - warm)))


def workload(examples: int) -> tuple[int, int]:
    """The steps and the batch of a recipe that leaves them open, for this many distinct examples."""
    draws = 800 * examples**0.63
    batch = min(1024, max(256, 32 * math.ceil(math.sqrt(draws) / 22)))
    return max(240, round(draws / batch)), batch
