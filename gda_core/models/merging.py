"""The sums that a layer takes, and the nodes at which they come out equal."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gda_core.data.weisfeiler_lehman import hashed, mix


@dataclass(frozen=True)
class Sums:
    """The weighted sum that a layer takes at every node, as arrays on the host."""

    source: np.ndarray
    target: np.ndarray
    bond: np.ndarray | None = None
    factors: tuple[np.ndarray, np.ndarray] | None = None
    """Of each arc's message, and of each node's own state. None if all are 1."""

    @cached_property
    def _varying(self) -> list[np.ndarray | None]:
        both = self.factors or (np.empty(0),) * 2
        return [one if len(one) and one.min() < one.max() else None for one in both]

    def merged(
        self, states: np.ndarray, messages: np.ndarray | None, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each node's new state, and a mask of one node for each, in the order of those states.

        An arc carries its source's state, or its entry in `messages`. All are below `count`.
        """
        own, sent = _codes(max(count, 1024).bit_length())
        arcs = sent.take(states).take(self.source) if messages is None else sent.take(messages)
        keys = _scaled(own.take(states), self._varying[1])
        np.add.at(keys, self.target, _scaled(arcs, self._varying[0]))
        return _distinct(keys)


def renumbered(kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's place among the kinds that occur, and those kinds."""
    occurs = np.bincount(kinds) > 0
    return (occurs.cumsum() - 1).take(kinds), occurs.nonzero()[0]


@cache
def _codes(bits: int) -> np.ndarray:
    """(2, 2^bits) hashes: of each state as a node's own, and as a message."""
    return hashed(np.arange(2 << bits)).reshape(2, -1)


def _scaled(codes: np.ndarray, factors: np.ndarray | None) -> np.ndarray:
    if factors is not None:
        codes ^= factors.view(f"u{factors.itemsize}")
        mix(codes)
    return codes


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct hashes, and mark one item for each.

    Items claim the slot that their hash's top bits name, and the few that lose it to another hash
    are sorted. For a batch, that takes half the time of `pandas.factorize`.
    """
    each, bits = np.arange(len(keys)), (2 * len(keys)).bit_length()
    slots = (keys >> np.uint64(64 - bits)).view(np.int64)
    claims = np.empty(1 << bits, np.int64)
    claims[slots] = each
    examples = claims.take(slots)
    losers = (keys.take(examples) != keys).nonzero()[0]
    if len(losers):
        _, first, same = np.unique(keys[losers], return_index=True, return_inverse=True)
        examples[losers] = losers[first][same]
    chosen = examples == each
    return (chosen.cumsum() - 1).take(examples), chosen
