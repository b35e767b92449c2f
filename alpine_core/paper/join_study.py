"""Join-chain networks trained on the paper's example: the designs, and the file of their scores."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import pandas as pd
from filelock import FileLock

from alpine_core import logic
from alpine_core.errors import InputError, require
from alpine_core.evaluation import over_graphs
from alpine_core.files import write_whole
from alpine_core.paper.claim import NotRun
from alpine_core.runs import PUBLISHED, Store
from alpine_core.runs.execute import Progress
from alpine_core.runs.provenance import provenance

REVISION = 1
"""Raised whenever a change to the network, the example or its worlds alters the results."""
RECORDS = 8
"""How often in training a network is scored."""


@dataclass(frozen=True)
class Design:
    """The heads of each layer, whether layers skip, and the relations given to attention."""

    heads: tuple[int, ...]
    skip: bool = True
    known: tuple[str, ...] = ()

    def __str__(self) -> str:
        notes = ["no skip"] * (not self.skip) + [f"{' '.join(self.known)} given"] * bool(self.known)
        return ", ".join([f"{'+'.join(map(str, self.heads)) or 'no'} heads", *notes])

    def network(self, seed: int) -> logic.JoinChainNetwork:
        """Untrained. A known relation goes to the head that the compiler would give it."""
        known = {
            (layer, head): join.links[0].relation
            for layer, joins in enumerate(logic.normal_form(logic.EXAMPLE).plan())
            for head, join in enumerate(joins)
            if join.links[0].relation.name in self.known
        }
        return logic.JoinChainNetwork(logic.FEATURES, self.heads, skip=self.skip, known=known, seed=seed)


LAYERS, HEADS = (1, 2, 3), (1, 2, 3, 4)
GRID = {(layers, heads): Design((heads,) * layers) for layers in LAYERS for heads in HEADS}
THEOREM = GRID[2, 3]
"""L layers of H heads."""
NO_JOINS = Design(())
FEWER_LATER, FEWER_EARLIER = Design((3, 1)), Design((1, 3))
NO_SKIP = Design((3, 3), skip=False)
ONE_KNOWN, ALL_KNOWN = Design((3, 3), known=("W13",)), Design((3, 3), known=("W01", "W02", "W13", "W14"))
DESIGNS = (NO_JOINS, *GRID.values(), FEWER_LATER, FEWER_EARLIER, NO_SKIP, ONE_KNOWN, ALL_KNOWN)


@dataclass(frozen=True)
class JoinStudy:
    """Each design, trained once for each of `seeds` seeds from `seed` on. A seed draws weights and worlds."""

    objects: int = 6
    seed: int = 0
    seeds: int = 5
    steps: int | None = None
    training_worlds: int = 8192
    test_worlds: int = 500
    designs: tuple[Design, ...] = DESIGNS

    def __post_init__(self) -> None:
        require(4 <= self.objects <= 32, f"the study takes worlds of 4 to 32 objects, not {self.objects}")
        require(self.seeds >= 1 and self.designs, "the study needs at least one seed and one design")

    @property
    def settings(self) -> dict[str, Any]:
        """All that makes its results. A recipe's unset fields are left out, as in a run's name."""
        recipe = {key: value for key, value in asdict(logic.JOIN).items() if value is not None}
        return asdict(self) | {"designs": [*map(str, self.designs)], "recipe": recipe, "revision": REVISION}

    @property
    def name(self) -> str:
        """That of its file: a readable start, and a hash of `settings`."""
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode()).hexdigest()[:12]
        return f"join{self.objects}-s{self.seed}-{digest}.json"

    @lru_cache(2)  # noqa: B019
    def _worlds(self, seed: int) -> tuple[logic.World, logic.World]:
        return (
            logic.example_worlds(self.training_worlds, self.objects, seed, "training"),
            logic.example_worlds(self.test_worlds, self.objects, seed, "test"),
        )

    def train(self, design: Design, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """One network's scores on worlds that it was not trained on, and their provenance."""
        start, network, (seen, new) = time.perf_counter(), design.network(seed), self._worlds(seed)
        trainer = logic.training(network, logic.EXAMPLE, seen, self.steps, seed)

        def score() -> float:
            return round(logic.balanced_accuracy(network, logic.EXAMPLE, new), 4)

        marks = [trainer.steps * record // RECORDS for record in range(RECORDS + 1)]
        curve = {0: score()} | {step: score() for step, _ in enumerate(trainer, 1) if step in marks}
        row = {"design": str(design), "seed": seed, "steps": marks, "curve": [curve[mark] for mark in marks]}
        for relation in logic.RELATIONS:
            shares = logic.attention_on(network, relation, new).values()
            row[relation.name] = round(max(shares, default=0), 4)
        return row, provenance(trainer, time.perf_counter() - start)

    def find(self, stores: Iterable[Store]) -> pd.DataFrame:
        """A row for each `design` and `seed`, from the first store that has them; else `NotRun`.

        `accuracy` is balanced, and is the last of a `curve` over `steps`. Each relation's column is the
        largest `attention_on` it of any head.
        """
        for path in (store.root / self.name for store in stores):
            if path.exists():
                try:
                    rows = pd.DataFrame(json.loads(path.read_bytes())["networks"])
                    return rows.assign(accuracy=[curve[-1] for curve in rows["curve"]])
                except (ValueError, KeyError, TypeError) as error:
                    raise InputError(f"{path}: is damaged; delete it to train it again") from error
        raise NotRun(f"{self.name} is not stored: `alpine-core sweep join` trains it")

    def ensure(self, store: Store, progress: Callable[[int, int], object] | None = None) -> pd.DataFrame:
        """`find` in `store`, after training what it lacks. The file appears whole or not at all."""
        work = store.root / ".work" / self.name
        work.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(work.with_suffix(".lock")):
            if not (store.root / self.name).exists():
                rows, seconds = [], 0.0
                for seed in range(self.seed, self.seed + self.seeds):
                    for design in self.designs:
                        row, origin = self.train(design, seed)
                        rows.append(row)
                        seconds += origin["train_seconds"]
                        if progress:
                            progress(len(rows), self.seeds * len(self.designs))
                origin["train_seconds"] = round(seconds, 1)
                content = {"settings": self.settings, "provenance": origin, "networks": rows}
                lines = json.dumps(content).replace('{"design"', '\n{"design"') + "\n"
                write_whole(store.root / self.name, lines.encode())
        return self.find([store])


STUDIES = (JoinStudy(), JoinStudy(steps=2400), JoinStudy(steps=9600, designs=(GRID[1, 4],)))
"""The published ones: the book's, one of half its steps, and one of twice them for what was still rising."""


def join_results(
    objects: int = 6, seed: int = 0, progress: Progress | None = None, steps: int | None = None
) -> pd.DataFrame:
    """`JoinStudy.find` for a chapter. Settings other than the book's are trained into your store."""
    study = JoinStudy(objects, seed, steps=steps)
    return study.find([Store(), PUBLISHED]) if study in STUDIES else study.ensure(Store(), progress)


def levelling() -> pd.DataFrame:
    """For each published `design` and its `steps`: the `gain` over half as many, from `low` to `high`."""
    whole, half, twice = (study.find([Store(), PUBLISHED]).set_index(["design", "seed"]) for study in STUDIES)
    rows = [
        (design, after["steps"].iloc[0][-1], *over_graphs(gains))
        for before, after in ((half, whole), (whole, twice))
        for design, gains in (after["accuracy"] - before["accuracy"][after.index]).groupby(
            "design", sort=False
        )
    ]
    return pd.DataFrame(rows, columns=["design", "steps", "gain", "low", "high"])


def over_seeds(results: pd.DataFrame, designs: Iterable[Design]) -> pd.DataFrame:
    """For each `design` and recorded `step`: the mean `accuracy`, and the `lowest` and `highest` seed's."""
    points = (
        results.drop(columns="accuracy").explode(["steps", "curve"]).astype({"steps": int, "curve": float})
    )
    summary = points.groupby(["design", "steps"])["curve"].agg(accuracy="mean", lowest="min", highest="max")
    return summary.loc[[str(design) for design in designs]].reset_index().rename(columns={"steps": "step"})
