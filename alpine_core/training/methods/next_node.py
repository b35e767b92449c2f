"""The join-chain planner's objective: the loss of the next node on the training paths, and nothing else."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths, Transitions
from alpine_core.data.paths import Ints, spans
from alpine_core.model.join_chain import JoinChainPlanner


class NextNode(nn.Module):
    """The mean loss over every step of the training paths to a batch of targets, from their counts.

    A learned `doubt` is added to every r, or nothing could be learned before the first edges are. It starts
    at a half and dies away.
    """

    planner, replayable = "join-chain", False

    def __init__(self, paths: Paths, nodes: int, device: torch.device) -> None:
        super().__init__()
        self.doubt = nn.Parameter(torch.zeros((), device=device))
        transitions = Transitions.count(paths, nodes)
        steps = transitions.counts[:, :nodes].tocoo()
        self.goals, self.first, self.lengths = np.unique(
            transitions.target[steps.row], return_index=True, return_counts=True
        )
        self.steps = np.stack([transitions.current[steps.row], steps.col, steps.data])
        self.size, self.device = len(self.goals), device

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """Indices of targets: a quarter of them at least, since an edge may lie on the way to only one."""
        return rng.permutation(self.size)[: max(batch, self.size // 4)]

    def loss(self, model: JoinChainPlanner, indices: Tensor) -> Tensor:
        """See `Objective`."""
        model.remember()
        which = indices.cpu().numpy()
        steps = self.steps[:, spans(self.first[which], self.lengths[which])]
        current, following, counts = torch.from_numpy(steps).to(self.device)
        target = torch.from_numpy(np.repeat(np.arange(len(which)), self.lengths[which])).to(self.device)
        edges = model.log_adjacency().double()
        reach = model.log_reachability(torch.from_numpy(self.goals[which])).double()
        reach = reach.logaddexp(nn.functional.logsigmoid(self.doubt).double())
        totals = reach.exp() @ edges.exp().T  # every state's softmax denominator at once
        losses = totals[target, current].log() - edges[current, following] - reach[target, following]
        return (losses * counts).sum() / counts.sum()
