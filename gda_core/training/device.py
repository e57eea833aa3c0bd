"""Where training runs."""

import ctypes
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from gda_core.errors import BadSetting, TrainingFailed


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is one, and otherwise the CPU."""
    name = name.strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise BadSetting(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:NUMBER.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BadSetting(
            f"The device {name!r} was asked for, but PyTorch sees {torch.cuda.device_count()} CUDA "
            "devices. Choose cpu, or install a CUDA build of PyTorch on a machine with a GPU."
        )
    return device


def device_names() -> list[str]:
    """The devices that this machine offers, the automatic choice first."""
    gpus = torch.cuda.device_count()
    return [*(["cuda"] if gpus else []), *(f"cuda:{n}" for n in range(1, gpus)), "cpu"]


def describe_device(device: torch.device) -> str:
    return f"GPU ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


@contextmanager
def computing(threads: int) -> Iterator[None]:
    """Fix the number of threads, on which the last digits depend, and explain a lack of memory."""
    _keep_freed_memory()
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    except RuntimeError as error:
        # cuBLAS and cuSPARSE report it in words, and not by torch's own class.
        worded = re.search("out of memory|ALLOC_FAILED", str(error))
        if not (worded or isinstance(error, torch.OutOfMemoryError)):
            raise
        torch.cuda.empty_cache()
        raise TrainingFailed(
            "The GPU ran out of memory. Lower the batch size or the width, close other programs "
            "that use the GPU, or train on the CPU (--device cpu)."
        ) from error
    except MemoryError as error:
        raise TrainingFailed(
            "This machine ran out of memory. Lower the batch size or the width."
        ) from error
    finally:
        torch.set_num_threads(before)


@cache
def _keep_freed_memory() -> None:
    """glibc hands each step's arrays back to the system, which costs a fifth of the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 1024**2)
        ctypes.CDLL(None).mallopt(trim_threshold, 256 * 1024**2)
