"""What the commands print."""

import json
import math
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alpine_core.runs import Run


def note(text: str) -> None:
    """Say something on standard error, which `--json` leaves free."""
    print(text, file=sys.stderr)


def print_json(value: Any) -> None:
    """Print strict JSON."""
    print(json.dumps(value, indent=2, allow_nan=False))


def shown(label: str) -> str:
    """A node's name for a terminal: control characters are escaped, never sent."""
    return label if label.isprintable() else repr(label)


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def print_run(run: "Run", as_json: bool) -> None:
    """Print a run's scores, beside a blind walk's where the graph has cycles."""
    from alpine_core.evaluation import blind_walk_accuracy

    blind_walk = None if run.graph.acyclic else blind_walk_accuracy(run.split)
    if as_json:
        print_json(run_json(run) | {"blind_walk": blind_walk})
    else:
        print(run_table(run, blind_walk))


def run_json(run: "Run") -> dict[str, Any]:
    """What `train --json` prints."""
    score = run.score
    return {
        "run": str(run.folder),
        "cached": run.cached,
        "accuracy": score.accuracy,
        "by_degree": {
            degree: {"pairs": int(row["pairs"]), "accuracy": _number(row["accuracy"])}
            for degree, row in score.by_degree.iterrows()
        },
        "errors": score.errors,
        "no_revisit": _number(score.no_revisit),
        "stretch": _number(score.stretch),
        "steps": run.provenance["steps"],
        "train_seconds": run.provenance["train_seconds"],
    }


def run_table(run: "Run", blind_walk: float | None) -> str:
    """What `train` prints for a person."""
    score, made = run.score, run.provenance
    rows = [(str(degree), int(row["pairs"]), row["accuracy"]) for degree, row in score.by_degree.iterrows()]
    lines = [
        f"{'Trained earlier' if run.cached else 'Trained'} in {made['train_seconds']:.1f} s: "
        f"{made['steps']:,} steps of the {run.settings['recipe']['name']} recipe.",
        "",
        "degree  test pairs  accuracy",
        *(
            f"{name:<6}  {pairs:>10,}  {f'{accuracy:.3f}' if pairs else '-':>8}"
            for name, pairs, accuracy in [*rows, ("all", score.pairs, score.accuracy)]
        ),
        "",
        "Degree 2 or more: no training path to the target passes a neighbour of the source.",
    ]
    if errors := ", ".join(f"{kind} {share:.1%}" for kind, share in score.errors.items() if share >= 0.0005):
        lines.append(f"Errors: {errors}.")
    if blind_walk is not None and score.accuracy:
        lines.append(
            f"The graph has cycles, so luck counts: a blind walk scores {blind_walk:.3f}.\n"
            f"Of the valid paths, {score.no_revisit:.0%} revisit no node; they average "
            f"{score.stretch:.2f} times the shortest."
        )
    return "\n".join([*lines, f"Run: {run.folder}"])
