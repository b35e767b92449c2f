"""Two-token prediction with next-token injection and a linear transfer layer (Zhong et al., 2025, Eq. 5)."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.model import GPT
from alpine_core.seeds import stream
from alpine_core.training.methods.base import Method
from alpine_core.training.objectives import cross_entropy
from alpine_core.training.recipes import Recipe


class MultiToken(Method):
    """Adds the loss of the token after next, read from h + k Emb(next token). Decoding never uses it."""

    def attach(self, model: GPT, recipe: Recipe, seed: int) -> None:
        """The transfer layer, which starts small and random like the GPT's own matrices, and k = 1."""
        super().attach(model, recipe, seed)
        width = model.config.width
        self.transfer = nn.utils.skip_init(nn.Linear, width, width, bias=False, device=self.device)
        self.transfer.weight.data.copy_(
            torch.from_numpy(stream(seed, "transfer").normal(0, 0.02, (width, width)))
        )
        self.injection = nn.Parameter(torch.ones((), device=self.device))

    def own_loss(self, model: GPT, which: Tensor, rng: np.random.Generator) -> Tensor:
        """See `Method`."""
        corpus = self.next_token.corpus
        rows, lengths = corpus.rows(which), corpus.lengths[which] - 1
        states, index = model.packed(rows[:, :-1], lengths)
        real = corpus.columns[:-1] < lengths[:, None]
        first = cross_entropy(model.logits(states), index, rows[:, 1:], real)
        two = real[:, 1:]
        hidden = model.norm(states).index_select(0, index[:, :-1][two])
        hidden = hidden + self.injection * model.embed(rows[:, 1:-1][two])
        with torch.autocast(self.device.type, enabled=False):  # bfloat16 compiles a kernel for each new shape
            logits = self.transfer(hidden) @ model.output_matrix.T
        return first + self.weight * nn.functional.cross_entropy(logits, rows[:, 2:][two])
