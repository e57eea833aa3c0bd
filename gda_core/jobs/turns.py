"""A queue in which owners take turns, so that a long list of one holds up no other."""

from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import Generic, TypeVar

Owner = TypeVar("Owner", bound=Hashable)
Item = TypeVar("Item", bound=Hashable)


class Turns(Generic[Owner, Item]):
    """Each owner has a line, with the urgent items first. An item may stand in several lines."""

    def __init__(self) -> None:
        # Dictionaries serve as ordered sets. The owner whose turn is next comes first.
        self._lines: dict[Owner, tuple[dict[Item, None], dict[Item, None]]] = {}

    def __len__(self) -> int:
        return sum(map(self.waiting, self._lines))

    def waiting(self, owner: Owner) -> int:
        return sum(map(len, self._lines.get(owner, ())))

    def add(self, owner: Owner, item: Item, urgent: bool = True) -> None:
        self._lines.setdefault(owner, ({}, {}))[not urgent][item] = None

    def remove(self, owner: Owner, item: Item) -> None:
        for part in self._lines.get(owner, ()):
            part.pop(item, None)
        if not self.waiting(owner):
            self._lines.pop(owner, None)

    def take(self, may: Callable[[Owner], bool] = lambda owner: True) -> tuple[Owner, Item] | None:
        """The next item of the first owner who `may` have one. That owner goes to the back."""
        for owner in filter(may, self._lines):
            item = next(chain(*self._lines[owner]))
            self._lines[owner] = self._lines.pop(owner)
            for other in list(self._lines):
                self.remove(other, item)
            return owner, item
        return None

    def __iter__(self) -> Iterator[Item]:
        """The items in the order in which they would be taken."""
        seen: set[Item] = set()
        lines = [
            (item for item in chain(*line) if item not in seen) for line in self._lines.values()
        ]
        while lines:
            for line in list(lines):
                if (item := next(line, None)) is None:
                    lines.remove(line)
                else:
                    seen.add(item)
                    yield item
