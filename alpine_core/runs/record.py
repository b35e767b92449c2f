"""A finished run, and the files that hold it. Nothing in them is pickled.

| file | holds |
|---|---|
| run.json | format, spec, score, history, provenance, and a checksum of each file, itself included |
| data.npz | the graph, the split and the observed matrices; the training paths too, if the user gave them |
| weights.safetensors | the model; a run kept for its metrics alone has none |
| snapshots.npz | see `History`; kept with the weights |
"""

from __future__ import annotations

import hashlib
import io
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch

from alpine_core.data import Dataset, Paths, Split
from alpine_core.errors import InputError, require
from alpine_core.evaluation import Plan, Score, plan
from alpine_core.graphs import Graph
from alpine_core.runs.spec import RunSpec

FORMAT = 1
MANIFEST, DATA, WEIGHTS, SNAPSHOTS = "run.json", "data.npz", "weights.safetensors", "snapshots.npz"
_MATRICES = ("trained", "tested", "observed_adjacency", "observed_reachability", "inside")

Files = dict[str, bytes]


def encode(
    spec: RunSpec,
    split: Split,
    score: Score,
    history: list[dict[str, float]],
    provenance: dict[str, Any],
    model: Any | None,
    snapshots: dict[str, np.ndarray],
    extras: dict[str, float] | None = None,
) -> Files:
    """The files of a run. Without a `model` they hold its metrics alone."""
    data = {name: np.packbits(getattr(split, name), axis=1) for name in _MATRICES}
    data["adjacency"] = np.packbits(split.graph.adjacency, axis=1)
    data["labels"] = np.frombuffer(json.dumps(split.graph.labels).encode(), np.uint8)
    if spec.dataset:
        data |= {"path_nodes": spec.dataset.paths.nodes, "path_lengths": spec.dataset.paths.lengths}  # type: ignore[dict-item]
    files = {DATA: _npz(data)}
    if model is not None:
        files |= {WEIGHTS: safetensors.torch.save(model.state_dict()), SNAPSHOTS: _npz(snapshots)}
    manifest = {
        "format": FORMAT,
        "spec": spec.settings,
        "longest": split.longest,
        "score": _columns(score.counts),
        "history": _columns(pd.DataFrame(history)),
        "provenance": provenance,
        **({"extras": extras} if extras else {}),
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    return files | {MANIFEST: (json.dumps(manifest | {"checksum": _checksum(manifest)}) + "\n").encode()}


def _npz(arrays: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **dict(sorted(arrays.items())))
    return buffer.getvalue()


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        str(name): json.loads(table[name].to_json(orient="records", double_precision=5)) for name in table
    }


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def open_run(folder: str | Path | Run) -> Run:
    """Read the run in `folder`. One that is damaged, or from a newer format, is refused by name."""
    if isinstance(folder, Run):
        return folder
    require(
        isinstance(folder, str | os.PathLike), f"expected a run or its folder, not {type(folder).__name__}"
    )
    folder = Path(folder).expanduser()
    require(folder.is_dir(), f"{folder}: no such run folder")
    for inner in [] if (folder / MANIFEST).exists() else sorted(folder.glob(f"*/{MANIFEST}"))[:1]:
        raise InputError(f"{folder}: this is a store of runs; name one of them, such as {inner.parent}")

    def damaged(cause: str) -> InputError:
        return InputError(f"{folder}: not a whole run: {cause}")

    def read(name: str) -> bytes:
        if not (folder / name).is_file():
            raise damaged(f"{name} is missing")
        return (folder / name).read_bytes()

    content = read(MANIFEST)
    try:
        manifest = json.loads(content)
        version = int(manifest["format"])
    except (ValueError, KeyError, TypeError):
        raise damaged(f"{MANIFEST} cannot be read") from None
    require(
        version <= FORMAT, f"{folder}: the run has format {version}, newer than {FORMAT}: upgrade alpine-core"
    )
    if manifest.pop("checksum", None) != _checksum(manifest):
        raise damaged(f"{MANIFEST} fails its checksum")
    files = {name: read(name) for name in manifest["sha256"]}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest["sha256"][name]:
            raise damaged(f"{name} fails its checksum")
    return Run(folder, manifest, files)


