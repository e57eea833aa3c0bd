"""Settings that a comparison gives several values: to vary them, or to tune them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gda_core.errors import BadSetting
from gda_core.runs.spec import GROUPS, RunSpec
from gda_core.settings import as_text

Listed = str | Sequence[Any]
"""A sequence, or its items in one text with commas between them."""
ValueLists = str | Sequence[str] | Mapping[str, Listed]
"""`{"k": [1, 2]}`, or one or more texts such as `k=1,2`."""


@dataclass(frozen=True)
class SettingValue:
    """One setting of one run, whether or not it is at its default."""

    name: str
    """As `RunSpec.changed` would give it."""
    label: str
    value: Any
    of_method: bool

    @property
    def text(self) -> str:
        if self.name == "label_share":
            return f"{100 * self.value:g}% of labels"
        if self.name == "corrupt":
            return f"{100 * self.value:g}% corrupted"
        return f"{self.name}={as_text(self.value)}"


def look_up(spec: RunSpec, key: str) -> SettingValue | None:
    """The setting that `spec.updated` would change by this key, if it has one."""
    owner, _, name = normalised(key).rpartition(".")
    shared = [group for field in GROUPS if name in (group := getattr(spec, field)).declared()]
    if shared and not owner:
        return SettingValue(name, shared[0].declared()[name].label, getattr(shared[0], name), False)
    stages = [stage for stage in spec.methods.values() if name in stage.declared()]
    for stage in stages:
        if owner in ("", stage.name):
            shown = name if len(stages) == 1 and not shared else f"{stage.name}.{name}"
            return SettingValue(shown, stage.declared()[name].label, getattr(stage, name), True)
    return None


def normalised(key: str) -> str:
    owner, dot, name = key.strip().lower().rpartition(".")
    return owner + dot + name.replace("-", "_")


def listed(items: Listed) -> list[Any]:
    if isinstance(items, str):
        return [item.strip() for item in items.split(",") if item.strip()]
    return list(items)


def value_lists(option: str, given: ValueLists) -> dict[str, list[Any]]:
    """The values for each setting, from what the user gave as `option`."""
    wrong = BadSetting(f"{option} takes a setting and its values, as in k=1,2,5. It got {given!r}.")
    try:
        if not isinstance(given, Mapping):
            texts = filter(None, [given] if isinstance(given, str) else given)
            given = {name: values for name, _, values in (str.partition(t, "=") for t in texts)}
        lists = {normalised(name): listed(values) for name, values in given.items()}
    except TypeError:
        raise wrong from None
    if not all(lists.values()):
        raise wrong
    return lists
