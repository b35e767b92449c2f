"""The paper's task: given a source and a target, write a path in a graph that the model must learn."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from alpine_core import probes
from alpine_core.data import DEGREES, Dataset, Logs, Paths, Split
from alpine_core.data.paths import Ints
from alpine_core.evaluation import attempt, judge, score
from alpine_core.evaluation.diversity import diversity, logged_share
from alpine_core.evaluation.judge import VALID
from alpine_core.evaluation.scores import affordable
from alpine_core.graphs import Graph
from alpine_core.model import StatePlanner, is_stock
from alpine_core.seeds import stream
from alpine_core.tasks.task import Task, Watcher
from alpine_core.training import MODELS, Corpus, Recipe, Trainer, make_trainer

POINTS = 12
CROP, ATTENTION_CROP = 32, 12
"""Snapshots keep the first so many nodes of W^M' and W^V', and so many positions of attention."""
MATRICES = ("trained", "tested", "observed_adjacency", "observed_reachability", "inside")


@dataclass(frozen=True, eq=False)
class PathTask(Task):
    """The task of a `RunSpec` that names a graph. Its groups are the degrees.

    Attributes:
        ordered: see `RunSpec.ordered`.
        supplied: the data set, if it is the user's own, which a run must keep.
    """

    split: Split
    paths: Paths
    ordered: bool = False
    supplied: Dataset | None = None

    models, recipe = MODELS, "fast"

    @property
    def tokens(self) -> int:
        return self.split.graph.nodes + 1

    @property
    def max_length(self) -> int:
        return self.split.max_steps + 3

    def examples(self, seed: int, device: torch.device) -> Corpus:
        return Corpus(self.paths, self.split.graph.nodes, device)

    def tests(self, seed: int) -> tuple[Ints, np.ndarray]:
        source, target = self.split.test_pairs.T
        return self.split.test_pairs, np.array(DEGREES)[self.split.degree[target, source]]

    def judge(self, prompts: Ints, answers: Ints) -> np.ndarray:
        return judge(self.split.graph, prompts, answers, self.split.max_steps) == VALID

    def answer(self, model: Any, prompts: Ints, rng: np.random.Generator) -> Ints:
        if not (isinstance(model, StatePlanner) or is_stock(model)):
            self.require_causal(model, prompts[0])
        return attempt(model, self.split, prompts, rng, whole=False)[0]

    def trainer(self, model: nn.Module, recipe: Recipe, seed: int, loss: Any = None) -> Trainer:
        """Any recipe will do; see `make_trainer`."""
        return make_trainer(model, self.paths, self.split.graph.nodes, recipe, seed, loss=loss)

    def score(self, model: Any, seed: int) -> pd.DataFrame:
        """The counts of a `Score`, which also has the kinds of error."""
        return score(model, self.split, seed).counts

    def records(self, steps: int) -> Iterable[int]:
        """Up to `POINTS`, closer together early on."""
        points = int(np.clip(steps // 16, 2, POINTS))  # a short run should not be spent on watching it
        return np.ceil(steps * np.linspace(0, 1, points) ** 2).astype(int).tolist()

    def watcher(self, steps: int, seed: int) -> Watcher:
        """`accuracy` on a sample of the test pairs, and for the stock GPT `target_attention`.

        With one layer, also the values of `separation`, and snapshots of "adjacency" (W^M'), "reachability"
        (W^V') and "attention" (the mean over heads).
        """
        trials = max(40, affordable(self.split, int(np.clip(steps, 100, 1000))))
        pairs = stream(seed, "history").choice(self.tests(seed)[0], trials)
        paths = probes.held_out_paths(self.split, trials // 4, seed)
        kinds = probes.pair_kinds(self.split, self.ordered)

        def watch(model: Any, step: int) -> dict[str, Any]:
            answers = self.answer(model, pairs, stream(seed, "history", step))
            seen: dict[str, Any] = {"accuracy": self.judge(pairs, answers).mean()}
            if not is_stock(model):
                return seen
            attention = probes.mean_attention(model, paths)
            seen["target_attention"] = attention.on_target
            if model.config.layers == 1:
                rows = np.arange(min(CROP, model.nodes))
                seen |= probes.separation(model, kinds) | {
                    "adjacency": probes.adjacency_weights(model, rows)[:, :CROP],
                    "reachability": probes.reachability_weights(model, rows)[:, :CROP],
                    "attention": attention.weights[0].mean(axis=0)[:ATTENTION_CROP, :ATTENTION_CROP],
                }
            return seen

        return watch

    def extras(self, trainer: Trainer, recipe: Recipe, seed: int) -> dict[str, float]:
        """`diversity` on test and training pairs if the recipe asks, and the objective's own `metrics`.

        For logs, also the `logged_share`, as "logged".
        """
        model, split = trainer.model, self.split
        pairs = {"test": split.test_pairs, "training": np.argwhere(split.trained.T)} if recipe.extras else {}
        found = {f"{name} diversity": diversity(model, split, each, seed) for name, each in pairs.items()}
        if isinstance(self.supplied, Logs):
            found["logged"] = logged_share(model, split, self.supplied.held_out, seed)
        return found | getattr(trainer.objective, "metrics", lambda *_: {})(model, split, seed)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The graph and the split, since a seed may give other numbers in another numpy release."""
        split = self.split
        arrays: dict[str, np.ndarray] = {name: np.packbits(getattr(split, name), axis=1) for name in MATRICES}
        arrays["adjacency"] = np.packbits(split.graph.adjacency, axis=1)
        arrays["labels"] = np.frombuffer(json.dumps(split.graph.labels).encode(), np.uint8)
        if self.supplied:
            arrays |= {"path_nodes": self.paths.nodes, "path_lengths": self.paths.lengths}
        if isinstance(logs := self.supplied, Logs):
            arrays |= {"held_out_nodes": logs.held_out.nodes, "held_out_lengths": logs.held_out.lengths}
            return {"longest": split.longest, "logs": logs.summary}, arrays
        return {"longest": split.longest}, arrays


def stored_dataset(arrays: dict[str, np.ndarray], split: Split, summary: str | None) -> Dataset:
    """The user's own data set, as `PathTask.stored` wrote it."""
    given = split.graph, Paths(arrays["path_nodes"], arrays["path_lengths"]), split.test_pairs
    if summary is None:
        return Dataset._unchecked(*given)
    held_out = Paths(arrays["held_out_nodes"], arrays["held_out_lengths"])
    return Logs._unchecked(*given, held_out=held_out, summary=summary)


def stored_split(arrays: dict[str, np.ndarray], longest: int) -> Split:
    """The split that `PathTask.stored` wrote."""
    labels = tuple(json.loads(arrays["labels"].tobytes()))
    matrices = {
        name: np.unpackbits(arrays[name], axis=1, count=len(labels)).view(bool)
        for name in ("adjacency", *MATRICES)
    }
    return Split(Graph(labels, matrices.pop("adjacency")), **matrices, longest=longest)
