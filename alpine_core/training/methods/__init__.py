"""Ways past the transitivity limit, each an objective for the one loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

from alpine_core.training.methods.consistency import BELIEFS, Consistency
from alpine_core.training.methods.controls import GivenEdges, MaskedConsistency, spliced
from alpine_core.training.methods.multi_token import MultiToken
from alpine_core.training.methods.next_node import NextNode
from alpine_core.training.methods.reinforcement import PolicyGradient, QLearning

OBJECTIVES: dict[str, Callable[..., Any]] = {
    "multi-token": MultiToken,
    "policy-gradient": PolicyGradient,
    "q-process": QLearning,
    "q-process-unrounded": partial(QLearning, rounded=False),
    "q-outcome": partial(QLearning, process=False),
    **{f"consistency-{belief}": partial(Consistency, belief=belief) for belief in BELIEFS},
    "consistency-masked": MaskedConsistency,
    "spliced": spliced,
    "join-chain": NextNode,
    "closure": GivenEdges,
}
