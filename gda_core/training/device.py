"""Where training runs."""

import ctypes
import logging
import platform
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from gda_core.errors import BadSetting, TrainingFailed

CPU = torch.device("cpu")
CPU_BUILD = "this PyTorch is a CPU build. Install a CUDA build from pytorch.org."


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where an operation succeeds on it, and otherwise the CPU."""
    name = name.strip().lower()
    if name == "auto":
        if not _cuda_failure(0):
            return torch.device("cuda")
        _report_unused_gpu()
        return CPU
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise BadSetting(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:NUMBER.")
    device = torch.device(name)
    if device.type == "cuda" and (failure := _cuda_failure(device.index or 0)):
        raise BadSetting(f"The device {name!r} was asked for, but {failure} Or choose cpu.")
    return device


def device_or_cpu(name: str) -> torch.device:
    """For work on a finished run, whose GPU may not be here."""
    try:
        return choose_device(name)
    except BadSetting:
        return CPU


def device_names() -> list[str]:
    """The devices that this machine offers, the automatic choice first."""
    if _cuda_failure(0):
        return ["cpu"]
    return ["cuda", *(f"cuda:{n}" for n in range(1, torch.cuda.device_count())), "cpu"]


def describe_device(device: torch.device) -> str:
    return f"GPU ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "CPU"


@cache
def unused_gpu_notice() -> str:
    """Why `auto` means the CPU although there is an NVIDIA card. Otherwise nothing."""
    failure = _cuda_failure(0)
    if failure and (card := _nvidia_card()):
        return f"Training on the CPU. This machine has a GPU ({card}), but {failure}"
    return ""


@cache
def _report_unused_gpu() -> None:
    if notice := unused_gpu_notice():
        logging.getLogger(__name__).warning(notice)


@cache
def _cuda_failure(index: int) -> str:
    """Why that GPU cannot compute, or nothing. With an old driver, torch still counts it."""
    if not torch.backends.cuda.is_built():
        return CPU_BUILD
    if index >= (count := torch.cuda.device_count()):
        return f"PyTorch sees {count} CUDA devices. Check the driver and CUDA_VISIBLE_DEVICES."
    try:
        torch.ones(2, device=f"cuda:{index}").sum().item()
    except Exception as error:  # torch has several classes for this, with no common parent.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return f"a trial operation on it failed: {reason}."
    return ""


def _nvidia_card() -> str:
    """The first card's name, from the driver's own tool. A CPU build of torch cannot ask."""
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return answer.stdout.partition("\n")[0].strip()


@contextmanager
def computing(threads: int) -> Iterator[None]:
    """Fix the number of threads, on which the last digits depend, and explain a lack of memory."""
    _keep_freed_memory()
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # torch's CPU allocator, cuBLAS and cuSPARSE say it in words, and not by a class.
        words = str(error)
        if isinstance(error, MemoryError) or re.search("DefaultCPUAllocator|bad.alloc", words):
            raise TrainingFailed(
                "This machine ran out of memory. Lower the batch size or the width."
            ) from error
        if isinstance(error, torch.OutOfMemoryError) or re.search(
            "out of memory|ALLOC_FAILED", words
        ):
            torch.cuda.empty_cache()
            raise TrainingFailed(
                "The GPU ran out of memory. Lower the batch size or the width, close other "
                "programs that use the GPU, or train on the CPU (--device cpu)."
            ) from error
        raise
    finally:
        torch.set_num_threads(before)


@cache
def _keep_freed_memory() -> None:
    """glibc hands each step's arrays back to the system, which costs a fifth of the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 * 1024**2)
        ctypes.CDLL(None).mallopt(trim_threshold, 256 * 1024**2)
