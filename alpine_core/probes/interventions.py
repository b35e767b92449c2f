"""Edit a 1-layer GPT's attention while it walks, and see what its paths do.

The weight probes show what the model holds. These show what it uses. An edit starts once the model has
repeated the source, so it changes the walk and leaves the syntax of the prompt alone.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from alpine_core.data import Split
from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.evaluation import attempt, judge
from alpine_core.evaluation.judge import VALID
from alpine_core.model import GPT, Cache, Planner
from alpine_core.probes.weights import only_block
from alpine_core.seeds import stream

SOURCE, TARGET = 0, 1
"""Positions in the prompt."""


@dataclass
class Edited:
    """A `Planner`: `model`, with the output of its `part` replaced by `edit(output, prefixes)`."""

    model: GPT
    part: nn.Module
    edit: Callable[[Tensor, Tensor], Tensor]

    def __post_init__(self) -> None:
        self.nodes = self.model.nodes

    def next_logits(self, prefixes: Tensor, cache: Cache) -> Tensor:
        """See `Planner`."""
        if prefixes.shape[1] == 2:
            return self.model.next_logits(prefixes, cache)
        with self.part.register_forward_hook(lambda _, __, output: self.edit(output, prefixes)):
            return self.model.next_logits(prefixes, cache)


def force_attention(model: GPT, share: float, position: int = TARGET, on_arrival: bool = True) -> Edited:
    """Every head gives exactly `share` of its attention to `position`, and the rest in its own proportions.

    Without `on_arrival`, attention is left alone whenever the current node is the target.
    """
    require(0 <= share <= 1, f"the share of attention must be between 0 and 1, not {share:g}")
    require(position in (SOURCE, TARGET), f"the position must be 0 (source) or 1 (target), not {position}")

    def edit(attention: Tensor, prefixes: Tensor) -> Tensor:
        rest = attention + 1e-30  # sharp attention can leave the others exactly nothing
        rest[..., position] = 0
        rest *= (1 - share) / rest.sum(-1, keepdim=True)
        rest[..., position] = share
        edited = (prefixes[:, -1] != prefixes[:, TARGET]) | on_arrival
        return torch.where(edited[:, None, None, None], rest, attention)

    return Edited(model, only_block(model).attention, edit)


@torch.no_grad()
def swap_value(model: GPT, decoys: Ints) -> Edited:
    """The target's value vector becomes that of `decoys[target, source]`. Its key, and all else, stay."""
    block, table = only_block(model), torch.as_tensor(decoys, dtype=torch.long)
    inputs = model.embed.weight + model.position.weight[TARGET]
    vectors = block.qkv(block.norm1(inputs)).unflatten(-1, (3, block.heads, -1))[:, 2]

    def edit(values: Tensor, prefixes: Tensor) -> Tensor:
        values = values.clone()
        values[:, :, TARGET] = vectors[table[prefixes[:, TARGET], prefixes[:, SOURCE]]]
        return values

    return Edited(model, block.values, edit)


def choose_decoys(split: Split, seed: int = 0) -> Ints:
    """For each test pair, indexed (target, source): another test target of that source; -1 if it has none."""
    rng, decoys = stream(seed, "decoys"), np.full(split.tested.shape, -1)
    for source in np.flatnonzero(split.tested.sum(axis=0) > 1):
        targets = rng.permutation(np.flatnonzero(split.tested[:, source]))
        decoys[targets, source] = np.roll(targets, 1)
    return decoys


def arrives(split: Split, pairs: Ints, answers: Ints) -> NDArray[np.bool_]:
    """Whether each answer would be valid if it were ended for the model on first reaching the target."""
    after = np.roll(answers == pairs[:, 1:], 1, axis=1)
    after[:, 0] = False
    return judge(split.graph, pairs, np.where(after, split.graph.nodes, answers), split.max_steps) == VALID


def _outcomes(split: Split, pairs: Ints, answers: Ints) -> dict[str, float]:
    valid = judge(split.graph, pairs, answers, split.max_steps) == VALID
    return {"arrives": float(arrives(split, pairs, answers).mean()), "valid": float(valid.mean())}


def attention_effects(model: GPT, split: Split, seed: int = 0, trials: int = 500) -> pd.DataFrame:
    """Under each `edit` of attention, the share of answers that reach the target, and that also stop there.

    The columns are `arrives`, `valid`, and `stops at once` for answers that take no step. Hiding the source
    is the control for hiding the target. All rows use the same random test pairs.
    """
    planners: dict[str, Planner] = {
        "untouched": model,
        "none on the source": force_attention(model, 0, SOURCE),
        "none on the target": force_attention(model, 0),
        "all on the target": force_attention(model, 1),
        "all, until arrival": force_attention(model, 1, on_arrival=False),
    }
    pairs = stream(seed, "edited pairs").choice(split.test_pairs, trials)
    rows = []
    for name, planner in planners.items():
        answers, _ = attempt(planner, split, pairs, stream(seed, "edited"))
        at_once = float(np.mean(answers[:, 1] == model.nodes))
        rows.append({"edit": name} | _outcomes(split, pairs, answers) | {"stops at once": at_once})
    return pd.DataFrame(rows)


def swap_effects(model: GPT, split: Split, seed: int = 0, trials: int = 500) -> pd.DataFrame:
    """`arrives` and `valid` for each `edit` and each `goal`: the test pair's "target", and its "decoy".

    Naming the decoy in the prompt gives the most that the swap could. No rows if there are no decoys.
    """
    decoys = choose_decoys(split, seed)
    if (decoys < 0).all():
        return pd.DataFrame(columns=["edit", "goal", "arrives", "valid"])
    pairs = stream(seed, "edited pairs").choice(np.argwhere(decoys.T >= 0), trials)
    others = np.stack([pairs[:, 0], decoys[pairs[:, 1], pairs[:, 0]]], axis=1)
    cases: dict[str, tuple[Planner, Ints]] = {
        "untouched": (model, pairs),
        "decoy's value": (swap_value(model, decoys), pairs),
        "decoy in the prompt": (model, others),
    }
    rows = []
    for name, (planner, prompts) in cases.items():
        answers, _ = attempt(planner, split, prompts, stream(seed, "edited"))
        for goal, ends in {"target": pairs, "decoy": others}.items():
            rows.append({"edit": name, "goal": goal} | _outcomes(split, ends, answers))
    return pd.DataFrame(rows)
