"""Work that nobody waits for yet, done sparingly and shared by all visitors."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

TURN_SECONDS = 0.1
"""No further value is begun after this long, so that a visitor's next request never waits long."""


class Ahead(Generic[T]):
    """Computes for one caller at a time, and for at most `duty` of the time. Nobody queues."""

    def __init__(self, duty: float, kept: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._duty, self._kept, self._clock = duty, kept, clock
        self._results: OrderedDict[tuple[Hashable, int], T] = OrderedDict()
        self._turn = threading.Lock()
        self._resting_until = clock()

    def some(
        self, family: Hashable, values: Sequence[int], make: Callable[[int], T]
    ) -> dict[int, T]:
        """The results that are known, after making the first few others if it is time to."""
        if self._clock() >= self._resting_until and self._turn.acquire(blocking=False):
            start = self._clock()
            try:
                for value in values:
                    if (
                        family,
                        value,
                    ) not in self._results and self._clock() < start + TURN_SECONDS:
                        self._results[family, value] = make(value)
            finally:
                while len(self._results) > self._kept:
                    self._results.popitem(last=False)
                self._resting_until = start + (self._clock() - start) / self._duty
                self._turn.release()
        found = {value: self._results.get((family, value)) for value in values}
        return {value: result for value, result in found.items() if result is not None}
