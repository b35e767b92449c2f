"""A researcher's own file. `--model` runs it too."""

import torch
from torch import nn


class Looped(nn.Module):
    """One layer used again and again, with dropout, a tied output matrix and weights that nothing uses."""

    def __init__(self, tokens, max_length, width=32, loops=2, dropout=0.05):
        super().__init__()
        self.embed, self.position = nn.Embedding(tokens, width), nn.Embedding(max_length, width)
        self.layer = nn.TransformerEncoderLayer(
            width, 2, 4 * width, dropout, batch_first=True, norm_first=True
        )
        self.norm, self.output, self.loops = nn.LayerNorm(width), nn.Linear(width, tokens), loops
        self.output.weight = self.embed.weight
        self.unused = nn.Linear(3, 3)

    def mask(self, length):
        return nn.Transformer.generate_square_subsequent_mask(length)

    def forward(self, tokens):
        assert torch.is_grad_enabled() or not self.training, "scored with dropout on"
        x = self.embed(tokens) + self.position.weight[: tokens.shape[1]]
        for _ in range(self.loops):
            x = self.layer(x, self.mask(tokens.shape[1]))
        return self.output(self.norm(x))


def brier(logits, targets):
    return (logits.softmax(1) - targets).square().sum(1)
