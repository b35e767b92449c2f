"""Probes: what is inside a trained model. They return numbers, arrays and tables, and never plot."""

from alpine_core.probes.attention import MeanAttention, held_out_paths, mean_attention
from alpine_core.probes.guessing import (
    Guessing,
    clue_controls,
    explain_hard_pairs,
    explained_gain,
    first_steps,
    hard_pairs,
    hunches,
    passed_over,
    pool_explanations,
)
from alpine_core.probes.interventions import (
    attention_effects,
    choose_decoys,
    force_attention,
    swap_effects,
    swap_value,
)
from alpine_core.probes.readings import READINGS, Reading, additive_fit, compare_readings, readings
from alpine_core.probes.separation import auc, matched_auc, pair_kinds, reachability_aucs, separation
from alpine_core.probes.weights import additivity, adjacency_weights, reachability_weights

__all__ = [
    "READINGS",
    "Guessing",
    "MeanAttention",
    "Reading",
    "additive_fit",
    "additivity",
    "adjacency_weights",
    "attention_effects",
    "auc",
    "choose_decoys",
    "clue_controls",
    "compare_readings",
    "explain_hard_pairs",
    "explained_gain",
    "first_steps",
    "force_attention",
    "hard_pairs",
    "held_out_paths",
    "hunches",
    "matched_auc",
    "mean_attention",
    "pair_kinds",
    "passed_over",
    "pool_explanations",
    "reachability_aucs",
    "reachability_weights",
    "readings",
    "separation",
    "swap_effects",
    "swap_value",
]
