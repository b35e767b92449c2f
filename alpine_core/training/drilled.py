"""What `fast` adds on a graph with cycles, where shortest paths leave most tested states unvisited."""

import numpy as np
import torch
from torch import Tensor

from alpine_core.data import Paths
from alpine_core.data.paths import Ints
from alpine_core.graphs import Graph
from alpine_core.training.objectives import Criterion
from alpine_core.training.states import PooledStates


class Drilled(PooledStates):
    """`PooledStates`; and if the observed edges have a cycle, drills: rows of random nodes.

    A drill says nothing of what reaches what. Its prompt is followed by the source, its target by the end,
    and any other node by any observed edge. On a DAG that would teach steps into dead ends.
    """

    SHARE, WEIGHT = 0.5, 0.5
    """Of the rows, if no pair of nodes were a state, and in proportion fewer; and of their loss."""
    ARRIVED = 0.1
    """The share of a drill's nodes that are its target."""
    LEAST_STEPS = 300
    caveat = "It drills a path's start, and among cycles its end and the seen edges, on tested pairs too."

    def __init__(
        self, paths: Paths, nodes: int, device: torch.device, criterion: Criterion | None = None
    ) -> None:
        super().__init__(paths, nodes, device, criterion)
        edges = np.zeros((nodes + 1, nodes + 1), bool)
        bounds, following = self.labels.bounds.cpu().numpy(), self.labels.following.cpu().numpy()
        edges[np.repeat(self.current, np.diff(bounds)), following] = True
        edges[:, nodes] = edges[nodes] = False  # the end token is no node
        self.share = 0.0
        if not Graph(tuple(map(str, range(nodes))), edges[:-1, :-1]).acyclic:
            self.share = self.SHARE * (1 - self.size / nodes**2)
            self.workload = max(self.LEAST_STEPS, self.workload[0]), self.workload[1]
            self.goal += self.WEIGHT * self.excess  # the drills may fall as far short
            self.tails, self.edges = np.flatnonzero(edges.any(1)), torch.from_numpy(edges).to(device)

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """See `PooledStates`. The first rows are the drills."""
        rows = super().draw(rng, batch)
        if count := int(self.share * len(rows)):
            rng.shuffle(rows)
            rows[:count, :2] = rng.integers(self.nodes, size=(count, 2))
            current = rng.choice(self.tails, (count, length := rows.shape[1] // 2 - 1))
            arrived = rng.random(current.shape) < self.ARRIVED
            rows[:count, 2:-length] = np.where(arrived, rows[:count, 1:2], current)
        return rows

    def terms(self, logits: Tensor, log_probs: Tensor, index: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """See `PooledStates`. In a drill, all the allowed tokens count as one."""
        count = int(self.share * len(rows))
        fit, outside = super().terms(logits, log_probs, index[count:], rows[count:])
        if not count:
            return fit, outside
        source, target, current = rows[:count, :1], rows[:count, 1:2], rows[:count, 2 : index.shape[1] + 1]
        tokens = torch.arange(self.nodes + 1, device=rows.device)
        steps = torch.where((current == target)[..., None], tokens == self.nodes, self.edges[current])
        allowed = torch.cat([tokens == source[..., None], steps], 1)  # (drills, positions, tokens)
        log_probs = log_probs.index_select(0, index[:count].flatten()).view_as(allowed)
        right = log_probs.masked_fill(~allowed, -torch.inf).logsumexp(-1)
        return fit - self.WEIGHT * right.mean(), outside + self.WEIGHT * (1 - right.exp().mean())
