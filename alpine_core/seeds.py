"""Independent random streams from one seed."""

import zlib

import numpy as np

from alpine_core.arguments import whole
from alpine_core.errors import require


def stream(seed: int, purpose: str, *counters: int) -> np.random.Generator:
    """The generator for one purpose, so that drawing more for one purpose never changes another."""
    seed = whole("seed", seed)
    require(seed >= 0, f"the seed must be 0 or more, not {seed}")
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *counters])
