"""Section 4's model on the one training loop, with all the paths in every step."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from alpine_core.data import Paths
from alpine_core.model.simplified import Counts, Simplified
from alpine_core.training.loop import Trainer
from alpine_core.training.recipes import Recipe

GRADIENT_DESCENT = Recipe(
    name="gradient descent",
    revision=1,
    objective="counts",
    steps=1000,
    batch=1,
    learning_rate=1.5,
    schedule="constant",
    optimiser="sgd",
)
"""The method that the paper analyses. The loss has curvature 1 at most, so any rate below 2 lowers it."""

ADAM = replace(GRADIENT_DESCENT, name="Adam", steps=200, learning_rate=0.2, optimiser=None)
"""For larger graphs, where plain descent is slow on the nodes that few paths visit."""


class WholeLoss:
    """The paper's loss on all the paths, over a bound on its curvature. See `Objective`."""

    replayable = False

    def __init__(self, paths: Paths, nodes: int) -> None:
        self.counts, self.size = Counts.of(paths, nodes), len(paths)
        # A softmax has curvature 1/2 at most, and a state moves one row of each matrix.
        self.curvature = float(self.counts.states.sum(1).max() + self.counts.states.sum(0).max()) / 2

    def draw(self, rng: np.random.Generator, batch: int) -> np.ndarray:
        """Nothing is random."""
        return np.empty(0)

    def loss(self, model: Simplified, indices: Tensor) -> Tensor:
        """See `Objective`."""
        return model.loss(self.counts) / self.curvature


def descent(model: Simplified, paths: Paths, recipe: Recipe = GRADIENT_DESCENT) -> Trainer:
    """The loop that trains `model` on `paths`. Iterate over it to watch each step."""
    return Trainer(model, WholeLoss(paths, model.nodes), recipe, dtype=torch.float64)


def train_simplified(paths: Paths, nodes: int, recipe: Recipe = GRADIENT_DESCENT) -> Simplified:
    """Section 4's model, trained from zero on `paths` in a graph of `nodes` nodes."""
    model = Simplified(nodes)
    for _ in descent(model, paths, recipe):
        pass
    return model
