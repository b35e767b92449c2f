"""The commands about the book's studies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from alpine_core.cli import options as o
from alpine_core.cli.printing import note, print_json
from alpine_core.errors import require

if TYPE_CHECKING:
    from alpine_core.runs import SweepResult


def _summarise(result: "SweepResult") -> None:
    for spec, cause in result.failed.items():
        note(f"failed: {spec.name}: {cause}")
    counts = {"trained": result.trained, "already stored": result.found, "failed": result.failed}
    print(", ".join(f"{len(specs)} {state}" for state, specs in counts.items()))


def sweep(
    study: Annotated[str, Argument(help="A study of docs/reproducing.md, or all.")],
    runs: o.Runs = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    device: o.Device = "auto",
) -> None:
    """Train the runs of a study that the store lacks. The status is 1 if any fails."""
    from alpine_core.paper.reproduce import sweep_study

    result = sweep_study(study, runs, workers=workers, scheduler=scheduler, device=device)
    _summarise(result)
    raise Exit(bool(result.failed))


def claims(
    runs: Annotated[
        Path | None, Option(help="Use this store alone.  [default: yours, then the book's]")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Judge the papers' claims on stored runs."""
    from alpine_core.paper import scorecard, stored

    require(runs is None or runs.is_dir(), f"{runs}: no such folder of runs")
    table = scorecard(fetch=stored(runs))
    if as_json:
        print_json(table.to_dict("records"))
        return
    for row in table.to_dict("records"):
        print(f"{row['id']:<5} {row['verdict']:<15} {row['claim']}")
        first = row["first"] and "{threshold}: {verdict} ({ours})".format(**row["first"])
        facts = {key: row[key] for key in ("kind", "where", "paper", "threshold", "ours", "recipe", "reason")}
        for key, text in (facts | {"first test": first}).items():
            if text:
                print(f"{'':<21} {key}: {text}")
    for kind, verdicts in table.groupby("kind")["verdict"]:
        print(f"{kind}: " + ", ".join(f"{count} {name}" for name, count in verdicts.value_counts().items()))


def reproduce(
    study: Annotated[str, Argument(help="A study of docs/reproducing.md, or all.")] = "all",
    runs: Annotated[Path, Option(help="The store to train into.")] = Path("runs/reproduce"),
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    device: o.Device = "auto",
) -> None:
    """Retrain the published runs and compare. The status is 1 if any fails, or differs by too much."""
    from alpine_core.paper.reproduce import reproduce

    result, table = reproduce(study, runs, workers=workers, scheduler=scheduler, device=device)
    _summarise(result)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"{table['agrees'].sum()} of {len(table)} agree")
    raise Exit(bool(result.failed) or not table["agrees"].all())


COMMANDS = (sweep, claims, reproduce)
