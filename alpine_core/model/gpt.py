"""The GPT of Section 2.1, as the authors' code has it: pre-norm blocks, a causal mask, no biases."""

import torch
from torch import Tensor, nn

from alpine_core.arguments import whole
from alpine_core.model.config import ACTIVATIONS, ModelConfig
from alpine_core.model.planner import Cache


class Block(nn.Module):
    """One layer. `values` and `attention` do nothing: they are places for a forward hook to read or edit."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads, width = config.heads, config.width
        self.norm1 = nn.LayerNorm(width, bias=False)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.values = nn.Identity()
        self.attention = nn.Identity()
        self.project = nn.Linear(width, width, bias=False)
        self.norm2 = nn.LayerNorm(width, bias=False)
        self.up = nn.Linear(width, 4 * width, bias=False)
        self.activation = ACTIVATIONS[config.activation]()
        self.down = nn.Linear(4 * width, width, bias=False)

    def attend(self, x: Tensor) -> Tensor:
        """Eq. 1 and 2, after the first layer norm."""
        qkv = self.qkv(self.norm1(x)).unflatten(-1, (3, self.heads, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)  # each (batch, heads, length, head width)
        scores = q @ k.mT * q.shape[-1] ** -0.5  # (batch, heads, queries, keys)
        future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=x.device).triu(1)
        attention = self.attention(scores.masked_fill(future, -torch.inf).softmax(-1))
        return self.project((attention @ self.values(v)).transpose(1, 2).flatten(2))

    def feed_forward(self, x: Tensor) -> Tensor:
        """Eq. 3, after the second layer norm."""
        return self.down(self.activation(self.up(self.norm2(x))))

    def forward(self, x: Tensor) -> Tensor:
        """Eq. 4: (batch, length, width) -> (batch, length, width)."""
        x = x + self.attend(x)
        return x + self.feed_forward(x)


class GPT(nn.Module):
    """The model. A subclass can set `block` to its own kind of layer."""

    block = Block

    def __init__(self, config: ModelConfig, seed: int = 0) -> None:
        super().__init__()
        self.config, self.nodes = config, config.nodes
        with torch.random.fork_rng(devices=[]):  # torch's own first values come from the global generator
            self.embed = nn.Embedding(config.nodes + 1, config.width)
            self.position = nn.Embedding(config.positions, config.width)
            self.blocks = nn.ModuleList(self.block(config) for _ in range(config.layers))
            self.norm = nn.LayerNorm(config.width, bias=False)
            self.output = None if config.tied else nn.Embedding(config.nodes + 1, config.width)
        generator = torch.Generator().manual_seed(whole("seed", seed))
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                residual = name.endswith(("project.weight", "down.weight"))
                std = 0.02 / (2 * config.layers if residual else 1) ** 0.5
                nn.init.normal_(weight, std=std, generator=generator)

    @property
    def output_matrix(self) -> Tensor:
        """The paper's W_o, transposed: (tokens, width)."""
        return (self.output or self.embed).weight

    def hidden(self, tokens: Tensor) -> Tensor:
        """Eq. 5: (batch, length) -> (batch, length, width)."""
        positions = torch.arange(tokens.shape[1], device=tokens.device).clamp(max=self.config.positions - 1)
        x = self.embed(tokens) + self.position(positions)
        for block in self.blocks:
            x = block(x)
        return x

    def logits(self, hidden: Tensor) -> Tensor:
        """Eq. 6, before the softmax."""
        return self.norm(hidden) @ self.output_matrix.T

    def forward(self, tokens: Tensor) -> Tensor:
        """Next-token logits at every position: (batch, length) -> (batch, length, tokens)."""
        return self.logits(self.hidden(tokens))

    def next_logits(self, prefixes: Tensor, cache: Cache) -> Tensor:
        """See `Planner`."""
        return self(prefixes.to(self.embed.weight.device))[:, -1]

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
