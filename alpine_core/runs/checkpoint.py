"""The state of an unfinished run, in one file that is replaced whole or not at all."""

import hashlib
import json
from pathlib import Path

import safetensors.torch
import torch

from alpine_core.errors import require
from alpine_core.files import write_whole
from alpine_core.runs.history import History
from alpine_core.runs.record import tensor_bytes
from alpine_core.training import Trainer

_SNAPSHOT = "snapshot/"


def save_checkpoint(path: Path, trainer: Trainer, history: History, seconds: float) -> None:
    """Write a SHA-256 digest, and then the state as safetensors."""
    notes = json.dumps({"rows": history.rows, "seconds": seconds}).encode()
    state = trainer.state() | {"notes": torch.frombuffer(bytearray(notes), dtype=torch.uint8)}
    state |= {_SNAPSHOT + name: torch.from_numpy(frames) for name, frames in history.snapshots.items()}
    content = tensor_bytes(state)
    write_whole(path, hashlib.sha256(content).digest() + content)


def load_checkpoint(path: Path, trainer: Trainer, history: History) -> float:
    """Put `trainer` and `history` back as they were saved. Returns the seconds trained until then."""
    content = path.read_bytes()
    digest, content = content[:32], content[32:]
    require(
        hashlib.sha256(content).digest() == digest,
        f"{path}: the checkpoint is damaged; delete it to start the run again",
    )
    state = safetensors.torch.load(content)
    trainer.restore(state)
    notes = json.loads(state["notes"].numpy().tobytes())
    history.rows = notes["rows"]
    history.snapshots = {
        name.removeprefix(_SNAPSHOT): frames.numpy()
        for name, frames in state.items()
        if name.startswith(_SNAPSHOT)
    }
    return float(notes["seconds"])
