"""One case of a claim against its threshold, and the one rule that turns checks into a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from alpine_core.paper.estimates import Estimate

HOLDS, FAILS, OPEN = "holds", "fails", "open"


@dataclass(frozen=True)
class Check:
    """One case that a claim covers, such as one size of graph.

    Attributes:
        ours: our value, as text.
        outcome: "holds", "fails", or "open" where our value cannot say.
        interval: the ends of its 95% interval, as text; empty for a value that has none.
        sample: what the value rests on.
        why: what makes it open, or fail whatever its value.
        reading: of a setting that the paper does not state. A case has one check for each.
    """

    case: str
    ours: str
    outcome: str
    interval: str = ""
    sample: str = ""
    why: str = ""
    reading: str = ""

    def given(self, condition: object, otherwise: str) -> Check:
        """This check if `condition` is true, and else one that fails for that reason."""
        return self if condition else replace(self, outcome=FAILS, why=otherwise)


def exact(case: str, ours: str, holds: object, sample: str = "") -> Check:
    """A check with no chance in it."""
    return Check(case, ours, HOLDS if holds else FAILS, sample=sample)


def within(
    case: str, found: Estimate, low: float = -np.inf, high: float = np.inf, style: str = ".3f"
) -> Check:
    """It holds if the whole interval is from `low` to `high`, and fails if none of it is. NaN fails."""
    bottom, top = found.value - found.margin, found.value + found.margin
    ours = "–" if np.isnan(found.value) else f"{found.value:{style}}"
    interval = f"{bottom:{style}} to {top:{style}}" if found.margin > 0 else ""
    check = Check(case, ours, OPEN, interval, found.sample)
    if found.few:
        return replace(check, why="too few pairs")
    if low <= bottom and top <= high:
        return replace(check, outcome=HOLDS)
    if top >= low and bottom <= high:
        return replace(check, why="the interval spans the threshold")
    return replace(check, outcome=FAILS)


def _across_readings(checks: list[Check]) -> Check:
    by_outcome = {check.outcome: check for check in checks}
    if HOLDS in by_outcome and FAILS in by_outcome:
        return replace(checks[0], outcome=OPEN, why="the readings of an unstated setting disagree")
    return by_outcome.get(OPEN, checks[0])


def _listed(words: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(words))


@dataclass(frozen=True)
class Finding:
    """What we measured for a claim.

    Attributes:
        ours: the values, in words.
        checks: a `Check` for each case that the claim covers, or just whether it holds.
        recipe: that of the runs; "none" where no GPT is trained.
        most: the claim asks only that most of its cases hold.
        probes: what the same test finds with each reading of the model's weights.
    """

    ours: str
    checks: Sequence[object]
    recipe: str = "paper"
    most: bool = False
    probes: Mapping[str, Finding] = field(default_factory=dict)

    @classmethod
    def of(cls, checks: Iterable[Check], recipe: str = "paper", most: bool = False) -> Finding:
        """A finding whose values are those of its checks."""
        checks = list(checks)
        names = [", ".join(filter(None, [check.case, check.reading])) for check in checks]
        ours = "; ".join(f"{name}: {check.ours}" for name, check in zip(names, checks, strict=True))
        return cls(ours, checks, recipe, most)

    @cached_property
    def rows(self) -> list[Check]:
        """`checks`, each as a `Check`."""
        return [each if isinstance(each, Check) else exact("", self.ours, each) for each in self.checks]

    @cached_property
    def cases(self) -> list[Check]:
        """One check for each case. It is open unless all its readings hold, or all fail."""
        by_case: dict[object, list[Check]] = {}
        for number, check in enumerate(self.rows):
            by_case.setdefault(check.case if check.reading else number, []).append(check)
        return [_across_readings(checks) for checks in by_case.values()]

    @property
    def verdict(self) -> str:
        """Reproduced if every case holds, partly if some do, and else not reproduced.

        It is inconclusive if the open cases could change that, or if another of `probes` mends a failure.
        """
        return "inconclusive" if self._other_probes else self._by_cases

    @property
    def _by_cases(self) -> str:
        needed = len(self.cases) // 2 + 1 if self.most else max(1, len(self.cases))
        worst, best = (
            "reproduced" if held >= needed else "partly" if held else "not reproduced"
            for held in (
                sum(case.outcome in good for case in self.cases) for good in ([HOLDS], [HOLDS, OPEN])
            )
        )
        return worst if worst == best else "inconclusive"

    @property
    def _other_probes(self) -> list[str]:
        failed = self._by_cases in ("partly", "not reproduced")
        return [name for name, other in self.probes.items() if failed and other.verdict == "reproduced"]

    @property
    def reason(self) -> str:
        """Why it has its verdict, in a sentence."""
        held, count = sum(case.outcome == HOLDS for case in self.cases), len(self.cases)
        if held == count > 0:
            return {1: "The check holds.", 2: "Both cases hold."}.get(count, f"All {count} cases hold.")
        if self.verdict == "reproduced":
            return f"It asks for most cases, and {held} of {count} hold."
        groups: dict[tuple[str, str], list[str]] = {}
        for case in self.cases:
            if case.outcome != HOLDS:
                groups.setdefault((case.outcome, case.why), []).append(case.case)
        parts = [
            ("fails" if outcome == FAILS else "is open")
            + (f" for {_listed(cases)}" if any(cases) else "")
            + (f" ({why})" if why else "")
            for (outcome, why), cases in sorted(groups.items())
        ]
        rescued = f", but holds with another probe ({_listed(self._other_probes)})" * bool(self._other_probes)
        return f"It {', and '.join(parts) or 'has no check'}{rescued}."
