"""A folder of runs, which several processes can share."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from alpine_core.errors import InputError, require
from alpine_core.files import write_durably
from alpine_core.runs.record import DATA, MANIFEST, SNAPSHOTS, WEIGHTS, Files
from alpine_core.runs.run import Run, open_run
from alpine_core.runs.spec import RunSpec


class Store:
    """Each run is a folder named by its spec. Locks, checkpoints and half-written runs stay in `.work`.

    Args:
        root: by default `$ALPINE_RUNS`, or `runs` in the working directory.
    """

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or os.environ.get("ALPINE_RUNS") or "runs").absolute()

    def find(self, spec: RunSpec, weights: bool = False) -> Run | None:
        """The stored run of `spec`, if there is one, and it has weights where they are asked for."""
        folder = self.root / spec.name
        if not folder.exists():
            return None
        try:
            run = open_run(folder)
        except InputError as error:
            raise InputError(f"{error}; to train this run again, move that folder out of the store") from None
        require(
            run.settings == spec.settings, f"{folder}: holds another run than its name says; move it away"
        )
        return open_run(run, **spec.own) if run.has_weights or not weights else None

    def folders(self) -> list[Path]:
        """Those of its runs."""
        return sorted(file.parent for file in self.root.glob(f"[!.]*/{MANIFEST}"))

    def remove(self, *runs: str | Path) -> list[Path]:
        """Delete these runs, given by name or by folder, and return their folders.

        Raises:
            InputError: one is not a run of this store, or holds a file that is not its own. None is deleted.
        """
        folders = list(dict.fromkeys(self.root / Path(run).name for run in runs))
        for run in map(Path, runs):
            folder = self.root / run.name
            here = len(run.parts) == 1 or run.resolve() == folder.resolve()
            is_run = re.search(r"-s\d+(w\d+)?-[0-9a-f]{12}$", run.name) and (folder / MANIFEST).is_file()
            require(here and is_run and not folder.is_symlink(), f"{run}: not a run of the store {self.root}")
            others = sorted({file.name for file in folder.iterdir()} - {MANIFEST, DATA, WEIGHTS, SNAPSHOTS})
            require(not others, f"{folder}: it also holds {', '.join(others)}; move that out first")
        for folder in folders:
            with TemporaryDirectory(dir=self.root, prefix=".removed-") as trash:
                folder.rename(Path(trash, "run"))  # so that no half of a run is ever seen
        return folders

    @contextmanager
    def workspace(self, spec: RunSpec, role: str = "local") -> Iterator[Path]:
        """Lock `spec` and give the path of its checkpoint, which is deleted if all goes well."""
        work = self.root / ".work"
        work.mkdir(parents=True, exist_ok=True)
        checkpoint = work / f"{spec.name}-{role}.checkpoint"
        with FileLock(checkpoint.with_suffix(".lock")):
            yield checkpoint
            checkpoint.unlink(missing_ok=True)

    def ensure(self, spec: RunSpec, weights: bool, make: Callable[[Path], Files]) -> Run:
        """The run of `spec`; if it is missing, `make(checkpoint)` gives its files.

        A second process that wants the same run waits for the first, and then finds it.
        """
        with self.workspace(spec) as checkpoint:
            if run := self.find(spec, weights):
                return run
            files, folder = make(checkpoint), self.root / spec.name
            new, old = checkpoint.with_suffix(".new"), checkpoint.with_suffix(".old")
            for leftover in (new, old):
                shutil.rmtree(leftover, ignore_errors=True)
            new.mkdir()
            for name, content in files.items():
                write_durably(new / name, content)
            if folder.exists():  # the same run, without weights
                folder.rename(old)
            new.rename(folder)
            shutil.rmtree(old, ignore_errors=True)
            return replace(open_run(folder, **spec.own), cached=False)
