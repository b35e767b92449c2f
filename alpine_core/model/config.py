"""The shape of a GPT, and its limits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import nn

from alpine_core.arguments import one_of, settle
from alpine_core.errors import require

MAX_LAYERS, MAX_WEIGHTS = 48, 200_000_000
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {"gelu": partial(nn.GELU, "tanh"), "relu": nn.ReLU}


@dataclass(frozen=True)
class ModelConfig:
    """The shape of a GPT.

    Attributes:
        nodes: the tokens are these nodes and then the end token.
        positions: rows of the position embedding. Any later position shares the last row.
        tied: whether the output matrix is the token embedding.
    """

    nodes: int
    positions: int
    layers: int = 1
    heads: int = 1
    width: int = 120
    activation: str = "gelu"
    tied: bool = True

    def __post_init__(self) -> None:
        settle(self, activation=one_of("activation", self.activation, ACTIVATIONS))
        require_shape(self.layers, self.heads, self.width)


def require_shape(layers: int, heads: int, width: int) -> None:
    """Refuse a shape that no GPT has."""
    for name, size in {"layers": layers, "heads": heads, "width": width}.items():
        require(size >= 1, f"{name} must be 1 or more, not {size}")
    require(width % heads == 0, f"{heads} heads do not divide the width, {width}")
    weights = 12 * layers * width**2
    require(
        weights <= MAX_WEIGHTS and layers <= MAX_LAYERS,
        f"the model would have {layers:,} layers and {weights:,} weights, and the limits are "
        f"{MAX_LAYERS} and {MAX_WEIGHTS:,}: lower --layers or --width",
    )
