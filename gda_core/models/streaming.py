"""Batches stay on the GPU while it has room. The others wait on the host, and visit for a step."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import torch
from torch import Tensor

from gda_core.models.batch import Batch

RESIDENT_SHARE = 0.4
"""Of the memory that this process can have. The rest is left for the steps themselves."""
HOST = torch.device("cpu")

T = TypeVar("T")


def has_room(device: torch.device) -> bool:
    if device.type != "cuda":
        return True
    ours = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    return torch.cuda.memory_allocated(device) <= RESIDENT_SHARE * ours


class KeptBatches:
    """Batches for repeated use, each of which is on the device when it is handed out."""

    def __init__(self, batches: Iterable[Batch], device: torch.device) -> None:
        """`batches` must be made one by one, or they would all be on the device at once."""
        self._device = device
        self._kept = [
            (batch, True) if has_room(device) else (moved(batch, HOST), False) for batch in batches
        ]

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, index: int) -> Batch:
        batch, resident = self._kept[index]
        return batch if resident else moved(batch, self._device)

    def __iter__(self) -> Iterator[Batch]:
        return (self[index] for index in range(len(self)))


def moved(value: T, device: torch.device) -> T:
    """A copy with all of its tensors on the device. What it shares within, it still shares."""
    copies: dict[int, Any] = {}

    def copy(part: Any) -> Any:
        if id(part) not in copies:
            copies[id(part)] = new(part)
        return copies[id(part)]

    def new(part: Any) -> Any:
        if isinstance(part, Tensor):
            return part.to(device)
        if isinstance(part, list | tuple):
            return type(part)(map(copy, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{f.name: copy(getattr(part, f.name)) for f in fields(part)})
        return part

    return copy(value)
