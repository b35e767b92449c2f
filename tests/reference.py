"""Slow, plain versions of the core's fast code, written from the paper's equations and definitions."""

import math

import numpy as np
import torch
from hypothesis import strategies as st

from alpine_core.graphs import Graph
from alpine_core.training import make_trainer


def logits(model, tokens):
    """Section 2.1 with the authors' choices, on a padded batch, using nothing of `model` but its weights."""
    config, w = model.config, dict(model.named_parameters())
    length, size = tokens.shape[1], config.width // config.heads

    def norm(x, name):
        centred = x - x.mean(-1, keepdim=True)
        return centred / (centred.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt() * w[f"{name}.weight"]

    def activation(x):
        if config.activation == "relu":
            return x.clamp(min=0)
        return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))

    x = (
        w["embed.weight"][tokens]
        + w["position.weight"][[min(p, config.positions - 1) for p in range(length)]]
    )
    causal = torch.full((length, length), -math.inf).triu(1)
    for block in (f"blocks.{layer}" for layer in range(config.layers)):
        q, k, v = (norm(x, f"{block}.norm1") @ part.T for part in w[f"{block}.qkv.weight"].chunk(3))
        heads = [
            (qh @ kh.mT / math.sqrt(size) + causal).softmax(-1) @ vh
            for qh, kh, vh in zip(q.split(size, -1), k.split(size, -1), v.split(size, -1), strict=True)
        ]
        x = x + torch.cat(heads, -1) @ w[f"{block}.project.weight"].T
        x = (
            x
            + activation(norm(x, f"{block}.norm2") @ w[f"{block}.up.weight"].T) @ w[f"{block}.down.weight"].T
        )
    return norm(x, "norm") @ w["embed.weight" if config.tied else "output.weight"].T


def scrambled(model, seed=0):
    """`model` with large random weights, under which attention is far from uniform and every part matters."""
    generator = torch.Generator().manual_seed(seed)
    for weight in model.parameters():
        torch.nn.init.normal_(
            weight, float(weight.ndim == 1), 1.5 / model.config.width**0.5, generator=generator
        )
    return model


@st.composite
def graphs(draw, max_nodes=12):
    """A DAG or a cyclic graph, in no particular order, with a path of two steps that no edge cuts short."""
    nodes, rng = draw(st.integers(3, max_nodes)), np.random.default_rng(draw(st.integers(0, 2**32)))
    adjacency = rng.random((nodes, nodes)) < draw(st.sampled_from([0.1, 0.25, 0.5]))
    adjacency[0, 1], adjacency[1, 2], adjacency[0, 2] = True, True, False
    np.fill_diagonal(adjacency, False)
    if draw(st.booleans()):
        adjacency = np.triu(adjacency)
    order = rng.permutation(nodes)
    return Graph(tuple(f"n{i}" for i in range(nodes)), adjacency[np.ix_(order, order)])


def trainer_for(spec, device="cpu", dtype=torch.float32):
    data = spec.make_dataset()
    model = spec.make_model(data.graph.nodes, data.paths.longest).to(device)
    return make_trainer(model, data.paths, data.graph.nodes, spec.full_recipe, spec.seed, dtype), data
