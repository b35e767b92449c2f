"""A model's logits as Q-values, beside the A + R - 1 that Q-learning with a process reward should find."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from alpine_core.data.paths import Ints
from alpine_core.graphs import Graph
from alpine_core.model import Cache, Planner

STEP_KINDS = ("neither", "edge only", "reaches only", "edge and reaches")
"""Of a step i -> k towards t, by A[i, k] + 2 R[t, k]."""


@torch.no_grad()
def q_values(model: Planner, graph: Graph, pairs: Ints, q_of: Callable[[Tensor], Tensor]) -> dict[str, float]:
    """`q_of` the logits after `s t s`, for each row (s, t) of `pairs` and each next node.

    Returns:
        Their mean for each of `STEP_KINDS` that occurs, and "error", their root mean square distance from
        A + R - 1.
    """
    prefixes = torch.from_numpy(pairs[:, [0, 1, 0]].astype(np.int64))
    values = q_of(model.next_logits(prefixes, Cache()))[:, :-1].cpu().numpy()
    edge, reaches = graph.adjacency[pairs[:, 0]].astype(int), graph.reachability[pairs[:, 1]]
    kind = edge + 2 * reaches
    means = {STEP_KINDS[code]: float(values[kind == code].mean()) for code in np.unique(kind)}
    return means | {"error": float(np.sqrt(np.mean((values - (edge + reaches - 1)) ** 2)))}
