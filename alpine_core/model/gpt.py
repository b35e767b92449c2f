"""The GPT of Section 2.1, as the authors' code has it: pre-norm blocks, a causal mask, no biases."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from alpine_core.arguments import one_of, settle, whole
from alpine_core.errors import require
from alpine_core.model.kernels import ACTIVATIONS, Linear, fused_attention, linear
from alpine_core.model.packing import pack
from alpine_core.model.planner import Cache
from alpine_core.model.sparse_attention import Links, sparse_attention

MAX_LAYERS, MAX_WEIGHTS = 48, 200_000_000


@dataclass(frozen=True)
class ModelConfig:
    """The shape of a GPT.

    Attributes:
        nodes: the tokens are these nodes and then the end token.
        positions: rows of the position embedding. Any later position shares the last row.
        tied: whether the output matrix is the token embedding.
    """

    nodes: int
    positions: int
    layers: int = 1
    heads: int = 1
    width: int = 120
    activation: str = "gelu"
    tied: bool = True

    def __post_init__(self) -> None:
        settle(self, activation=one_of("activation", self.activation, ACTIVATIONS))
        require_shape(self.layers, self.heads, self.width)


def require_shape(layers: int, heads: int, width: int) -> None:
    """Refuse a shape that no GPT has."""
    for name, size in {"layers": layers, "heads": heads, "width": width}.items():
        require(size >= 1, f"{name} must be 1 or more, not {size}")
    require(width % heads == 0, f"{heads} heads do not divide the width, {width}")
    weights = 12 * layers * width**2
    require(
        weights <= MAX_WEIGHTS and layers <= MAX_LAYERS,
        f"the model would have {layers:,} layers and {weights:,} weights, and the limits are "
        f"{MAX_LAYERS} and {MAX_WEIGHTS:,}: lower --layers or --width",
    )


class Block(nn.Module):
    """Eq. 4. `values` and `attention` do nothing: they are places for a forward hook to read or to edit."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads, self.activation = config.heads, ACTIVATIONS[config.activation]
        self.norm1 = nn.LayerNorm(config.width, bias=False)
        self.qkv = Linear(config.width, 3 * config.width)
        self.values = nn.Identity()  # (batch, heads, keys, head width)
        self.attention = nn.Identity()  # (batch, heads, queries, keys)
        self.project = Linear(config.width, config.width)
        self.norm2 = nn.LayerNorm(config.width, bias=False)
        self.up = Linear(config.width, 4 * config.width)
        self.down = Linear(4 * config.width, config.width)

    def forward(
        self,
        x: Tensor,  # (batch, length, width), or (rows, width) in a packed batch
        links: Links | None = None,  # of a packed batch
        cache: Cache | None = None,
        fused: bool = False,  # never form the attention matrix, whose size is the square of the length
    ) -> Tensor:
        """Eq. 4."""
        qkv = self.qkv(self.norm1(x)).unflatten(-1, (3, self.heads, -1))
        if links is None:
            mixed = fused_attention(qkv) if fused else self._attend(qkv, cache)
        else:
            mixed = sparse_attention(qkv, links)
            x = x if links.keep is None else x.index_select(0, links.keep)
        x = x + self.project(mixed)
        return x + self.feed_forward(x)

    def feed_forward(self, x: Tensor) -> Tensor:
        """Eq. 3, after the second layer norm."""
        return self.down(self.activation(self.up(self.norm2(x))))

    def _attend(self, qkv: Tensor, cache: Cache | None) -> Tensor:
        q, k, v = qkv.permute(2, 0, 3, 1, 4)  # each (batch, heads, length, head width)
        if cache is not None:
            k, v = cache.extend((self, "keys"), k), cache.extend((self, "values"), v)
        scores = q @ k.mT * q.shape[-1] ** -0.5
        queries, keys = scores.shape[-2:]
        everywhere = torch.ones(queries, keys, dtype=torch.bool, device=q.device)
        future = everywhere.triu(keys - queries + 1)
        attention = self.attention(scores.masked_fill(future, -torch.inf).softmax(-1))
        return (attention @ self.values(v)).transpose(1, 2).flatten(2)


