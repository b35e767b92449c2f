"""The controls. Each searches out the closure of the observed edges, and so sees the test pairs."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths, default_sampler, observed_adjacency, sample_paths
from alpine_core.data.dataset import PATHS_PER_PAIR
from alpine_core.data.paths import Ints
from alpine_core.model import GPT
from alpine_core.model.join_chain import ClosurePlanner
from alpine_core.seeds import stream
from alpine_core.training.loop import Stateful
from alpine_core.training.methods.base import observed_graph
from alpine_core.training.methods.consistency import Consistency
from alpine_core.training.objectives import PooledTargets
from alpine_core.training.recipes import Recipe

MAX_SPLICED = 200_000


class MarkEdges:
    """One step of this loss makes the weight of each observed edge positive, and leaves the rest at 0."""

    size, replayable = 1, False

    def __init__(self, paths: Paths, nodes: int, device: torch.device) -> None:
        self.observed = torch.from_numpy(observed_adjacency(paths, nodes)).to(device)

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """Nothing is random."""
        return np.zeros(1, int)

    def loss(self, model: ClosurePlanner, picks: Tensor) -> Tensor:
        """See `Objective`."""
        return -nn.functional.logsigmoid(model.edges[self.observed]).mean()


def splice(paths: Paths, nodes: int, rng: np.random.Generator) -> Paths:
    """New paths along the edges of `paths`, between random pairs of all those that these edges join."""
    graph = observed_graph(paths, nodes)
    joined = np.flatnonzero(graph.reachability & ~np.eye(nodes, dtype=bool))
    targets, sources = np.divmod(rng.choice(joined, min(PATHS_PER_PAIR * len(joined), MAX_SPLICED)), nodes)
    return sample_paths(graph, np.stack([sources, targets], axis=1), default_sampler(graph), rng)


class Spliced(Stateful):
    """Next-token training on spliced paths, with pooled targets, which come near the ceiling sooner."""

    def __init__(self, paths: Paths, nodes: int, device: torch.device) -> None:
        super().__init__()
        self.paths, self.device, self.size = paths, device, len(paths)

    def attach(self, model: GPT, recipe: Recipe, seed: int) -> None:
        """Splice the paths."""
        super().attach(model, recipe, seed)
        spliced = splice(self.paths, model.nodes, stream(seed, "splice"))
        self.next_token = PooledTargets(spliced, model.nodes, self.device)

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """See `Objective`."""
        return self.next_token.draw(rng, batch)

    def loss(self, model: GPT, picks: Tensor) -> Tensor:
        """See `Objective`."""
        return self.next_token.loss(model, picks)


class MaskedConsistency(Consistency):
    """`Consistency` with no label at any tested state: a (node, target) that is joined and no training pair.

    The closure serves only to withhold labels. The model's answers at those states are still read.
    """

    def __init__(self, paths: Paths, nodes: int, device: torch.device) -> None:
        super().__init__(paths, nodes, device, "hard")
        tested = self.graph.reachability & ~np.eye(nodes, dtype=bool)  # (target, node)
        tested[paths.targets, paths.sources] = False
        self.tested = torch.from_numpy(tested).to(device)

    def labels(self, probs: Tensor, targets: Tensor) -> Tensor:
        """See `Consistency`. A label of zeros adds nothing to the cross-entropy."""
        return super().labels(probs, targets).masked_fill(self.tested[targets, :, None], 0)
