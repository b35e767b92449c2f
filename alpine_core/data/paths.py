"""Many paths in two flat arrays, and their form as tokens."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alpine_core.errors import require

Ints = NDArray[np.integer]

GROUP_NODES = 1 << 21


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start : start + length`, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths `s … t` as node numbers, end to end in `nodes`; `lengths` counts the nodes of each."""

    nodes: Ints
    lengths: Ints

    @classmethod
    def of(cls, paths: Iterable[Sequence[int]]) -> Paths:
        """Collect paths given as lists of node numbers."""
        paths = list(paths)
        given = np.array([node for path in paths for node in path])
        require(
            given.dtype.kind in "iuf" and np.array_equal(given, given.astype(np.int16)),
            "a path is a list of node numbers; Graph.index gives the number of a name",
        )
        return cls(given.astype(np.int16), np.array([len(path) for path in paths], np.int32))

    @classmethod
    def join(cls, parts: Sequence[Paths]) -> Paths:
        """The paths of all the parts, in order."""
        return cls(np.concatenate([p.nodes for p in parts]), np.concatenate([p.lengths for p in parts]))

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[list[int]]:
        for start, length in zip(self.starts, self.lengths, strict=True):
            yield self.nodes[start : start + length].tolist()

    def take(self, which: Ints) -> Paths:
        """The paths with these numbers."""
        return Paths(self.nodes[spans(self.starts[which], self.lengths[which])], self.lengths[which])

    def by_target(self) -> list[Ints]:
        """The paths' numbers, in groups of about `GROUP_NODES` nodes that cover rising ranges of targets.

        Work on one group at a time needs little memory beside that of the paths.
        """
        targets = self.targets
        group = (np.cumsum(np.bincount(targets, self.lengths)) // GROUP_NODES)[targets]
        return [np.flatnonzero(group == each) for each in np.unique(group)]

    @cached_property
    def starts(self) -> Ints:
        """Where each path starts in `nodes`."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def sources(self) -> Ints:
        """The first node of each path."""
        return self.nodes[self.starts]

    @property
    def targets(self) -> Ints:
        """The last node of each path."""
        return self.nodes[self.starts + self.lengths - 1]

    @property
    def longest(self) -> int:
        """The steps of the longest path."""
        return int(self.lengths.max()) - 1

    def tokens(self, end: int) -> tuple[Ints, Ints]:
        """The sequences `s t s … t end`, end to end, and where each starts. A node's token is its number."""
        starts = self.starts + 3 * np.arange(len(self))
        tokens = np.full(len(self.nodes) + 3 * len(self), end, np.int16)
        on_path = np.ones(len(tokens), bool)
        on_path[starts] = on_path[starts + 1] = on_path[starts + self.lengths + 2] = False
        tokens[starts], tokens[starts + 1], tokens[on_path] = self.sources, self.targets, self.nodes
        return tokens, starts

    def padded(self, end: int) -> Ints:
        """The sequences of `tokens`, one a row, filled up with `end`."""
        rows = np.full((len(self), self.longest + 4), end)
        rows[np.arange(rows.shape[1]) < self.lengths[:, None] + 3] = self.tokens(end)[0]
        return rows
