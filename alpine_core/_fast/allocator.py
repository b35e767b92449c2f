"""The C library's memory, tuned for many steps of one size."""

import ctypes
import platform
from functools import cache


@cache
def keep_freed_memory() -> None:
    """Let glibc keep up to 512 MB of freed memory in this process; see mallopt(3).

    By default it hands a step's tensors back to the system, and faulting them in again takes a third of the
    next step.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
