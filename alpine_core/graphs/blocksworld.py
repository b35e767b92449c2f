"""Blocksworld as a graph (Section 6): a node is an arrangement of blocks, an edge moves one block."""

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations
from string import ascii_lowercase

import numpy as np

from alpine_core.arguments import whole
from alpine_core.errors import require
from alpine_core.graphs.graph import Graph

MAX_BLOCKS = 6  # 4,051 states; seven blocks have 37,633

State = tuple[str, ...]
"""The stacks in alphabetical order, each written from its top block down."""


def _states(blocks: int) -> list[State]:
    states = {
        tuple(sorted("".join(order[start:stop]) for start, stop in pairwise((0, *cuts, blocks))))
        for order in permutations(ascii_lowercase[:blocks])
        for count in range(blocks)
        for cuts in combinations(range(1, blocks), count)
    }
    return sorted(states, key=lambda state: (len(state), state))


def _moves(state: State) -> Iterator[State]:
    for stack in state:
        top, below = stack[0], stack[1:]
        others = [other for other in state if other != stack]
        for onto in [*others, ""] if below else others:  # "" is the table
            stacks = [other for other in others if other != onto] + [below, top + onto]
            yield tuple(sorted(filter(None, stacks)))


def blocksworld(blocks: int = 4) -> Graph:
    """The state graph of `blocks` blocks named a, b, c, ….

    A label lists the stacks, each from the top down: "ab|c|d" has a on b, with c and d on the table. As in
    the paper, the single towers come first, starting with "abcd", and the last state has every block on the
    table. The paper leaves the rest of the order open; ours is by number of stacks, then alphabetical.
    """
    blocks = whole("blocks", blocks)
    require(2 <= blocks <= MAX_BLOCKS, f"Blocksworld takes 2 to {MAX_BLOCKS} blocks, not {blocks}")
    number = {state: i for i, state in enumerate(_states(blocks))}
    adjacency = np.zeros((len(number), len(number)), bool)
    for state, i in number.items():
        adjacency[i, [number[after] for after in _moves(state)]] = True
    return Graph(tuple("|".join(state) for state in number), adjacency)
