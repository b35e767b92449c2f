"""Data: training paths, test pairs, and what the paths show of the graph."""

from alpine_core.data.dataset import Dataset, make_dataset
from alpine_core.data.logs import Logs, read_logs
from alpine_core.data.paths import Paths
from alpine_core.data.repair import add_paths, repair_paths
from alpine_core.data.samplers import SAMPLERS, default_sampler, sample_paths
from alpine_core.data.split import DEGREES, Split, observed_adjacency, observed_reachability
from alpine_core.data.text import read_dataset, read_folder, read_pairs, write_folder
from alpine_core.data.transitions import Transitions
from alpine_core.data.unobserved import REACHABILITY_KINDS, reachability_kinds

__all__ = [
    "DEGREES",
    "REACHABILITY_KINDS",
    "SAMPLERS",
    "Dataset",
    "Logs",
    "Paths",
    "Split",
    "Transitions",
    "add_paths",
    "default_sampler",
    "make_dataset",
    "observed_adjacency",
    "observed_reachability",
    "reachability_kinds",
    "read_dataset",
    "read_folder",
    "read_logs",
    "read_pairs",
    "repair_paths",
    "sample_paths",
    "write_folder",
]
