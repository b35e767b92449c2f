"""What the methods share: the training paths, their edges, and prefixes to apply a Bellman backup to."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths, observed_adjacency
from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.graphs import Graph
from alpine_core.model.join_chain import require_small
from alpine_core.training.logits import logits_at
from alpine_core.training.objectives import Corpus, Criterion, NextToken


def observed_graph(paths: Paths, nodes: int) -> Graph:
    """The graph of the edges that the paths use."""
    return Graph(tuple(map(str, range(nodes))), observed_adjacency(paths, nodes))


class Method(nn.Module):
    """An objective that is plain next-token training until the recipe's supervised stage is over."""

    replayable, later_steps = False, 0

    def __init__(self, paths: Paths, nodes: int, device: torch.device, criterion: Criterion | None) -> None:
        super().__init__()
        self.paths, self.nodes, self.device, self.size = paths, nodes, device, len(paths)
        self.corpus, self.graph = Corpus(paths, nodes, device), observed_graph(paths, nodes)
        self.next_token = NextToken(self.corpus, criterion)

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """The indices of training paths, and last the seed of whatever else the step draws."""
        return np.append(self.next_token.draw(rng, batch), rng.integers(2**62))

    def loss(self, model: nn.Module, indices: Tensor) -> Tensor:
        """See `Objective`."""
        if self.later_steps < 0:
            return self.next_token.loss(model, indices[:-1])
        return self.own_loss(model, indices[:-1], np.random.default_rng(int(indices[-1])))

    def own_loss(self, model: Any, indices: Tensor, rng: np.random.Generator) -> Tensor:
        """The loss after the supervised stage, for these training paths."""
        raise NotImplementedError


class NodePrefixes:
    """For a few targets, one prefix for each node, which ends on that node: about `states` in all.

    A prefix is the start of a training path to the target, and then a step to the node, along an edge or not.
    """

    def __init__(self, paths: Paths, nodes: int, device: torch.device, states: int) -> None:
        require_small(nodes, "this recipe")
        require(states > 0, f"the states must be above 0, not {states}")
        self.paths, self.nodes, self.device, self.states = paths, nodes, device, states
        self.tokens, self.starts = paths.tokens(nodes)
        self.by_target = np.argsort(paths.targets, kind="stable")
        self.goals, self.first, self.counts = np.unique(
            paths.targets[self.by_target], return_index=True, return_counts=True
        )

    def draw(self, rng: np.random.Generator, fresh: float = 0) -> tuple[Ints, Ints]:
        """Padded tokens, (targets × nodes, length), target by target and node by node; and their lengths.

        A share `fresh` of them are the bare `k t k` instead, whether or not (k, t) is a training pair.
        """
        count = min(len(self.goals), max(1, self.states // self.nodes))
        goal = np.repeat(rng.choice(len(self.goals), count, replace=False), self.nodes)
        row = np.arange(len(goal))
        node = row % self.nodes
        path = self.by_target[self.first[goal] + rng.integers(self.counts[goal])]
        lengths = 3 + rng.integers(self.paths.lengths[path] - 1)
        rows = self.tokens.take(self.starts[path, None] + np.arange(lengths.max() + 1), mode="clip")
        lengths += rows[row, lengths - 1] != node
        bare = (rng.random(len(row)) < fresh) & (rows[:, 1] != node)
        rows[bare, 0], lengths[bare] = node[bare], 3
        rows[row, lengths - 1] = node
        return rows.astype(np.int64), lengths

    def logits(self, model: nn.Module, rows: Ints, lengths: Ints) -> Tensor:
        """The next-token logits after each prefix, (prefixes, tokens), in float32."""
        tokens, ends = (torch.from_numpy(array).to(self.device) for array in (rows, lengths))
        logits, index = logits_at(model, tokens, ends, last=True)
        return logits.float().index_select(0, index)
