"""`RunSpec`: all that makes a run, and the name that follows from it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from alpine_core.arguments import one_of, settle
from alpine_core.data import Dataset, make_dataset
from alpine_core.data.dataset import REVISION
from alpine_core.data.samplers import SAMPLERS
from alpine_core.errors import require
from alpine_core.graphs import Graph
from alpine_core.graphs.random import EDGE_PROB
from alpine_core.graphs.reading import as_graph
from alpine_core.graphs.source import GraphSource
from alpine_core.model.gpt import require_shape
from alpine_core.runs.migration import stored_recipe
from alpine_core.training import MODELS, RECIPES, Recipe
from alpine_core.training.models import paired

BLOCKSWORLD = {"train_fraction": 0.8, "paths": 50_000, "sampler": "self-avoiding"}
"""Section 6's protocol."""


@dataclass(frozen=True, eq=False, repr=False)
class RunSpec:
    """One training run. Give `nodes`, `blocks`, `graph` or `dataset`; all else has a default.

    Two specs are equal when they have the same `name`.

    Attributes:
        nodes: a random DAG of this size.
        edge_prob: its edge probability; 0.1 by default.
        shuffled: whether its labels are dealt at random.
        blocks: Blocksworld with this many blocks. The data then defaults to Section 6's protocol.
        graph: a `Graph`, or anything that `read_graph` takes.
        dataset: a graph with its own training paths and test pairs.
        train_fraction: with `paths` and `sampler`, see `make_dataset`; 0.5 by default.
        model: a key of `MODELS`.
        recipe: a key of `RECIPES`, or a `Recipe`.
        steps: in place of the recipe's own.
        seed: of the random graph, the data, the first weights, the batches and the scoring.
        revision: of the code that makes the data.
    """

    nodes: int | None = None
    edge_prob: float | None = None
    shuffled: bool = False
    blocks: int | None = None
    graph: Graph | None = None
    dataset: Dataset | None = None
    train_fraction: float | None = None
    paths: int | None = None
    sampler: str | None = None
    model: str = "gpt"
    layers: int = 1
    heads: int = 1
    width: int = 120
    recipe: str | Recipe = "fast"
    steps: int | None = None
    seed: int = 0
    revision: int = REVISION

    def __post_init__(self) -> None:
        settle(
            self,
            graph=None if self.graph is None else as_graph(self.graph),
            model=one_of("model", self.model, MODELS),
            recipe=self.recipe if isinstance(self.recipe, Recipe) else one_of("recipe", self.recipe, RECIPES),
            sampler=None if self.sampler is None else one_of("sampler", self.sampler, SAMPLERS),
        )
        require(
            isinstance(self.dataset, Dataset | None), f"expected a Dataset, not {type(self.dataset).__name__}"
        )
        require(not (self.graph and self.dataset), "give a graph or a data set, not both")
        require(self.dataset is None or len(self.dataset.test_pairs), "the data set has no test pairs")
        require(
            self.dataset is None or (self.train_fraction, self.paths, self.sampler) == (None, None, None),
            "--train-fraction, --paths and --sampler do not apply to training paths that you supply",
        )
        require(0 <= self.seed < 2**63, f"the seed must be from 0 to 2^63 - 1, not {self.seed}")
        require_shape(self.layers, self.heads, self.width)
        model, recipe = paired(self.model, self.recipe)
        settle(self, model=model, recipe=recipe)
        require(
            self.model == "gpt" or (self.layers, self.heads, self.width) == (1, 1, RunSpec.width),
            f"--layers, --heads and --width shape a GPT, not the {self.model} planner",
        )
        _ = self.source, self.full_recipe  # each checks itself

    @property
    def source(self) -> GraphSource:
        """Where the graph comes from."""
        graph = self.dataset.graph if self.dataset else self.graph
        return GraphSource(self.nodes, self.edge_prob, self.shuffled, self.blocks, graph)

    @property
    def full_recipe(self) -> Recipe:
        """The recipe as data, with `steps` applied."""
        recipe = RECIPES[self.recipe] if isinstance(self.recipe, str) else self.recipe
        return recipe if self.steps is None else replace(recipe, steps=self.steps)

    @property
    def ordered(self) -> bool:
        """Whether edges can only go from lower to higher numbers, as in the paper's random DAGs."""
        return self.nodes is not None and not self.shuffled

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The spec as JSON data, with defaults filled in and a digest in place of supplied data.

        What is None or False is left out, so that a new optional field changes no existing name.
        """
        defaults: dict[str, Any] = {} if self.dataset else {"train_fraction": 0.5}
        if self.nodes is not None:
            defaults["edge_prob"] = EDGE_PROB
        if self.blocks is not None:
            defaults |= BLOCKSWORLD
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        settings |= {
            "graph": self.graph and _digest(self.graph),
            "dataset": self.dataset and _digest(self.dataset),
            "recipe": {key: value for key, value in asdict(self.full_recipe).items() if value is not None},
            "steps": None,
        }
        settings = defaults | {k: v for k, v in settings.items() if v is not None and v is not False}
        return json.loads(json.dumps(settings, sort_keys=True))

    @classmethod
    def from_settings(cls, settings: dict[str, Any], graph: Graph, dataset: Dataset | None) -> RunSpec:
        """The spec that has these `settings`, given the data that their digests stand for."""
        given: dict[str, Any] = {
            "recipe": stored_recipe(settings["recipe"]),
            "shuffled": bool(settings.get("shuffled")),
            "graph": graph if "graph" in settings else None,
            "dataset": dataset,
        }
        return cls(**settings | given)

    @cached_property
    def name(self) -> str:
        """A readable start, and a hash of `settings`."""
        source = f"dag{self.nodes}" if self.nodes else f"blocks{self.blocks}" if self.blocks else "graph"
        shape = f"{self.layers}l{self.heads}h{self.width}d" if self.model == "gpt" else self.model
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode()).hexdigest()[:12]
        return f"{source}-{shape}-{self.full_recipe.name}-s{self.seed}-{digest}"

    def make_dataset(self) -> Dataset:
        """The graph, training paths and test pairs of this run."""
        require(
            self.revision == REVISION, f"this release cannot rebuild the data of revision {self.revision}"
        )
        if self.dataset:
            return self.dataset
        settings = self.settings
        return make_dataset(
            self.source.make(self.seed),
            settings["train_fraction"],
            settings.get("paths"),
            settings.get("sampler"),
            self.seed,
        )

    def make_model(self, nodes: int, longest: int) -> Any:
        """The untrained `Planner` module, for `nodes` nodes and training paths of up to `longest` steps."""
        shape = (self.layers, self.heads, self.width)
        return MODELS[self.model](nodes, longest, shape, self.full_recipe, self.seed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunSpec) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"RunSpec({self.name})"


def _digest(data: Graph | Dataset) -> str:
    graph = data if isinstance(data, Graph) else data.graph
    digest = hashlib.sha256(json.dumps(graph.labels).encode())
    arrays: list[np.ndarray] = [np.argwhere(graph.adjacency)]
    if isinstance(data, Dataset):
        arrays += [data.paths.lengths, data.paths.nodes, data.split.test_pairs]
    for array in arrays:
        digest.update(f"{array.shape}".encode() + array.astype("<i2").tobytes())
    return digest.hexdigest()
