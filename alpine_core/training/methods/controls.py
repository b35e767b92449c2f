"""The controls. Each searches out the closure of the observed edges, and so sees the test pairs."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from alpine_core.data import Paths, default_sampler, observed_adjacency, sample_paths
from alpine_core.data.dataset import PATHS_PER_PAIR
from alpine_core.model.join_chain import ClosurePlanner
from alpine_core.seeds import stream
from alpine_core.training.methods.base import observed_graph
from alpine_core.training.methods.consistency import Consistency
from alpine_core.training.objectives import Criterion
from alpine_core.training.pooled import PooledTargets

MAX_SPLICED = 200_000


class GivenEdges:
    """No loss and no steps: the closure planner is told the observed edges."""

    planner, size, replayable = "closure", 0, False

    def __init__(self, paths: Paths, nodes: int, device: torch.device, model: ClosurePlanner) -> None:
        model.edges.data.copy_(torch.from_numpy(observed_adjacency(paths, nodes)))


def splice(paths: Paths, nodes: int, rng: np.random.Generator) -> Paths:
    """New paths along the edges of `paths`, between random pairs of all those that these edges join."""
    graph = observed_graph(paths, nodes)
    joined = np.flatnonzero(graph.reachability & ~np.eye(nodes, dtype=bool))
    targets, sources = np.divmod(rng.choice(joined, min(PATHS_PER_PAIR * len(joined), MAX_SPLICED)), nodes)
    return sample_paths(graph, np.stack([sources, targets], axis=1), default_sampler(graph), rng)


def spliced(
    paths: Paths,
    nodes: int,
    device: torch.device,
    seed: int = 0,
    criterion: Criterion | None = None,
    whole_paths: bool = False,
) -> PooledTargets:
    """Next-token training on spliced paths, with pooled targets, which come near the ceiling sooner."""
    return PooledTargets(splice(paths, nodes, stream(seed, "splice")), nodes, device, criterion, whole_paths)


class MaskedConsistency(Consistency):
    """`Consistency` with no label at any tested state: a (node, target) that is joined and no training pair.

    The closure serves only to withhold labels. The model's answers at those states are still read.
    """

    caveat = "It reads its own answers at the tested states, and gives them no label."

    @cached_property
    def tested(self) -> Tensor:
        """Indexed (target, node)."""
        tested = self.graph.reachability & ~np.eye(self.nodes, dtype=bool)
        tested[self.paths.targets, self.paths.sources] = False
        return torch.from_numpy(tested).to(self.device)

    def labels(self, probs: Tensor, targets: Tensor) -> Tensor:
        """See `Consistency`. A label of zeros adds nothing to the cross-entropy."""
        return super().labels(probs, targets).masked_fill(self.tested[targets, :, None], 0)
