"""A join as a loss: a model's answer at a node should agree with its own answers at the neighbours."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths
from alpine_core.training.methods.base import Method, NodePrefixes
from alpine_core.training.objectives import Criterion

Belief = Callable[[Tensor, Tensor], Tensor]
"""(next-token probabilities (targets, nodes, tokens), observed edges) -> how sure the model is that each node
reaches each target."""

BELIEFS: dict[str, Belief] = {
    "confidence": lambda probs, edges: (probs[..., :-1] * edges).sum(2),
    "soft": lambda probs, edges: 1 - probs[..., -1],
    "hard": lambda probs, edges: (probs[..., -1] < 0.5).float(),
}
"""The designs. The first reads a belief from the probability of stepping along an edge. The others teach the
model to say "no path" with an early end token, and read that, as it is or rounded."""


class Consistency(Method):
    """Next-token loss, plus `weight` times the cross-entropy against one join of the model's own beliefs.

    The label at (i, t) spreads over the observed out-neighbours k of i, in proportion to the belief that k
    reaches t. Nothing is kept from step to step and no join is chained here: a longer chain can only build up
    in the weights. States are drawn without regard to the split, so they include the prompts of test pairs.

    Args:
        states: the prefixes of a step, besides its batch of paths.
    """

    caveat = "It visits every tested state, and works out its label from the observed edges."

    def __init__(
        self,
        paths: Paths,
        nodes: int,
        device: torch.device,
        criterion: Criterion | None = None,
        belief: str = "hard",
        *,
        weight: float = 0.0,
        states: int = 800,
    ) -> None:
        super().__init__(paths, nodes, device, criterion)
        self.prefixes, self.belief, self.weight = NodePrefixes(paths, nodes, device, states), belief, weight
        self.edges = torch.from_numpy(self.graph.adjacency).to(device).float()

    def labels(self, probs: Tensor, targets: Tensor) -> Tensor:
        """What `probs`, which are (targets, nodes, tokens), should be, going by their values one step on."""
        arrived = torch.arange(self.nodes, device=self.device) == targets[:, None]  # (targets, nodes)
        beliefs = BELIEFS[self.belief](probs, self.edges).masked_fill(arrived, 1)
        options = self.edges * beliefs[:, None]  # (targets, node, next node)
        reaches = options.amax(2, keepdim=True).masked_fill(arrived[..., None], 0)
        steps = reaches * options / options.sum(2, keepdim=True).clamp(min=1e-30)
        ends = arrived[..., None] if self.belief == "confidence" else 1 - reaches
        return torch.cat([steps, ends], dim=2)

    def own_loss(self, model: nn.Module, indices: Tensor, rng: np.random.Generator) -> Tensor:
        """See `Method`."""
        rows, lengths = self.prefixes.draw(rng, fresh=0.5)
        logits = self.prefixes.logits(model, rows, lengths)
        probs = logits.detach().softmax(1).view(-1, self.nodes, self.nodes + 1)
        labels = self.labels(probs, torch.from_numpy(rows[:: self.nodes, 1]).to(self.device))
        term = nn.functional.cross_entropy(logits, labels.flatten(0, 1))
        return self.next_token.loss(model, indices) + self.weight * term
