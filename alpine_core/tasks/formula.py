"""The Join-Chain paper's example as a task: say of each object in a world whether the formula holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from alpine_core import logic
from alpine_core.arguments import settle
from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.evaluation.decode import evaluating
from alpine_core.logic.learning import LabelledWorlds, OnTokens
from alpine_core.tasks.task import Task
from alpine_core.training import Recipe, Trainer

_BITS = 1 << np.arange(len(logic.FEATURES))
_KINDS = (np.arange(2 ** len(_BITS))[:, None] & _BITS) > 0  # (tokens, features)


def _network(
    tokens: int, seed: int, *, heads: Sequence[int] = (3, 3), skip: bool = True, known: Sequence[str] = ()
) -> OnTokens:
    """A `known` relation goes to the head that the compiler would give it."""
    hints = {
        (layer, head): join.links[0].relation
        for layer, joins in enumerate(logic.normal_form(logic.EXAMPLE).plan())
        for head, join in enumerate(joins)
        if join.links[0].relation.name in known
    }
    require(len(hints) == len(known), f"the known relations must be some of the example's, not {known}")
    return OnTokens(logic.JoinChainNetwork(logic.FEATURES, heads, skip=skip, known=hints, seed=seed), _KINDS)


def _truth(tokens: Ints) -> np.ndarray:
    world = logic.World(dict(zip(logic.FEATURES, np.moveaxis(_KINDS[tokens], -1, 0), strict=True)))
    return logic.normal_form(logic.EXAMPLE).holds(world)


@dataclass(frozen=True)
class FormulaTask(Task):
    """A world is a sequence with a token for each object, whose bits are its unary predicates.

    The answer is a 0 or a 1 at each token. The groups are the true and the false cases, so the accuracy is
    balanced. The model "join-network" is a `JoinChainNetwork`, with the options `heads`, `skip` and `known`.
    """

    objects: int = 6
    training_worlds: int = 8192
    test_worlds: int = 500

    models, recipe = Task.models | {"join-network": _network}, logic.JOIN

    def __post_init__(self) -> None:
        settle(self)
        require(4 <= self.objects <= 32, f"the task takes worlds of 4 to 32 objects, not {self.objects}")

    @property
    def tokens(self) -> int:
        return len(_KINDS)

    @property
    def max_length(self) -> int:
        return self.objects

    def _worlds(self, purpose: str, seed: int) -> logic.World:
        return logic.example_worlds(getattr(self, f"{purpose}_worlds"), self.objects, seed, purpose)

    def examples(self, seed: int, device: torch.device) -> LabelledWorlds:
        tokens = self._worlds("training", seed).features(logic.FEATURES) @ _BITS
        return LabelledWorlds(tokens, _truth(tokens), device)

    def tests(self, seed: int) -> tuple[Ints, np.ndarray]:
        tokens = self._worlds("test", seed).features(logic.FEATURES) @ _BITS
        return tokens, np.where(_truth(tokens), "true", "false")

    def answer(self, model: Any, prompts: Ints, rng: np.random.Generator) -> Ints:
        with evaluating(model):
            return (
                model(torch.from_numpy(prompts).to(next(model.parameters()).device)).argmax(-1).cpu().numpy()
            )

    def judge(self, prompts: Ints, answers: Ints) -> np.ndarray:
        return answers == _truth(prompts)

    def extras(self, trainer: Trainer, recipe: Recipe, seed: int) -> dict[str, float]:
        """For a join-chain network: the largest `attention_on` each relation, of any head."""
        if not isinstance(trainer.model, OnTokens):
            return {}
        network, worlds = trainer.model.network, self._worlds("test", seed)
        return {
            w.name: max(logic.attention_on(network, w, worlds).values(), default=0) for w in logic.RELATIONS
        }
