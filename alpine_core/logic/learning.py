"""Teach a join-chain network a formula from labelled worlds, and score it on new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.errors import require
from alpine_core.logic.formulas import Formula
from alpine_core.logic.network import JoinChainNetwork
from alpine_core.logic.trees import normal_form
from alpine_core.logic.worlds import Binary, World
from alpine_core.training import Recipe, Trainer

JOIN = Recipe(
    name="join",
    revision=1,
    objective="labelled worlds",
    steps=4800,
    batch=64,
    learning_rate=0.02,
    matrix_rate=0.03,
    weight_decay=0.03,
)
"""How join-chain networks are trained on formulas."""


class LabelledWorlds:
    """The objective: cross-entropy of each object's answer. No relation and no inner join is labelled."""

    replayable = False

    def __init__(self, formula: Formula, worlds: World, features: Sequence[str]) -> None:
        require(len(worlds.shape) == 2, "training needs many worlds: predicates of shape (worlds, objects)")
        self.features = torch.from_numpy(worlds.features(features)).float()
        self.labels = torch.from_numpy(normal_form(formula).holds(worlds)).float()
        self.size = len(self.labels)

    def draw(self, rng: np.random.Generator, batch: int) -> np.ndarray:
        return rng.integers(self.size, size=batch)

    def loss(self, model: JoinChainNetwork, picks: Tensor) -> Tensor:
        logits = model(self.features[picks]).logits
        return nn.functional.binary_cross_entropy_with_logits(logits, self.labels[picks])


def training(
    network: JoinChainNetwork, formula: Formula, worlds: World, steps: int | None = None, seed: int = 0
) -> Trainer:
    """The loop that trains `network`, on the CPU, as you iterate over it."""
    recipe = JOIN if steps is None else replace(JOIN, steps=steps)
    return Trainer(network, LabelledWorlds(formula, worlds, network.features), recipe, seed, torch.float32)


def balanced_accuracy(network: JoinChainNetwork, formula: Formula, worlds: World) -> float:
    """The mean of its accuracies on the true and on the false cases. Any constant answer scores 0.5."""
    truth = normal_form(formula).holds(worlds)
    require(truth.any() and not truth.all(), "the formula has one value throughout these worlds")
    right = network.holds(worlds) == truth
    return float(right[truth].mean() + right[~truth].mean()) / 2


def attention_on(network: JoinChainNetwork, relation: Binary, worlds: World) -> dict[tuple[int, int], float]:
    """For each (layer, head): the share of its attention to objects that falls on related pairs."""
    related, shares = torch.from_numpy(relation.matrix(worlds)), {}
    for layer, attention in enumerate(network.trace(worlds).attention):
        for head, weights in enumerate(attention[..., :-1].unbind(-3)):
            shares[layer, head] = float(weights[related].sum() / weights.sum().clamp(min=1e-30))
    return shares
