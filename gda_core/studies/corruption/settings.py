"""What is corrupted, and at which rates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gda_core.data.corruption import Corruption
from gda_core.errors import BadSetting
from gda_core.settings import Setting, Settings, setting

RATES = tuple(step / 20 for step in range(11))
TRAINING_RATES = RATES[::2]
"""Fewer, since each of them trains a network."""
FIRST_RATE = 0.2
MOST_RATES = 101

_SHARED = Corruption.declared()


@dataclass(frozen=True)
class CorruptionSettings(Settings):
    kind: str = setting(
        "edges", choices=_SHARED["corrupt_kind"].choices, help=_SHARED["corrupt_kind"].help
    )
    mode: str = setting(
        "remove", choices=_SHARED["corrupt_mode"].choices, help="What happens to edges."
    )
    target: str = setting(
        "test",
        choices=("test", "train"),
        help="The corrupted part. With train, which labels imply, each rate trains a network.",
    )
    draws: int = setting(
        5, low=1, high=100, cap=5, help="The test graphs' scores are means over so many draws."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind == "labels":
            object.__setattr__(self, "target", "train")

    @property
    def trains(self) -> bool:
        return self.target == "train"

    @property
    def rates(self) -> tuple[float, ...]:
        return TRAINING_RATES if self.trains else RATES

    @property
    def title(self) -> str:
        """What the rate is a share of, as in "test edges removed"."""
        changes = {"remove": "edges removed", "add": "edges added", "both": "edges changed"}
        changes |= {"features": "nodes' features replaced", "labels": "labels replaced"}
        change = changes[self.mode if self.kind == "edges" else self.kind]
        return f"{'training' if self.trains else 'test'} {change}"

    def at(self, rate: float) -> Corruption:
        """The same corruption as a run's setting."""
        mode = self.mode if self.kind == "edges" else Corruption().corrupt_mode
        return Corruption(rate, self.kind, mode, self.target)


def parse_rates(rates: str | Iterable[Any]) -> tuple[float, ...]:
    """In rising order, each once."""
    given = rates.split(",") if isinstance(rates, str) else rates
    rate = Setting(0.0, "", name="A rate", low=0, high=1)
    parsed = sorted({rate.check(text) for text in given})
    if not 0 < len(parsed) <= MOST_RATES:
        raise BadSetting(f"Give from 1 to {MOST_RATES} rates, such as 0,0.1,0.2.")
    return tuple(parsed)


def rate_text(rate: float) -> str:
    return f"{100 * rate:.4g}%"
