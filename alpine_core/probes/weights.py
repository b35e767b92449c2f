"""What the weights of a 1-layer GPT hold: W^M', W^V' and Table 1 (Sections 5.4 and 5.5).

The paper's formulas leave out the layer norms. By default they are applied here, and the gain of the last one
is part of W_o. The paper's W^V is the value matrix and the attention's output projection together. As in the
paper, position embeddings are left out.
"""

from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from alpine_core.data.paths import Ints
from alpine_core.errors import require
from alpine_core.model.gpt import GPT, Block

Floats = NDArray[np.floating]

MAX_ROWS = 500


def some_nodes(nodes: int) -> Ints:
    """Every node; or, of a large graph, `MAX_ROWS` evenly spaced ones to average over."""
    return np.linspace(0, nodes - 1, min(nodes, MAX_ROWS)).round().astype(int)


def only_block(model: GPT) -> Block:
    """The block of a 1-layer GPT."""
    layers = model.config.layers
    require(layers == 1, f"the weight probes are defined for 1 layer, and this model has {layers}")
    block = model.blocks[0]
    assert isinstance(block, Block)
    return block


def _feed_forward(model: GPT, x: Tensor, norms: bool) -> Tensor:
    block = only_block(model)
    return block.feed_forward(x) if norms else block.down(block.activation(block.up(x)))


def _inputs(model: GPT, rows: Ints | None, norms: bool) -> tuple[Tensor, Tensor]:
    """What a node adds to the residual stream as the current node, and as a target under full attention."""
    block = only_block(model)
    current = model.embed.weight[: model.nodes] if rows is None else model.embed.weight[torch.tensor(rows)]
    return current, block.project(block.qkv(block.norm1(current) if norms else current).chunk(3, dim=1)[2])


def _read_out(model: GPT, x: Tensor, norms: bool) -> Floats:
    output = model.output_matrix[: model.nodes] * (model.norm.weight if norms else 1)
    return ((x + _feed_forward(model, x, norms)) @ output.T).cpu().numpy()


@torch.no_grad()
def adjacency_weights(model: GPT, rows: Ints | None = None, *, norms: bool = True) -> Floats:
    """W^M', indexed (current node, next node): what the current node alone adds to each logit.

    Without `norms` it is the paper's formula as printed, which has no layer norm.
    """
    return _read_out(model, _inputs(model, rows, norms)[0], norms)


@torch.no_grad()
def reachability_weights(model: GPT, rows: Ints | None = None, *, norms: bool = True) -> Floats:
    """W^V', indexed (target, next node): what the target alone adds to each logit.

    `norms` is as in `adjacency_weights`.
    """
    return _read_out(model, _inputs(model, rows, norms)[1], norms)


@torch.no_grad()
def additivity(model: GPT, *, norms: bool = True) -> float:
    """Table 1: the mean cosine of FFN(target + current) and FFN(target) + FFN(current), over all pairs."""
    ffn = partial(_feed_forward, model, norms=norms)
    current, targets = _inputs(model, some_nodes(model.nodes), norms)
    alone = ffn(current)
    cosines = [
        torch.cosine_similarity(ffn(target + current), ffn(target) + alone).mean() for target in targets
    ]
    return float(torch.stack(cosines).mean())
