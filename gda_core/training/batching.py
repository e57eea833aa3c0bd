"""The batches of each epoch, for graphs that do not change on the host."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np
import torch

from gda_core.data.graphs import Graphs
from gda_core.models.batch import Batch
from gda_core.models.packing import Packer
from gda_core.models.resident import Gathered, Members, ResidentGraphs
from gda_core.training.context import Context

PACKINGS = 4
RESIDENT_SHARE = 0.4
"""Of the GPU's memory that this process can have. The rest is left for the steps themselves."""

Epochs = Callable[[int], Iterable[Batch]]
"""Gives the batches of an epoch, counted from 0."""
T = TypeVar("T")


def rotating(graphs: Graphs, packer: Packer, run: Context) -> Epochs:
    """Shuffle without packing again: cycle through a few packings, each in a new batch order."""
    if packer.on_device:
        makers = _gathered(graphs, packer, run, packer.finish)
        return lambda epoch: (make() for make in makers(epoch))
    return in_turns(len(graphs), partial(packer.batches, graphs, run.settings.batch_size), run)


def rotating_changed(
    graphs: Graphs, packer: Packer, run: Context, change: Callable[[Gathered], Gathered]
) -> Epochs:
    """`rotating`, with a change to each batch that is made on the device at every step."""
    makers = _gathered(graphs, packer, run, lambda gathered: gathered)
    return lambda epoch: (packer.finish(change(make())) for make in makers(epoch))


def in_turns(
    count: int, packed: Callable[[np.ndarray], Sequence[T]], run: Context
) -> Callable[[int], Iterable[T]]:
    """`packed` makes the batches of an order of the graphs. It is asked for only a few orders."""
    rng, packings = run.rng("batches"), list[Sequence[T]]()

    def batches(epoch: int) -> Iterable[T]:
        turn = epoch % PACKINGS if count > run.settings.batch_size else 0
        if turn == len(packings):
            packings.append(packed(rng.permutation(count)))
        return (packings[turn][at] for at in rng.permutation(len(packings[turn])))

    return batches


def has_room(device: torch.device) -> bool:
    if device.type != "cuda":
        return True
    ours = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    return torch.cuda.memory_allocated(device) <= RESIDENT_SHARE * ours


def _gathered(
    graphs: Graphs, packer: Packer, run: Context, finish: Callable[[Gathered], T]
) -> Callable[[int], Iterable[Callable[[], T]]]:
    """A batch is kept while the device has room, and otherwise gathered again for each step."""
    resident = ResidentGraphs.of(graphs, packer.like)

    def maker(members: Members) -> Callable[[], T]:
        def make() -> T:
            return finish(resident.gather(members))

        if not has_room(packer.like.device):
            return make
        (kept := cache(make))()
        return kept

    def packed(order: np.ndarray) -> list[Callable[[], T]]:
        return list(map(maker, resident.in_order(order, run.settings.batch_size)))

    return in_turns(len(graphs), packed, run)
