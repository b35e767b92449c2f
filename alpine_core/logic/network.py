"""The join-chain network of the paper's Figure 1: one module, for the compiler and for gradient descent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from alpine_core.arguments import whole
from alpine_core.errors import require
from alpine_core.logic.worlds import Binary, Truth, World

SHARP = 40.0
"""The score of a related pair in a hand-built head; any other pair gets its negative, or less."""
HINT = 4.0
"""What a known relation adds to the score of a pair in it, and takes from any other."""
MOST_SCORES = 2**27
"""The attention scores of one call: worlds × heads of all layers × objects²."""


def attend(scores: Tensor) -> Tensor:
    """Softmax over the objects and a last, null token of score 0: where a row with no neighbour looks."""
    return nn.functional.pad(scores, (0, 1)).softmax(-1)


class _Standardise(nn.BatchNorm1d):
    """Batch normalisation, without which training stalls. After training it is a fixed scale and shift."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.flatten(0, -2)).view_as(input)


class JoinLayer(nn.Module):
    """Join heads, a skip connection and the aggregation. A head's value is one predicate, as in Eq. 5."""

    def __init__(self, heads: int, size: int, key_size: int, skip: bool) -> None:
        super().__init__()
        self.heads, self.key_size, self.skip, self.gain = heads, key_size, skip, 0.25
        self.query, self.key = nn.Linear(size, heads * key_size), nn.Linear(size, heads * key_size)
        self.value, self.aggregate = nn.Linear(size, heads), nn.Linear(heads, size)
        self.before: nn.Module = _Standardise(size, affine=False)
        self.after: nn.Module = _Standardise(heads, affine=False)

    def forward(self, state: Tensor, hints: Tensor | None) -> tuple[Tensor, Tensor]:
        """The next state (…, objects, size), and the attention (…, heads, objects, objects + 1)."""
        seen, objects = self.before(state), state.shape[-2]
        query = self.query(seen).unflatten(-1, (self.heads, -1)).transpose(-2, -3)
        key = self.key(seen).unflatten(-1, (self.heads, -1)).transpose(-2, -3)
        scores = query @ key.mT / self.key_size**0.5
        attention = attend(scores if hints is None else scores + hints)
        predicate = self.value(seen).sigmoid().mT.unsqueeze(-2)
        share = (attention[..., :-1] * predicate).sum(-1).mT  # Z = A V
        joined = torch.tanh(self.gain * objects * share)  # a smooth min(1, S z): one witness is enough
        update = self.aggregate(self.after(joined))
        return (state + update if self.skip else update).relu(), attention


@dataclass(frozen=True)
class Trace:
    """One pass: the state before each layer and after the last, each layer's attention, and the logits."""

    states: list[Tensor]
    attention: list[Tensor]
    logits: Tensor


class JoinChainNetwork(nn.Module):
    """An embedding of each object's unary predicates, some join layers, and a feed-forward layer.

    It has no positions and no mask, so it takes worlds of any size.

    Args:
        features: the unary predicates that it is given.
        heads: how many each layer has.
        size: the numbers that it keeps about each object.
        key_size: the length of a query or a key.
        skip: False leaves a layer nothing but the results of its joins.
        known: relations to add to the scores of some (layer, head), counted from 0, as Section V suggests.
    """

    def __init__(
        self,
        features: Sequence[str],
        heads: Sequence[int],
        size: int = 32,
        key_size: int = 4,
        skip: bool = True,
        known: Mapping[tuple[int, int], Binary] | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.features, self.heads, self.known = tuple(features), tuple(heads), dict(known or {})
        require(self.features, "the network needs at least one unary predicate")
        require(
            all(count >= 1 for count in heads), f"each layer needs a head, but the heads are {self.heads}"
        )
        for (layer, head), relation in self.known.items():
            require(0 <= layer < len(heads) and 0 <= head < heads[layer], f"layer {layer} has no head {head}")
            require({*relation.reads} <= {*features}, f"{relation.name} reads more than the network is given")
        self.embed = nn.Linear(len(features), size)
        self.layers = nn.ModuleList(JoinLayer(count, size, key_size, skip) for count in heads)
        self.hidden, self.output = nn.Linear(size, size), nn.Linear(size, 1)

        generator = torch.Generator().manual_seed(whole("seed", seed))
        for name, weight in self.named_parameters():
            if weight.ndim == 1:
                nn.init.zeros_(weight)
            else:
                small = 0.3 if name.endswith(("value.weight", "aggregate.weight")) else 1
                nn.init.normal_(weight, std=small * weight.shape[1] ** -0.5, generator=generator)

    def _hints(self, features: Tensor, layer: int) -> Tensor | None:
        known = {head: relation for (at, head), relation in self.known.items() if at == layer}
        if not known:
            return None
        *worlds, objects, _ = features.shape
        hints = features.new_zeros(*worlds, self.heads[layer], objects, objects)
        for head, relation in known.items():
            read = features[..., [self.features.index(name) for name in relation.reads]].bool().cpu().numpy()
            hints[..., head, :, :] = HINT * (2 * torch.from_numpy(relation.between(read)) - 1)
        return hints

    def forward(self, features: Tensor) -> Trace:
        """From (…, objects, features) of zeros and ones."""
        states, attention = [self.embed(features).relu()], []
        for number, layer in enumerate(self.layers):
            state, weights = layer(states[-1], self._hints(features, number))
            states.append(state)
            attention.append(weights)
        return Trace(states, attention, self.output(self.hidden(states[-1]).relu()).squeeze(-1))

    @torch.no_grad()
    def trace(self, world: World) -> Trace:
        """All that it computes about `world`."""
        features = torch.from_numpy(world.features(self.features))
        scores = features[..., 0].numel() * world.objects * sum(self.heads)
        require(scores <= MOST_SCORES, f"this takes {scores:,} attention scores, over {MOST_SCORES:,}")
        training = self.training
        trace: Trace = self.eval()(features.to(self.embed.weight))
        self.train(training)
        return trace

    def holds(self, world: World) -> Truth:
        """(…, objects): its answer for each object."""
        return (self.trace(world).logits > 0).cpu().numpy()
