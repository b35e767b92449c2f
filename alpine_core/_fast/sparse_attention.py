"""Softmax attention over a list of (query, key) links, on a CPU, with no arithmetic on any other pair."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from alpine_core.data.paths import Ints


@dataclass(frozen=True)
class Links:
    """Who attends to whom in one layer. Each head has its own copy of every row, head after head.

    Attributes:
        keep: the input row of each query, which is also its residual; None where every row is a query.
        query: the query of each link. Links are ordered by query.
        key: the key of each link.
        bounds: query r owns links `bounds[r] : bounds[r + 1]`.
        by_key: the links ordered by key.
        key_bounds: like `bounds`, for that order.
    """

    keep: Tensor | None
    query: Tensor
    key: Tensor
    bounds: Tensor
    by_key: Tensor
    key_bounds: Tensor

    @classmethod
    def build(cls, keep: Ints | None, keys: Ints, counts: Ints, rows: int, heads: int) -> Links:
        """Query r attends to the next `counts[r]` of `keys`, which are numbers of the `rows` input rows."""

        def each_head(numbers: Ints, stride: int) -> Tensor:
            return torch.from_numpy((numbers + stride * np.arange(heads)[:, None]).ravel())

        def bounds(sizes: Ints) -> Tensor:
            return torch.from_numpy(np.concatenate([[0], np.cumsum(np.tile(sizes, heads))]))

        return cls(
            keep=None if keep is None else torch.from_numpy(keep),
            query=each_head(np.repeat(np.arange(len(counts)), counts), len(counts)),
            key=each_head(keys, rows),
            bounds=bounds(counts),
            by_key=each_head(np.argsort(keys.astype(np.min_scalar_type(rows)), kind="stable"), len(keys)),
            key_bounds=bounds(np.bincount(keys, minlength=rows)),
        )

    def dots(self, per_query: Tensor, per_key: Tensor) -> Tensor:
        """The dot product across each link."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            pattern = torch.sparse_csr_tensor(
                self.bounds, self.key, per_key.new_zeros(len(self.key)), (len(per_query), len(per_key))
            )
        return torch.sparse.sampled_addmm(pattern, per_query, per_key.T, beta=0).values()

    def sum_keys(self, weights: Tensor, per_key: Tensor) -> Tensor:
        """For each query, the weighted sum over its keys."""
        return embedding_bag(self.key, per_key, self.bounds[:-1], mode="sum", per_sample_weights=weights)

    def sum_queries(self, weights: Tensor, per_query: Tensor) -> Tensor:
        """For each key, the weighted sum over the queries that attend to it."""
        query, weights = self.query.index_select(0, self.by_key), weights.index_select(0, self.by_key)
        return embedding_bag(query, per_query, self.key_bounds[:-1], mode="sum", per_sample_weights=weights)

    def over_query(self, values: Tensor, reduce: str) -> Tensor:
        """At each link, the "sum" or "amax" of `values` over the links of its query."""
        totals = values.new_full([len(self.bounds) - 1], 0 if reduce == "sum" else -torch.inf)
        totals.scatter_reduce_(0, self.query, values, reduce)
        return totals.index_select(0, self.query)


class _SparseAttention(torch.autograd.Function):
    """Autograd would copy a whole row for every link; these sums read the rows where they lie."""

    @staticmethod
    def forward(ctx: Any, qkv: Tensor, links: Links) -> Tensor:
        _, _, heads, size = qkv.shape
        precise = torch.promote_types(qkv.dtype, torch.float32)
        q, k, v = qkv.permute(1, 2, 0, 3).to(precise, memory_format=torch.contiguous_format)
        if links.keep is not None:
            q = q.index_select(1, links.keep)
        q, k, v = (x.reshape(-1, size).contiguous() for x in (q, k, v))
        scores = links.dots(q, k) * size**-0.5
        weights = (scores - links.over_query(scores, "amax")).exp_()
        weights /= links.over_query(weights, "sum")
        ctx.save_for_backward(q, k, v, weights)
        ctx.links, ctx.shape = links, qkv.shape
        mixed = links.sum_keys(weights, v).view(heads, -1, size).transpose(0, 1)
        return mixed.to(qkv.dtype, memory_format=torch.contiguous_format).flatten(1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        q, k, v, weights = ctx.saved_tensors
        links, (rows, _, heads, size) = ctx.links, ctx.shape
        result = grad.new_empty(ctx.shape)
        grad = grad.reshape(-1, heads, size).transpose(0, 1)
        grad = grad.to(q.dtype, memory_format=torch.contiguous_format).reshape(-1, size).contiguous()
        scores = weights * links.dots(grad, v)
        scores = (scores - weights * links.over_query(scores, "sum")) * size**-0.5
        dq = links.sum_keys(scores, k).view(heads, -1, size).transpose(0, 1)
        if links.keep is not None:
            dq = dq.new_zeros(rows, heads, size).index_add_(0, links.keep, dq.contiguous())
        result[:, 0] = dq
        result[:, 1] = links.sum_queries(scores, q).view(heads, rows, size).transpose(0, 1)
        result[:, 2] = links.sum_queries(weights, grad).view(heads, rows, size).transpose(0, 1)
        return result, None


def sparse_attention(qkv: Tensor, links: Links) -> Tensor:
    """Eq. 1 for each head: (rows, 3, heads, head width) -> (queries, width)."""
    with torch.autocast("cpu", enabled=False):
        return _SparseAttention.apply(qkv, links)
