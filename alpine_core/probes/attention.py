"""Where a GPT looks (Section 5.3)."""

from dataclasses import dataclass

import numpy as np
import torch

from alpine_core.data import Paths, Split, default_sampler, sample_paths
from alpine_core.data.paths import Ints
from alpine_core.model import GPT
from alpine_core.probes.weights import Floats
from alpine_core.seeds import stream

MAX_POSITIONS = 32


@dataclass(frozen=True, eq=False)
class MeanAttention:
    """Attention averaged over real positions only: counting padding would dilute it.

    Attributes:
        weights: (layers, heads, query position, key position).
        counts: the sequences that reach each query position.
        arrivals: the first layer's attention to the target at the end of each path that was seen whole.
    """

    weights: Floats
    counts: Ints
    arrivals: Floats

    @property
    def on_target(self) -> float:
        """The first layer's mean attention to the target, over its heads and over all positions on a path."""
        return float(np.average(self.weights[0, :, 2:, 1].mean(axis=0), weights=self.counts[2:]))

    @property
    def by_phase(self) -> dict[str, float]:
        """`on_target`, split into "on the way" and "on arrival", when the next token must be the end."""
        positions, arrivals = self.counts[2:].sum(), self.arrivals
        on_the_way = (self.on_target * positions - arrivals.sum()) / (positions - len(arrivals))
        return {"on the way": float(on_the_way), "on arrival": float(arrivals.mean())}


def held_out_paths(split: Split, count: int = 1000, seed: int = 0) -> Paths:
    """Correct paths for `count` random test pairs. They do not depend on any model."""
    rng = stream(seed, "held-out paths")
    return sample_paths(split.graph, rng.choice(split.test_pairs, count), default_sampler(split.graph), rng)


def mean_attention(model: GPT, paths: Paths) -> MeanAttention:
    """Figure 4: the mean attention over the sequences of `paths`, up to `MAX_POSITIONS` tokens of each."""
    tokens = torch.from_numpy(paths.padded(model.nodes)[:, :-1][:, :MAX_POSITIONS])
    lengths = np.minimum(paths.lengths + 2, MAX_POSITIONS)
    size = tokens.shape[1]
    totals = np.zeros((model.config.layers, model.config.heads, size, size))
    last = np.zeros(len(paths))
    for some in np.array_split(np.argsort(lengths), -(-len(paths) // 100)):  # like lengths, so little padding
        ends = lengths[some]
        seen, real = model.activations(tokens[some, : ends[-1]]), np.arange(ends[-1]) < ends[:, None]
        layers = np.stack([seen[f"blocks.{layer}.attention"].cpu().numpy() for layer in range(len(totals))])
        totals[..., : ends[-1], : ends[-1]] += np.einsum("lbhqk,bq->lhqk", layers, real)
        last[some] = layers[0, np.arange(len(some)), :, ends - 1, 1].mean(1)
    counts = (np.arange(size) < lengths[:, None]).sum(axis=0)
    return MeanAttention(totals / counts[:, None], counts, last[paths.lengths + 2 <= MAX_POSITIONS])
