"""The yardstick: one training step of a plain, padded Transformer of the paper's shape."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from alpine_core import make_dataset, random_dag

NODES, WIDTH, BATCH, LENGTH = 100, 120, 1024, 32


class Plain(nn.Module):
    """`nn.TransformerEncoderLayer` with 1 head, no dropout and a causal mask, in float32."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.position = nn.Embedding(NODES + 1, WIDTH), nn.Embedding(LENGTH, WIDTH)
        self.layer = nn.TransformerEncoderLayer(
            WIDTH, 1, 4 * WIDTH, dropout=0, activation="gelu", batch_first=True, norm_first=True, bias=False
        )
        self.norm, self.output = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, NODES + 1, bias=False)
        self.mask = nn.Transformer.generate_square_subsequent_mask(LENGTH)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.layer(self.embed(tokens) + self.position.weight, self.mask, is_causal=True)
        return self.output(self.norm(x))


def baseline_step() -> Callable[[], None]:
    """A function that makes one step on 1,024 paths padded to 32 tokens."""
    paths, model = make_dataset(random_dag(NODES)).paths, Plain()
    rows = torch.from_numpy(paths.padded(NODES))
    rows = nn.functional.pad(rows, (0, LENGTH + 1 - rows.shape[1]), value=NODES)
    labels = rows[:, 1:].masked_fill(rows[:, :-1] == NODES, -100)
    optimiser = torch.optim.AdamW(model.parameters(), 5e-4)

    def step() -> None:
        indices = torch.randint(len(rows), (BATCH,))
        optimiser.zero_grad()
        nn.functional.cross_entropy(
            model(rows[indices, :-1]).flatten(0, 1), labels[indices].flatten()
        ).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()

    return step
