"""Where training runs."""

import logging
import math
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from gda_core.errors import BadSetting, DeviceLost, TrainingFailed
from gda_core.training import gpu_trial
from gda_core.training.gpu_trial import CardTrial

CPU = torch.device("cpu")
CPU_BUILD = "this PyTorch is a CPU build. Install a CUDA build from pytorch.org."
RETRY_SECONDS = 60
"""A card that failed its trial may only have been full, so it gets another after this long."""

_trials: dict[int, tuple[CardTrial, float]] = {}
"""By index: the card, and until when that holds."""


def checked_device(name: str) -> str:
    """The name as runs spell it. `auto` stays open, and a named GPU must work."""
    return "auto" if name.strip().lower() == "auto" else str(choose_device(name))


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is the first GPU on which an operation succeeds, and otherwise the CPU."""
    name = name.strip().lower()
    if name == "auto":
        if (index := _first_usable()) is not None:
            return torch.device(_name_of(index))
        _report_once(unused_gpu_notice())
        return CPU
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d?))?", name):
        raise BadSetting(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:NUMBER.")
    device = torch.device(name)
    if device.type == "cuda" and (failure := _card(device.index or 0).failure):
        raise BadSetting(f"The device {name!r} was asked for, but {failure} Or choose cpu.")
    return device


def device_or_cpu(name: str) -> torch.device:
    """For work on a finished run, whose GPU may not be here."""
    try:
        return choose_device(name)
    except BadSetting:
        return CPU


def device_names() -> list[str]:
    """The devices that this machine offers, from its first usable GPU on."""
    first, count = _first_usable(), torch.cuda.device_count()
    return [*map(_name_of, range(count if first is None else first, count)), "cpu"]


def describe_device(device: torch.device) -> str:
    return f"GPU ({_card(device.index or 0).name})" if device.type == "cuda" else "CPU"


def is_exclusive() -> bool:
    """Whether any card takes only one process at a time."""
    return any("Exclusive" in mode for mode in _nvidia_smi("compute_mode"))


def unused_gpu_notice() -> str:
    """Why `auto` means the CPU although there is an NVIDIA card. Otherwise nothing."""
    if _first_usable() is None and (cards := _nvidia_smi("name")):
        return f"Training on the CPU. This machine has a GPU ({cards[0]}), but {_card(0).failure}"
    return ""


def gpu_is_lost() -> bool:
    """After some errors every CUDA call of a process fails, and only a new process recovers."""
    try:
        if torch.cuda.is_initialized():
            for index in _used_cards():
                torch.cuda.synchronize(index)
    except RuntimeError:
        return True
    return False


@contextmanager
def computing(threads: int) -> Iterator[None]:
    """Fix the number of threads, on which the last digits depend, and explain a device's errors."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # torch's CPU allocator, cuBLAS and cuSPARSE say it in words, and not by a class.
        words = str(error)
        if gpu_is_lost():
            raise DeviceLost(
                f"The GPU failed ({words.strip().splitlines()[0]}), and this process cannot use it "
                "again. Start once more; finished runs are kept."
            ) from error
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
                "programs that use the GPU, or train on the CPU."
            ) from error
        raise
    finally:
        torch.set_num_threads(before)


def _name_of(index: int) -> str:
    return f"cuda:{index}" if index else "cuda"


def _first_usable() -> int | None:
    return next((at for at in range(torch.cuda.device_count()) if not _card(at).failure), None)


def _used_cards() -> list[int]:
    return [at for at in range(torch.cuda.device_count()) if torch.cuda.memory_reserved(at)]


def _card(index: int) -> CardTrial:
    if not torch.backends.cuda.is_built():
        return CardTrial(failure=CPU_BUILD)
    if index >= (count := torch.cuda.device_count()):
        advice = "Check the driver and CUDA_VISIBLE_DEVICES."
        return CardTrial(failure=f"PyTorch sees {count} CUDA devices. {advice}")
    if index not in _trials or time.monotonic() > _trials[index][1]:
        will_use_it = torch.cuda.is_initialized() or "GDA_WORKER" in os.environ
        card = (gpu_trial.tried_here if will_use_it else gpu_trial.tried_in_a_child)(index)
        _trials[index] = card, time.monotonic() + RETRY_SECONDS if card.failure else math.inf
    return _trials[index][0]


@cache
def _report_once(notice: str) -> None:
    if notice:
        logging.getLogger(__name__).warning(notice)


@cache
def _nvidia_smi(field: str) -> list[str]:
    """That field of each card, from the driver's own tool. A CPU build of torch cannot ask."""
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return answer.stdout.strip().splitlines()
