"""The loss of the `fast` recipe: rows of states that share a target, each with its pooled label."""

import numpy as np
import torch
from torch import Tensor, nn

from alpine_core.data import Paths, Transitions
from alpine_core.data.paths import Ints
from alpine_core.training.hints import THIN, with_hints
from alpine_core.training.logits import logits_at
from alpine_core.training.objectives import Criterion, label_loss
from alpine_core.training.pooled import Labels, chances
from alpine_core.training.settings import HELD


class PooledStates:
    """Rows `s t c1 c2 …`, where each (c, t) is a state of the training paths, and has its `Labels`.

    The nodes of a row are drawn separately, and make no path. The way that a path has come often gives its
    next step away, and a model that leans on this cannot start one. Every position but the first has a label,
    so little is computed in vain at any depth. That of `s t` is `s`. Thin data also gets `with_hints`.
    """

    STATES = 5
    """In a row."""
    LONG, LONG_SHARE = 24, 0.25
    """If a path has more steps than this, this share of the batches has rows as long.

    Otherwise attention to the target thins out over more nodes than it ever met in training.
    """
    ARRIVALS, POWER = 0.1, 0.5
    """See `chances`."""
    RANDOM_SOURCES = 0.2
    """The share of rows whose source is any node, and not c1. Few pairs could be learned one by one."""
    STRICTNESS = 50
    """The last weight of the probability outside the labels, against 1 for the cross-entropy.

    Cross-entropy hedges, and a sampled answer fails on one stray step. But this term gives no gradient to a
    state that is quite wrong, so it comes in only as the rates fall.
    """
    PATH_EXCESS, LABEL_EXCESS = 8, 0.8
    """The `goal` is above the labels' entropy by at most these nats, over a whole path and for one label."""

    def __init__(
        self, paths: Paths, nodes: int, device: torch.device, criterion: Criterion | None = None
    ) -> None:
        transitions = Transitions.count(paths, nodes)
        self.nodes, self.size = nodes, len(transitions.current)
        self.criterion, self.longest = criterion, paths.longest
        self.replayable = criterion is None and self.longest <= self.LONG
        chance = chances(transitions, self.POWER, self.ARRIVALS)
        states = transitions.current, transitions.target, transitions.counts, chance
        self.current, target, counts, chance = with_hints(*states) if self.size < THIN * nodes else states
        self.labels = Labels(counts, device)
        self.cumulative = np.cumsum(np.append(0, chance))
        self.target_bounds = self.cumulative[np.searchsorted(target, np.arange(nodes + 2))]
        self.progress = torch.zeros((), device=device)
        steps = max(58 + 0.75 * self.size**0.5, nodes / 2)  # few states or not, each node is a token to learn
        self.workload = round(steps), min(1024, round(32 * self.size ** (1 / 3)))
        shares, firsts = self.labels.shares.cpu().numpy(), counts.indptr[:-1]
        entropy = np.average(np.add.reduceat(-shares * np.log(shares), firsts), weights=chance)
        self.excess = min(self.LABEL_EXCESS, self.PATH_EXCESS / paths.lengths.mean())
        self.goal = float(entropy * self.STATES / (self.STATES + 1) + self.excess)  # `s t` has no entropy

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """(rows, 2 + 2 × length), for `batch` states: a row's tokens, and then the numbers of its states."""

        def spread(*shape: int) -> np.ndarray:  # from 0 to 1, evenly along the last axis, for less noise
            return (np.arange(shape[-1]) + rng.random(shape)) / shape[-1]

        long = self.longest > self.LONG and rng.random() < self.LONG_SHARE
        length = min(self.longest, -(-batch // 4)) if long else self.STATES
        rows, bounds = -(-batch // length), self.target_bounds
        target = np.searchsorted(bounds, spread(rows) * bounds[-1], side="right")[:, None] - 1
        shares = rng.permuted(spread(rows, length), axis=1)
        places = bounds[target] + shares * (bounds[target + 1] - bounds[target])
        states = np.searchsorted(self.cumulative, places, side="right") - 1
        current, random = self.current[states], rng.random((rows, 1)) < self.RANDOM_SOURCES
        random |= current[:, :1] == self.nodes  # a hint hides it
        source = np.where(random, rng.integers(self.nodes, size=(rows, 1)), current[:, :1])
        return np.hstack([source, target, current, states])

    def loss(self, model: nn.Module, indices: Tensor) -> Tensor:
        """See `Objective`."""
        tokens = indices[:, : indices.shape[1] // 2 + 1]
        logits, index = logits_at(model, tokens, torch.full_like(tokens[:, 0], tokens.shape[1]))
        log_probs = logits.log_softmax(-1, dtype=torch.promote_types(logits.dtype, torch.float32))
        fit, outside = self.terms(logits, log_probs, index[:, 1:], indices)
        strictness = self.STRICTNESS * ((self.progress - HELD).clamp(min=0) / (1 - HELD)) ** 2
        return (fit + strictness * outside) / (1 + strictness)

    def terms(self, logits: Tensor, log_probs: Tensor, index: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The mean cross-entropy, or `criterion`, and the mean probability outside the labels."""
        labels, weights = self.labels.of(rows[:, index.shape[1] + 1 :])  # (rows, states, choices)
        labels = torch.cat([rows[:, :1, None].expand_as(labels[:, :1]), labels], 1)
        weights = torch.cat([(self.labels.slots == 0).expand_as(weights[:, :1]), weights], 1)
        entries = index[..., None] * logits.shape[1] + labels
        log_probs = log_probs.flatten().gather(0, entries.flatten()).view_as(entries)
        if self.criterion is None:
            fit = -(log_probs * weights).sum(-1).mean()
        else:
            fit = label_loss(logits, index, labels, weights, self.criterion)
        return fit, 1 - (log_probs.exp() * (weights > 0)).sum(-1).mean()
