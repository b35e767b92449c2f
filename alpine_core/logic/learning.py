"""Teach a join-chain network a formula from labelled worlds, and score it on new ones."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.errors import require
from alpine_core.logic.formulas import Formula
from alpine_core.logic.network import JoinChainNetwork
from alpine_core.logic.trees import normal_form
from alpine_core.logic.worlds import Binary, Truth, World
from alpine_core.training import Recipe, Trainer
from alpine_core.training.objectives import NextToken

JOIN = Recipe(
    name="join",
    revision=1,
    objective="sampled",
    steps=4800,
    batch=64,
    learning_rate=0.02,
    matrix_rate=0.03,
    weight_decay=0.03,
)
"""How join-chain networks are trained on formulas."""


class OnTokens(nn.Module):
    """A network as a model from tokens to the logits of false and true. A token is a row of `features`."""

    def __init__(self, network: JoinChainNetwork, features: Truth) -> None:
        super().__init__()
        self.network, self.features = network, nn.Buffer(torch.from_numpy(features).float(), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.pad(self.network(self.features[tokens]).logits[..., None], (1, 0))


class LabelledWorlds:
    """`Examples` in which each object is labelled with its answer. No relation and no inner join is."""

    def __init__(self, tokens: np.ndarray, truth: Truth, device: torch.device) -> None:
        self.tokens, self.labels = (torch.from_numpy(array).to(device).long() for array in (tokens, truth))
        self.size = len(tokens)

    def batch(self, indices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        labels = self.labels[indices]
        return self.tokens[indices], labels, torch.ones_like(labels, dtype=torch.bool)


def training(
    network: JoinChainNetwork, formula: Formula, worlds: World, steps: int | None = None, seed: int = 0
) -> Trainer:
    """The loop that trains `network`, on the CPU, as you iterate over it."""
    require(len(worlds.shape) == 2, "training needs many worlds: predicates of shape (worlds, objects)")
    features, truth = worlds.features(network.features), normal_form(formula).holds(worlds)
    examples = LabelledWorlds(np.arange(truth.size).reshape(truth.shape), truth, torch.device("cpu"))
    recipe = JOIN if steps is None else replace(JOIN, steps=steps)
    return Trainer(OnTokens(network, features.reshape(truth.size, -1)), NextToken(examples), recipe, seed)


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
            shares[layer, head] = float(weights.cpu()[related].sum() / weights.sum().clamp(min=1e-30))
    return shares
