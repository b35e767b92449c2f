"""Objectives, recipes and planners by name, and how they are set up to train on some paths."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import nn

from alpine_core.arguments import one_of
from alpine_core.data import Paths
from alpine_core.data.split import max_steps
from alpine_core.errors import require
from alpine_core.model import GPT, ModelConfig
from alpine_core.model.join_chain import ClosurePlanner, JoinChainPlanner
from alpine_core.training import methods
from alpine_core.training.loop import Objective, Trainer
from alpine_core.training.objectives import PooledTargets, SampledTargets
from alpine_core.training.recipes import FAST, PAPER, Recipe, workload

OBJECTIVES: dict[str, Callable[[Paths, int, torch.device], Objective]] = {
    "sampled": SampledTargets,
    "pooled": PooledTargets,
    **methods.OBJECTIVES,
}
RECIPES = {"fast": FAST, "paper": PAPER, **methods.RECIPES}

Shape = tuple[int, int, int]
"""Layers, heads and width."""


def _gpt(nodes: int, longest: int, shape: Shape, recipe: Recipe, seed: int) -> nn.Module:
    positions = recipe.positions or max_steps(longest) + 3
    return GPT(ModelConfig(nodes, positions, *shape, recipe.activation, recipe.tied), seed)


def _join_chain(nodes: int, longest: int, shape: Shape, recipe: Recipe, seed: int) -> nn.Module:
    return JoinChainPlanner(nodes, max_steps(longest) if recipe.joins is None else recipe.joins)


MODELS: dict[str, Callable[[int, int, Shape, Recipe, int], nn.Module]] = {
    "gpt": _gpt,
    "join-chain": _join_chain,
    "closure": lambda nodes, *_: ClosurePlanner(nodes),
}
"""name -> (nodes, steps of the longest training path, shape, recipe, seed) -> an untrained `Planner`."""


def paired(model: str, recipe: str | Recipe) -> tuple[str, str | Recipe]:
    """Any planner but the GPT has a recipe and an objective of its own name, and each implies the other."""
    if model != "gpt" and recipe == "fast":
        return model, model
    full = RECIPES[recipe] if isinstance(recipe, str) else recipe
    trains = full.objective if full.objective in MODELS else "gpt"
    require(
        model in ("gpt", trains), f"the recipe {full.name} does not train the {model} planner: leave it out"
    )
    return trains, recipe


def make_trainer(
    model: nn.Module,
    paths: Paths,
    nodes: int,
    recipe: Recipe,
    seed: int = 0,
    dtype: torch.dtype | None = None,
) -> Trainer:
    """The loop that trains `model` on `paths` by `recipe`, on the device that the model is on."""
    require(
        recipe.revision >= RECIPES.get(recipe.name, recipe).revision,
        f"this release cannot train revision {recipe.revision} of the {recipe.name} recipe",
    )
    objective = OBJECTIVES[one_of("objective", recipe.objective, OBJECTIVES)](
        paths, nodes, next(model.parameters()).device
    )
    steps, batch = workload(objective.size)
    recipe = replace(
        recipe, steps=steps if recipe.steps is None else recipe.steps, batch=recipe.batch or batch
    )
    return Trainer(model, objective, recipe, seed, dtype)
