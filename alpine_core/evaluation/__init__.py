"""Evaluation: decode paths from any planner, judge them, and count the results."""

from alpine_core.evaluation.decode import decode
from alpine_core.evaluation.judge import VERDICTS, judge
from alpine_core.evaluation.plans import Plan, plan
from alpine_core.evaluation.scores import Score, attempt, blind_walk_accuracy, estimate, score, score_pairs
from alpine_core.evaluation.steps import (
    against_algorithm_1,
    correct_paths,
    every_pair,
    verdict_counts,
    worst_errors,
)
from alpine_core.evaluation.tables import (
    baseline_scores,
    beside_baselines,
    by_name,
    degree_table,
    error_table,
    inside_table,
    over_graphs,
    paired_table,
    pool,
    summary,
)

__all__ = [
    "VERDICTS",
    "Plan",
    "Score",
    "against_algorithm_1",
    "attempt",
    "baseline_scores",
    "beside_baselines",
    "blind_walk_accuracy",
    "by_name",
    "correct_paths",
    "decode",
    "degree_table",
    "error_table",
    "estimate",
    "every_pair",
    "inside_table",
    "judge",
    "over_graphs",
    "paired_table",
    "plan",
    "pool",
    "score",
    "score_pairs",
    "summary",
    "verdict_counts",
    "worst_errors",
]
