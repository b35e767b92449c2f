"""Planners that work reachability out from the edges, where a GPT has to remember it."""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from alpine_core.errors import require
from alpine_core.graphs import Graph
from alpine_core.model.baselines import Algorithm1
from alpine_core.model.planner import StatePlanner

MAX_NODES = 2000
"""A weight is trained for every pair of nodes."""

NO_EDGE = -10.0
"""The logit at which every pair starts. As in Theorem 4, the loss raises only pairs that a path uses as a
step. The others are pruned: they take no part in a join or a plan."""
UNREACHED = -10_000.0
"""log r where no join has come. It is finite, so that a lost planner still follows some edge."""

_JOIN_CELLS = 1 << 21  # of an (edges x targets) table


def require_small(nodes: int, what: str) -> None:
    """Refuse a graph that is too large for a method that looks at all pairs of nodes."""
    require(nodes <= MAX_NODES, f"the graph has {nodes:,} nodes, and the limit of {what} is {MAX_NODES:,}")


class FromEdges(nn.Module, StatePlanner):
    """A planner with a weight for each (from, to), and a table that follows from those weights."""

    def __init__(self, nodes: int, start: float) -> None:
        super().__init__()
        require_small(nodes, "this planner")
        self.nodes = nodes
        self.edges = nn.Parameter(torch.full((nodes, nodes), start))
        self._derived_from = torch.empty(0)

    @abstractmethod
    def _derive(self) -> None: ...

    @torch.no_grad()
    def _refresh(self) -> None:
        """Derive the table again if the weights have changed: the decoder asks at every step."""
        weights = self.edges.to("cpu", copy=True)
        if not torch.equal(weights, self._derived_from):
            self._derive()
            self._derived_from = weights


class JoinChainPlanner(FromEdges):
    """The logit of stepping from i to k, for target t, is log a[i, k] + log r[t, k].

    a = sigmoid(`edges`) is learned. r starts as "k is t", and each join is
    r(k) <- max(r(k), max over y of a[k, y] r(y)): the formula r(k) ∨ ∃y A(k, y) ∧ r(y) on numbers from 0
    to 1. Since a < 1, near nodes score above far ones, which is what finds a way among cycles.

    Args:
        joins: how many are chained. They stop sooner if one changes nothing.
    """

    def __init__(self, nodes: int, joins: int) -> None:
        super().__init__(nodes, NO_EDGE)
        require(joins >= 0, f"the joins must be 0 or more, not {joins}")
        self.joins = joins
        self.raised = nn.Buffer(torch.zeros(nodes, nodes, dtype=torch.bool))

    @property
    def kept(self) -> Tensor:
        """The pairs that training has raised, indexed (from, to): the edges that it has learned."""
        return self.raised | (self.edges > NO_EDGE)

    def remember(self) -> None:
        """Keep the pairs that are raised now: a rarely taken edge may later sink below its start."""
        self.raised.copy_(self.kept)

    def log_adjacency(self) -> Tensor:
        """log a, indexed (from, to), before pruning."""
        return nn.functional.logsigmoid(self.edges)

    def log_reachability(self, targets: Tensor, joins: int | None = None) -> Tensor:
        """log r, (targets, nodes), after `joins` joins. Each costs one operation for each edge and target."""
        stay = torch.eye(self.nodes, dtype=torch.bool, device=self.edges.device)  # the r(k) ∨ … of a join
        tails, heads = (self.kept | stay).nonzero().T
        step = nn.functional.logsigmoid(self.edges[tails, heads]).masked_fill(tails == heads, 0)[:, None]
        links = torch.arange(len(tails), device=tails.device)
        first = torch.searchsorted(tails.contiguous(), links[: self.nodes])
        parts = []
        for chunk in targets.to(stay.device).split(max(1, _JOIN_CELLS // len(links))):
            reach = torch.where(stay[:, chunk], 0.0, UNREACHED)
            for _ in range(self.joins if joins is None else joins):
                # A bag's maximum keeps only the winning link for the backward pass.
                options, before = reach.index_select(0, heads) + step, reach
                reach = nn.functional.embedding_bag(links, options, first, mode="max")
                if torch.equal(reach, before):
                    break
            parts.append(reach.T)
        return torch.cat(parts)

    def _derive(self) -> None:
        pruned = self.log_adjacency().masked_fill(~self.kept, -torch.inf)
        self._tables = pruned.cpu(), self.log_reachability(torch.arange(self.nodes)).cpu()

    def step_logits(self, current: Tensor, target: Tensor) -> Tensor:
        """See `StatePlanner`."""
        self._refresh()
        return self._tables[0][current] + self._tables[1][target]


class ClosurePlanner(FromEdges):
    """A control: Algorithm 1 on the pairs with a positive weight, and their closure by graph search."""

    def __init__(self, nodes: int) -> None:
        super().__init__(nodes, 0.0)

    def _derive(self) -> None:
        graph = Graph(tuple(map(str, range(self.nodes))), (self.edges > 0).cpu().numpy())
        self._algorithm = Algorithm1(graph.adjacency, graph.reachability)

    def step_logits(self, current: Tensor, target: Tensor) -> Tensor:
        """See `StatePlanner`."""
        self._refresh()
        return self._algorithm.step_logits(current, target)