class GPT(nn.Module):
    """The model. It is a `Planner`."""

    def __init__(self, config: ModelConfig, seed: int = 0) -> None:
        super().__init__()
        self.config, self.nodes = config, config.nodes
        with torch.random.fork_rng(devices=[]):  # torch's own first values come from the global generator
            self.embed = nn.Embedding(config.nodes + 1, config.width)
            self.position = nn.Embedding(config.positions, config.width)
            self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
            self.norm = nn.LayerNorm(config.width, bias=False)
            self.output = None if config.tied else nn.Embedding(config.nodes + 1, config.width)
        generator = torch.Generator().manual_seed(whole("seed", seed))
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                residual = name.endswith(("project.weight", "down.weight"))
                nn.init.normal_(
                    weight, std=0.02 / (2 * config.layers if residual else 1) ** 0.5, generator=generator
                )

    @property
    def output_matrix(self) -> Tensor:
        """The paper's W_o, transposed: (tokens, width)."""
        return (self.output or self.embed).weight

    def logits(self, hidden: Tensor) -> Tensor:
        """Eq. 6, before the softmax."""
        return linear(self.norm(hidden), self.output_matrix)

    def hidden(
        self, tokens: Tensor, start: int = 0, cache: Cache | None = None, fused: bool = False
    ) -> Tensor:
        """Eq. 5, from position `start` on: (batch, length) -> (batch, length, width)."""
        positions = torch.arange(start, start + tokens.shape[1], device=tokens.device)
        positions = positions.clamp(max=self.config.positions - 1)
        x = self.embed(tokens) + self.position(positions)
        for block in self.blocks:
            x = block(x, cache=cache, fused=fused)
        return x

    def forward(self, tokens: Tensor) -> Tensor:
        """Next-token logits at every position: (batch, length) -> (batch, length, tokens)."""
        return self.logits(self.hidden(tokens))

    def packed(self, tokens: Tensor, lengths: Tensor, last: bool = False) -> tuple[Tensor, Tensor]:
        """`hidden` for training: states (rows, width), and an index such that `states[index]` are wanted.

        The index is (batch, length), and means nothing past `lengths`; with `last` it is (batch,), for the
        final position of each sequence. A CPU skips padding and shared prefixes. A GPU computes them, since
        a step of fixed shape can be replayed without the host.
        """
        if not tokens.is_cpu:
            return self.padded(tokens, lengths, last)
        config = self.config
        batch = pack(
            tokens.numpy(),
            lengths.numpy(),
            layers=config.layers,
            heads=config.heads,
            positions=config.positions,
            last=last,
        )
        x = self.embed.weight.index_select(0, batch.tokens) + self.position.weight.index_select(
            0, batch.positions
        )
        for block, links in zip(self.blocks, batch.links, strict=True):
            x = block(x, links)
        if last:
            return x, batch.index
        return x, nn.functional.pad(batch.index, (0, tokens.shape[1] - batch.index.shape[1]))

    def padded(self, tokens: Tensor, lengths: Tensor, last: bool = False) -> tuple[Tensor, Tensor]:
        """`packed`, by operations whose shapes do not depend on the data."""
        states = self.hidden(tokens, fused=True).flatten(0, 1)
        index = torch.arange(len(states), device=tokens.device).view_as(tokens)
        if last:
            return states.index_select(0, index[:, 0] + lengths - 1), index[:, 0] // tokens.shape[1]
        return states, index

    def next_logits(self, prefixes: Tensor, cache: Cache) -> Tensor:
        """See `Planner`. Only the tokens that the cache has not seen are computed."""
        start = cache.length
        tokens = prefixes[:, start:].to(self.embed.weight.device)
        return self.logits(self.hidden(tokens, start, cache)[:, -1])

    @torch.no_grad()
    def activations(self, tokens: Tensor) -> dict[str, Tensor]:
        """The output of every part on `tokens`, by its name in `named_modules`, and "logits".

        For example, "blocks.0.attention" is (batch, heads, queries, keys), and "blocks.0" is the residual
        stream after the first layer.
        """
        names = {module: name or "logits" for name, module in self.named_modules()}
        seen: dict[str, Tensor] = {}
        hooks = [
            module.register_forward_hook(lambda m, _, out: seen.update({names[m]: out})) for module in names
        ]
        try:
            self(tokens.to(self.embed.weight.device))
        finally:
            for hook in hooks:
                hook.remove()
        return seen
