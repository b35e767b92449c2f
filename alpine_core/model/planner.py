"""The one interface behind which trained, hand-built and symbolic planners are decoded and judged."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Protocol

import torch
from torch import Tensor


class Cache:
    """What a planner keeps between the steps of one decoding: tensors (prefixes, …, positions, features)."""

    def __init__(self) -> None:
        self.length = 0
        """The tokens of each prefix that the planner has seen."""
        self._stores: dict[Hashable, tuple[Tensor, int]] = {}  # each with room to grow, and its positions
        self._parents = torch.empty(0, dtype=torch.long)

    def advance(self, parents: Tensor, length: int) -> None:
        """The decoder's part: from now on, prefix i continues what was prefix `parents[i]`."""
        self._parents, self.length = parents, length

    def extend(self, key: Hashable, new: Tensor) -> Tensor:
        """The planner's part, once a step for each key: add new positions, and get all of them back.

        Only a prefix that has moved to another row is copied.
        """
        old, used = self._stores.get(key, (new[:0], 0))
        store, rows, stop = old, len(new), used + new.shape[-2]
        parents = self._parents.to(new.device)
        moved = torch.arange(rows if used else 0, device=new.device)
        if rows > len(old) or stop > old.shape[-2]:
            store = new.new_empty(rows + rows // 4, *new.shape[1:-2], stop + stop // 2, new.shape[-1])
        else:
            moved = moved[parents != moved]
        store[moved, ..., :used, :] = old[..., :used, :].index_select(0, parents[moved])
        store[:rows, ..., used:stop, :] = new
        self._stores[key] = store, stop
        return store[:rows, ..., :stop, :]


class Planner(Protocol):
    """Anything that continues `s t s …`. Tokens 0 to `nodes` - 1 are nodes, and `nodes` is the end."""

    nodes: int

    def next_logits(self, prefixes: Tensor, cache: Cache) -> Tensor:
        """Logits of the next token: (batch, length) -> (batch, nodes + 1). Using the cache is optional."""
        ...


class StatePlanner(ABC):
    """A planner that looks only at the current node and the target.

    The syntax is given to it: it repeats the source first, and ends on reaching the target.
    """

    nodes: int

    @abstractmethod
    def step_logits(self, current: Tensor, target: Tensor) -> Tensor:
        """Logits of the next node, (batch, nodes). A row of -inf gives up."""

    def next_logits(self, prefixes: Tensor, cache: Cache) -> Tensor:
        """See `Planner`."""
        source, target, current = prefixes[:, 0], prefixes[:, 1], prefixes[:, -1]
        logits = torch.full((len(prefixes), self.nodes + 1), -torch.inf)
        if prefixes.shape[1] == 2:
            return logits.scatter_(1, source[:, None], 0.0)
        logits[:, :-1] = self.step_logits(current, target)
        logits[current == target] = -torch.inf
        logits[logits.amax(1) == -torch.inf, -1] = 0
        return logits
