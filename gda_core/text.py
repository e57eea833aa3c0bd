"""Numbers and settings in words, the same in the app and on the command line."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from gda_core.settings import as_text


def percent(fraction: float | None) -> str:
    return "undefined" if fraction is None else f"{fraction:.1%}"


def value_text(value: float, digits: int = 3) -> str:
    """A measured number, with its whole part in full and no exponent unless it is extreme."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return (f"{value:,.0f}" if whole else f"{value + 0.0:#.{digits}g}").replace("-", "−")


def cell_text(label: object) -> str:
    """A table's label, which is a class or a number."""
    return value_text(float(label)) if isinstance(label, Real) else str(label)


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def file_size(size: float) -> str:
    return f"{size / 1024:,.0f} kB" if size < 1024**2 else f"{size / 1024**2:,.1f} MB"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def settings_text(settings: Mapping[str, Any]) -> str:
    """A run's changed settings. The backbone is left out, since it is always shown anyway."""
    named = [f"{n}={as_text(v)}" for n, v in settings.items() if n not in ("backbone", "edits")]
    return ", ".join([*named, "edited by hand"] if settings.get("edits") else named)
