"""The reproduction: named studies, and the papers' claims with their verdicts."""

from alpine_core.paper.checks import Check, Finding
from alpine_core.paper.claim import Claim, NotRun
from alpine_core.paper.published import book_run, is_stored, stored
from alpine_core.paper.results import (
    PAPER_RANGES,
    TABLE_1,
    accuracy_table,
    cells_table,
    chooser,
    grid_note,
    grid_scores,
    grid_table,
    sizes_with_weights,
    stored_or_fast,
    whole_grid,
)
from alpine_core.paper.scorecard import CLAIMS, by_probe, scorecard, tally
from alpine_core.paper.studies import SHOWCASE_SIZES, SIZES, STUDIES, blocks, dag, grid, limit, study_specs

__all__ = [
    "CLAIMS",
    "PAPER_RANGES",
    "SHOWCASE_SIZES",
    "SIZES",
    "STUDIES",
    "TABLE_1",
    "Check",
    "Claim",
    "Finding",
    "NotRun",
    "accuracy_table",
    "blocks",
    "book_run",
    "by_probe",
    "cells_table",
    "chooser",
    "dag",
    "grid",
    "grid_note",
    "grid_scores",
    "grid_table",
    "is_stored",
    "limit",
    "scorecard",
    "sizes_with_weights",
    "stored",
    "stored_or_fast",
    "study_specs",
    "tally",
    "whole_grid",
]
