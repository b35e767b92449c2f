"""The loss of the `logs` recipe. Logs show few pairs, so a model could learn its syntax pair by pair."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths, observed_adjacency
from alpine_core.data.paths import Ints
from alpine_core.training.logits import logits_at
from alpine_core.training.objectives import Criterion, label_loss
from alpine_core.training.pooled import PooledTargets
from alpine_core.training.settings import workload


class Drilled(PooledTargets):
    """`PooledTargets`, with random nodes wherever the label does not depend on them.

    Any prompt `s t` is followed by `s`, any arrival by the end, and a step ignores the source. And in some
    prefixes the target is random, and the only label is that the next step is along an observed edge.
    """

    ARRIVALS, POWER = 0.25, 0.3
    LOST, LOST_WEIGHT = 0.25, 0.3
    """The share of the steps that are lost, by getting a random target, and the weight of their loss."""
    caveat = "It drills the syntax and the observed edges on random pairs, tested ones among them."

    def __init__(
        self, paths: Paths, nodes: int, device: torch.device, criterion: Criterion | None = None
    ) -> None:
        super().__init__(paths, nodes, device, criterion)
        self.edges, self.replayable = torch.from_numpy(observed_adjacency(paths, nodes)).to(device), False
        steps, batch = workload(self.size)
        self.workload = max(600, steps), batch

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """(6, batch): those of `PooledTargets`, a random source and target, and whether a step is lost."""
        drawn = super().draw(rng, batch)
        return np.vstack([drawn, rng.integers(self.nodes, size=(2, batch)), rng.random(batch) < self.LOST])

    def loss(self, model: nn.Module, indices: Tensor) -> Tensor:
        """See `Objective`."""
        path, length, noise, source, target, chosen = indices
        tokens, (labels, weights) = self.prefixes(path, length, noise), self.targets(path, length)
        current, prompt = tokens.gather(1, length[:, None] - 1)[:, 0], length == 2
        arrived = ~prompt & (current == tokens[:, 1])
        lost = chosen.bool() & ~prompt & ~arrived & (current != target)
        tokens[:, 0] = source.where(length != 3, tokens[:, 0])  # in `s t s`, the source is the current node
        tokens[:, 1] = target.where(prompt | arrived | lost, tokens[:, 1])
        tokens[arrived, length[arrived] - 1] = target[arrived]
        labels = source[:, None].where(prompt[:, None], labels)

        logits, index = logits_at(model, tokens, length, last=True)
        labelled = label_loss(logits, index, labels, weights * ~lost[:, None], self.criterion)
        log_probs = logits.index_select(0, index[lost]).float().log_softmax(1)[:, :-1]  # (lost, nodes)
        along_edges = log_probs.masked_fill(~self.edges[current[lost]], -torch.inf).logsumexp(1)
        return labelled - self.LOST_WEIGHT * along_edges.sum() / max(1, len(along_edges))
