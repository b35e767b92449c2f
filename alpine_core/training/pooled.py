"""Pooled labels: the next-token distribution of each state, counted over all the paths."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from alpine_core.data import Paths, Transitions
from alpine_core.data.paths import Ints
from alpine_core.training.logits import logits_at
from alpine_core.training.objectives import Corpus, Criterion, label_loss


class Labels:
    """Section 4's N[i, j, :] / N[i, j] for each state, on a device.

    A label is what follows that (current node, target) anywhere in the training paths, so it has no sampling
    noise, and is zero outside the observed A and R.
    """

    def __init__(self, counts: sparse.csr_array, device: torch.device) -> None:
        support = np.diff(counts.indptr)
        shares = (counts.data / np.repeat(counts.sum(1), support)).astype(np.float32)
        self.bounds, self.following, self.shares = (
            torch.from_numpy(array).to(device) for array in (counts.indptr, counts.indices, shares)
        )
        self.slots = torch.arange(support.max(), device=device)

    def of(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that may follow each state, along a new last axis, and their probabilities."""
        slot, stop = self.bounds[states, None] + self.slots, self.bounds[states + 1, None]
        inside = slot.minimum(stop - 1)
        return self.following.take(inside), self.shares.take(inside) * (slot < stop)


def chances(transitions: Transitions, power: float, arrivals: float) -> np.ndarray:
    """How often to draw each state, up to a factor.

    Args:
        power: of a state's count. It is under 1, so that rare states get their turn.
        arrivals: the share of the states that are at their target, and so must end.
    """
    chance, arrived = np.diff(transitions.visit_bounds) ** power, transitions.current == transitions.target
    chance[arrived] *= arrivals / (1 - arrivals) * chance[~arrived].sum() / chance[arrived].sum()
    return chance


class PooledTargets:
    """Prefixes of training paths, each with the `Labels` of its last state. That of `s t` is `s`.

    Args:
        whole_paths: take the labels from every position of fewer, whole paths. A 1-layer GPT gets the rest
            of a prefix for next to nothing, but a deeper one must compute all of it.
    """

    PROMPTS = 0.1
    """The share of a batch that is bare prompts."""
    SCRAMBLED = 0.8
    """The share in which random nodes replace those between the prompt and the current node.

    The way that a path has come often gives its next step away. A model that leans on this cannot start one.
    """
    ARRIVALS, POWER = 0.1, 0.6
    """See `chances`."""

    def __init__(
        self,
        paths: Paths,
        nodes: int,
        device: torch.device,
        criterion: Criterion | None = None,
        whole_paths: bool = False,
    ) -> None:
        self.criterion, self.whole_paths, self.replayable = criterion, whole_paths, criterion is None
        self.corpus, self.path_starts = Corpus(paths, nodes, device), paths.starts
        self.transitions = transitions = Transitions.count(paths, nodes)
        self.nodes, self.size = nodes, len(transitions.current)
        self.labels_a_path = round(paths.lengths.mean()) + 1
        self.totals = np.diff(transitions.visit_bounds)
        self.cumulative = np.cumsum(chances(transitions, self.POWER, self.ARRIVALS))
        state_at = np.empty_like(transitions.visits)  # for each place of `paths.nodes`
        state_at[transitions.visits] = np.repeat(np.arange(self.size, dtype=state_at.dtype), self.totals)
        self.state_at, self.labels = torch.from_numpy(state_at).to(device), Labels(transitions.counts, device)

    def draw(self, rng: np.random.Generator, batch: int) -> Ints:
        """(3, batch): a path, the length of a prefix of its sequence, and the noise that scrambles it."""
        state = np.searchsorted(self.cumulative, np.sort(rng.random(batch)) * self.cumulative[-1])
        visit = self.transitions.visits[
            self.transitions.visit_bounds[state] + rng.integers(self.totals[state])
        ]
        path = np.searchsorted(self.path_starts, visit, side="right") - 1
        length = np.where(rng.random(batch) < self.PROMPTS, 2, visit - self.path_starts[path] + 3)
        noise = rng.integers(self.nodes, size=batch) * (rng.random(batch) < self.SCRAMBLED)
        return np.stack([path, length, noise])[:, rng.permutation(batch)]

    def prefixes(self, path: Tensor, length: Tensor, noise: Tensor) -> Tensor:
        """The padded tokens of the prefixes, scrambled where `noise` is not zero."""
        rows, columns = self.corpus.rows(path)[:, :-1], self.corpus.columns[:-1]
        between = (columns >= 2) & (columns < length[:, None] - 1)
        return torch.where(between, (rows + noise[:, None] * (columns - 1)) % self.nodes, rows)

    def targets(self, path: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that may follow each prefix, along a new last axis, and their probabilities."""
        start = self.corpus.starts[path]
        state = self.state_at[start - 3 * path + (length - 3).clamp(min=0)]
        (following, shares), prompt = self.labels.of(state), length[..., None] == 2
        labels = torch.where(prompt, self.corpus.tokens[start, None], following)
        return labels, torch.where(prompt, self.labels.slots == 0, shares)

    def loss(self, model: nn.Module, indices: Tensor) -> Tensor:
        """See `Objective`."""
        if self.whole_paths:
            return self._loss_on_whole_paths(model, indices)
        path, length, noise = indices
        logits, index = logits_at(model, self.prefixes(path, length, noise), length, last=True)
        return label_loss(logits, index, *self.targets(path, length), self.criterion)

    def _loss_on_whole_paths(self, model: nn.Module, indices: Tensor) -> Tensor:
        """Where paths are long, and so few, prefixes cut down to `s t current` join them."""
        whole = -(-indices.shape[1] // self.labels_a_path)
        path, length, _ = indices[:, : max(whole, indices.shape[1] // 6)].clone()
        length[:whole] = self.corpus.lengths[path[:whole]] - 1
        tokens, ends = self.corpus.rows(path)[:, :-1], length[:, None].clone()
        tokens[whole:, 2:3] = tokens[whole:].gather(1, ends[whole:] - 1)
        ends[whole:].clamp_(max=3)
        seen = self.corpus.columns[1:]  # the length of the prefix at each position
        labels, weights = self.targets(path[:, None], torch.where(seen < ends, seen, length[:, None]))
        weights = weights * ((seen >= 2) & (seen <= ends))[..., None]  # (batch, length, choices)
        return label_loss(*logits_at(model, tokens, ends[:, 0]), labels, weights, self.criterion)
