"""Two-token prediction with next-token injection and a linear transfer layer (Zhong et al., 2025, Eq. 5)."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths
from alpine_core.errors import require
from alpine_core.model import GPT
from alpine_core.seeds import stream
from alpine_core.training.logits import states_at
from alpine_core.training.methods.base import Method
from alpine_core.training.objectives import Criterion, label_loss


class MultiToken(Method):
    """Adds `weight` times the loss of the token after next, read from h + k Emb(next token).

    The transfer layer starts small and random, like the GPT's own matrices. Decoding never uses it.
    """

    def __init__(
        self,
        paths: Paths,
        nodes: int,
        device: torch.device,
        model: GPT,
        seed: int = 0,
        criterion: Criterion | None = None,
        *,
        weight: float = 0.0,
    ) -> None:
        require(
            isinstance(model, GPT),
            f"multi-token reads a GPT's hidden states, and {type(model).__name__} is no GPT",
        )
        super().__init__(paths, nodes, device, criterion)
        self.weight, width = weight, model.config.width
        self.transfer = nn.Linear(width, width, bias=False, device=device)
        self.transfer.weight.data.copy_(
            torch.from_numpy(stream(seed, "transfer").normal(0, 0.02, (width, width)))
        )
        self.injection = nn.Parameter(torch.ones((), device=device))  # k

    def own_loss(self, model: GPT, indices: Tensor, rng: np.random.Generator) -> Tensor:
        """See `Method`."""
        tokens, labels, mask = self.corpus.batch(indices)
        logits, index, states = states_at(model, tokens, mask.sum(1))
        first = label_loss(logits, index, labels[..., None], mask[..., None], self.next_token.criterion)
        two = mask[:, 1:]  # (batch, length - 1): the positions with two more tokens to come
        hidden = states.index_select(0, index[:, :-1][two]) + self.injection * model.embed(
            labels[:, :-1][two]
        )
        with torch.autocast(self.device.type, enabled=False):  # bfloat16 compiles a kernel for each new shape
            logits = self.transfer(hidden) @ model.output_matrix.T
        return first + self.weight * nn.functional.cross_entropy(logits, labels[:, 1:][two])
