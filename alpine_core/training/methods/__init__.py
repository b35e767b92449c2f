"""Ways past the transitivity limit, each an objective and a recipe for the one loop."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from alpine_core.data import Paths
from alpine_core.training.loop import Objective
from alpine_core.training.methods.consistency import BELIEFS, Consistency
from alpine_core.training.methods.controls import MarkEdges, MaskedConsistency, Spliced
from alpine_core.training.methods.multi_token import MultiToken
from alpine_core.training.methods.next_node import NextNode
from alpine_core.training.methods.reinforcement import PolicyGradient, QLearning
from alpine_core.training.recipes import Recipe

OBJECTIVES: dict[str, Callable[[Paths, int, torch.device], Objective]] = {
    "multi-token": MultiToken,
    "policy-gradient": PolicyGradient,
    "q-process": partial(QLearning, process=True),
    "q-process-unrounded": partial(QLearning, process=True, rounded=False),
    "q-outcome": partial(QLearning, process=False),
    **{f"consistency-{belief}": partial(Consistency, belief=belief) for belief in BELIEFS},
    "consistency-masked": MaskedConsistency,
    "spliced": Spliced,
    "join-chain": NextNode,
    "closure": MarkEdges,
}

NEXT_TOKEN = Recipe(
    name="next-token",
    revision=1,
    objective="sampled",
    steps=300,
    batch=192,
    learning_rate=0.02,
    matrix_rate=0.01,
    weight_decay=0.1,
    embedding_decay=0.01,
    activation="relu",
    positions=3,
    extras=True,
)
"""The papers' loss, with sampled labels, made quick by Muon. The other GPT recipes here are changes to it."""

_gpt = partial(replace, NEXT_TOKEN)
_two = partial(_gpt, revision=2, objective="multi-token", learning_rate=0.005, matrix_rate=0.005)
_policy = partial(_gpt, objective="policy-gradient", steps=400, supervised=0.75, later_rate=0.25)
_untied = partial(_gpt, tied=False, learning_rate=0.01, matrix_rate=0.02)  # suits labels with no noise
_q = partial(_untied, learning_rate=0.005, matrix_rate=0.01, batch=96, states=600, weight=200.0)
_planner = partial(Recipe, revision=1, extras=True)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        NEXT_TOKEN,
        _two(name="multi-token", steps=600, weight=0.25),
        _policy(name="policy-gradient"),
        _policy(name="policy-gradient-kl", weight=0.2),
        _q(name="q-process", objective="q-process", steps=500, supervised=0.15),
        _q(name="q-outcome", objective="q-outcome", steps=200, supervised=0.375),
        _untied(
            name="consistency", objective="consistency-hard", steps=400, batch=64, states=800, weight=2.0
        ),
        _untied(name="spliced", objective="spliced", steps=250, batch=512),
        _planner(name="join-chain", objective="join-chain", steps=100, batch=128, learning_rate=0.5),
        _planner(name="closure", objective="closure", steps=1, batch=1, learning_rate=1.0),
    )
}
