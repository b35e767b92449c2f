"""Writing files so that none is ever seen half-written."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory


def write_durably(path: Path, content: bytes) -> None:
    """Write a file, and wait until it is on the disk, so that a later rename never exposes half of it."""
    try:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:  # a full disk names no file
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_whole(path: Path, content: bytes) -> None:
    """Put `content` at `path`, making its folder. If that fails, what was there stays as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".alpine-") as scratch:
        partial = Path(scratch, path.name)
        write_durably(partial, content)
        partial.replace(path)