@dataclass(frozen=True, eq=False)
class Run:
    """A trained planner with its own graph, split and scores.

    Attributes:
        folder: where it is stored.
        cached: False if the call that returned it has just trained it.
    """

    folder: Path
    _manifest: dict[str, Any] = field(repr=False)
    _files: Files = field(repr=False)
    cached: bool = True

    def _arrays(self, name: str) -> dict[str, np.ndarray]:
        return dict(np.load(io.BytesIO(self._files[name])))

    @property
    def settings(self) -> dict[str, Any]:
        """The spec as stored; see `RunSpec.settings`."""
        return self._manifest["spec"]

    @cached_property
    def spec(self) -> RunSpec:
        """What makes this run."""
        dataset = None
        if "dataset" in self.settings:
            data = self._arrays(DATA)
            dataset = Dataset._unchecked(
                self.graph, Paths(data["path_nodes"], data["path_lengths"]), self.split.test_pairs
            )
        return RunSpec.from_settings(self.settings, self.graph, dataset)

    @cached_property
    def split(self) -> Split:
        """The graph, test pairs and observed matrices that it was trained and scored with."""
        data = self._arrays(DATA)
        labels = tuple(json.loads(data["labels"].tobytes()))
        adjacency, *matrices = (
            np.unpackbits(data[name], axis=1, count=len(labels)).view(bool)
            for name in ("adjacency", *_MATRICES)
        )
        return Split(
            Graph(labels, adjacency),
            **dict(zip(_MATRICES, matrices, strict=True)),
            longest=self._manifest["longest"],
        )

    @property
    def graph(self) -> Graph:
        """Its graph."""
        return self.split.graph

    @cached_property
    def dataset(self) -> Dataset:
        """Its data with the training paths, which are sampled again and checked against the stored split."""
        dataset = self.spec.make_dataset()
        require(
            all(
                np.array_equal(getattr(dataset.split, name), getattr(self.split, name)) for name in _MATRICES
            ),
            f"{self.folder}: this numpy release samples other paths than the run was trained on",
        )
        return dataset

    @cached_property
    def score(self) -> Score:
        """Its counts on the test pairs."""
        return Score(pd.DataFrame(self._manifest["score"]))

    @property
    def accuracy(self) -> float:
        """Its share of valid paths on the test pairs."""
        return self.score.accuracy

    @property
    def history(self) -> pd.DataFrame:
        """Loss, accuracy and probe values over training; see `History`."""
        return pd.DataFrame(self._manifest["history"], dtype=float).astype({"step": int})

    @property
    def provenance(self) -> dict[str, Any]:
        """How it was made: `train_seconds`, `steps`, `batch`, `device`, `precision`, `commit`, `versions`."""
        return self._manifest["provenance"]

    @property
    def extras(self) -> dict[str, float]:
        """See `measure_extras`. Empty unless the recipe asks for them."""
        return self._manifest.get("extras", {})

    @property
    def has_weights(self) -> bool:
        """False for a run that was kept for its metrics alone."""
        return WEIGHTS in self._files

    def _require_weights(self) -> None:
        require(
            self.has_weights, f"{self.folder}: stored without weights; get_run(run.spec) trains them again"
        )

    @cached_property
    def model(self) -> Any:
        """The trained planner, on the CPU: a `GPT`, unless the spec names another model."""
        self._require_weights()
        model = self.spec.make_model(self.graph.nodes, self.split.longest)
        model.load_state_dict(safetensors.torch.load(self._files[WEIGHTS]))
        return model

    @cached_property
    def snapshots(self) -> dict[str, np.ndarray]:
        """Cropped W^M', W^V' and attention for each row of `history`; see `History`."""
        self._require_weights()
        return {name: frames.astype(np.float32) for name, frames in self._arrays(SNAPSHOTS).items()}

    def plan(self, source: object, target: object, seed: int = 0, temperature: float = 1.0) -> Plan:
        """Sample a path between two nodes, given by label, and judge it."""
        return self.plan_all([(source, target)], seed, temperature)[0]

    def plan_all(
        self, pairs: Iterable[tuple[object, object]], seed: int = 0, temperature: float = 1.0
    ) -> list[Plan]:
        """`plan` for many (source, target) pairs at once."""
        return plan(self.model, self.split, pairs, seed, temperature)
