"""A setting of the C library for processes that are ours: commands, workers and benchmarks."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """glibc hands each step's arrays back to the system, which costs a fifth of the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 1024**2)
        ctypes.CDLL(None).mallopt(trim_threshold, 256 * 1024**2)
