"""A sweep as written in a TOML file: every combination of its lists."""

import itertools
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from gda_core.data.splits import FOLDS
from gda_core.errors import BadSetting
from gda_core.runs.spec import RunSpec
from gda_core.settings import Setting, unknown

MOST_RUNS = 100_000


@dataclass(frozen=True)
class Grid:
    data: list[dict[str, Any]]
    """Each with its `source`, and any options for reading it."""
    backbones: list[Any]
    methods: list[str]
    folds: list[Any]
    seeds: list[Any]
    settings: dict[str, list[Any]]

    @classmethod
    def read(cls, path: Path) -> "Grid":
        """Paths in the file are relative to its folder."""
        try:
            content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise BadSetting(f"Cannot read the sweep {path}: {error.strerror}.") from error
        except ValueError as error:
            raise BadSetting(f"{path} is not a TOML file: {error}.") from error
        return cls.from_dict(content, path.parent)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], folder: Path = Path()) -> "Grid":
        keys = [field.name for field in fields(cls)]
        for key in content:
            if key not in keys:
                raise BadSetting(
                    f"{unknown('key of a sweep:', key, keys)} Settings go under [settings]."
                )
        if "data" not in content:
            raise BadSetting('A sweep needs data sets, as in: data = ["MUTAG"]')
        if not isinstance(settings := content.get("settings", {}), Mapping):
            raise BadSetting("`settings` must be a table: write [settings], and then one a line.")
        for key in ("backbone", "fold", "seed"):
            if key in settings:
                raise BadSetting(
                    f"Give `{key}s` at the top of the sweep, not `{key}` as a setting."
                )
        return cls(
            [_source(item, folder) for item in _values("data", content["data"])],
            _values("backbones", content.get("backbones", "gcn")),
            [str(name) for name in _values("methods", content.get("methods", ["none", "gmm"]))],
            _counted("folds", content.get("folds", FOLDS), FOLDS),
            _counted("seeds", content.get("seeds", 1), 1000),
            _flattened(settings),
        )

    def specs(self, base: RunSpec) -> list[RunSpec]:
        """The runs on one data set. A setting varies only for the methods that have it."""
        methods = [base.using(name) for name in self.methods]
        for key, values in self.settings.items():
            if not any(spec.accepts(key) for spec in methods):
                methods[-1].updated({key: values[0]})  # Raises, with the nearest name.
        ordered = sorted(self.settings, key=lambda key: "." in key)  # `gmm.k` overrides `k`.
        spaces = [{k: self.settings[k] for k in ordered if spec.accepts(k)} for spec in methods]
        count = sum(math.prod(map(len, space.values())) for space in spaces)
        count *= len(self.data) * len(self.backbones) * len(self.folds) * len(self.seeds)
        if count > MOST_RUNS:
            raise BadSetting(
                f"This sweep has {count:,} runs, and the most is {MOST_RUNS:,}. Shorten its lists."
            )
        found = [
            spec.updated({"backbone": backbone, **dict(zip(space, point, strict=True))})
            for backbone in self.backbones
            for spec, space in zip(methods, spaces, strict=True)
            for point in itertools.product(*space.values())
        ]
        return [
            replace(spec, split=replace(spec.split, fold=fold), training=training)
            for spec in found
            for fold in (self.folds if spec.split.has_folds else [0])
            for training in (replace(spec.training, seed=seed) for seed in self.seeds)
        ]


def _values(key: str, value: Any) -> list[Any]:
    if not (values := list(value) if isinstance(value, list | tuple) else [value]):
        raise BadSetting(f"`{key}` is an empty list, so there would be nothing to run.")
    return values


def _counted(key: str, value: Any, most: int) -> list[Any]:
    """A list as it is, and a number as the first so many."""
    if isinstance(value, list | tuple):
        return _values(key, value)
    return list(range(Setting(1, "", key, low=1, high=most).check(value)))


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    """TOML reads `gmm.k = 5` as a table `gmm` that holds `k`."""
    found: dict[str, list[Any]] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            found |= _flattened(value, f"{prefix}{key}.")
        else:
            found[prefix + key] = _values(prefix + key, value)
    return found


def _source(item: Any, folder: Path) -> dict[str, Any]:
    entry = dict(item) if isinstance(item, Mapping) else {"source": item}
    if not isinstance(source := entry.get("source"), str | Path) or not source:
        raise BadSetting(
            f"{item!r} names no data set. Write a name, a path, or a table such as "
            '{ source = "molecules.csv", label_column = "activity" }.'
        )
    beside = folder / source
    return entry | {"source": str(beside if beside.exists() else source)}
