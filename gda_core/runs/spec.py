"""Everything that decides a run's result, and the id that follows from it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gda_core.data.corruption import Corruption
from gda_core.data.graphset import GraphSet
from gda_core.data.splits import SplitSettings
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.methods.base import EmbeddingMethod, GraphMethod, Method
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.plugins.kinds import record_of
from gda_core.methods.plugins.registering import load_plugins, revived
from gda_core.methods.registry import parse_method
from gda_core.models.network import Architecture
from gda_core.settings import Settings, unknown
from gda_core.training.context import TrainingSettings

ENGINE_REVISION = 1
"""Raise it when a change outside any one method alters results."""
REFIT_REVISION = "checked on validation"
"""Change it when what follows every refit of the head changes."""

GROUPS: dict[str, type[Settings]] = {
    "split": SplitSettings,
    "corruption": Corruption,
    "architecture": Architecture,
    "training": TrainingSettings,
}
"""The settings that every run has, by their field of `RunSpec`. No name occurs in two groups."""

_FIRST_SETTINGS = json.loads(Path(__file__).with_name("first_settings.json").read_bytes())
"""The names that format 1 hashed, by group or method. The file never changes."""


def _counted(owner: str, settings: Settings) -> dict[str, Any]:
    """What an id covers. A later setting counts only off its default, so adding it moves no id.

    Its default must therefore mean what runs did before. To change that default, raise a revision.
    """
    values = settings.to_dict()
    return {name: values[name] for name in _FIRST_SETTINGS.get(owner, values)} | settings.changed()


@dataclass(frozen=True)
class DataRef:
    """Names a data set in the store. Only its content counts towards a run's id."""

    fingerprint: str
    name: str = field(compare=False)
    origin: Mapping[str, str] = field(compare=False)

    @classmethod
    def of(cls, graphs: GraphSet) -> "DataRef":
        return cls(graphs.fingerprint, graphs.name, dict(graphs.origin))


@dataclass(frozen=True)
class RunSpec:
    data: DataRef
    split: SplitSettings = field(default_factory=SplitSettings)
    corruption: Corruption = field(default_factory=Corruption)
    architecture: Architecture = field(default_factory=Architecture)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    method: GraphMethod = field(default_factory=NoAugmentation)
    refit: EmbeddingMethod | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.corruption.corrupt == 0:  # No budget is no corruption, whatever its mode.
            object.__setattr__(self, "corruption", Corruption())

    @property
    def methods(self) -> dict[str, Method]:
        """The one or two stages, by their field."""
        return {"method": self.method} | ({"refit": self.refit} if self.refit else {})

    @property
    def groups(self) -> list[Settings]:
        """All of its settings."""
        return [*(getattr(self, name) for name in GROUPS), *self.methods.values()]

    @property
    def _named(self) -> list[Method]:
        stages = list(self.methods.values())
        return stages[1:] if self.refit and isinstance(self.method, NoAugmentation) else stages

    @property
    def method_name(self) -> str:
        return "+".join(method.name for method in self._named)

    @property
    def method_title(self) -> str:
        return " + ".join(method.title for method in self._named)

    @property
    def title(self) -> str:
        return f"{self.data.name}, {self.architecture.title}, {self.method_title}"

    @property
    def id(self) -> str:
        """A hash of the data's content, the settings, the kind of device and the revisions."""
        record = {
            "data": self.data.fingerprint,
            "method": self.method_name,
            "device": self.device.partition(":")[0],
            "settings": self._settings(_counted),
        }
        revisions = [method.revision for method in self.methods.values()]
        revisions += [*self.split.revisions, *([REFIT_REVISION] if self.refit else [])]
        return digest(record, ENGINE_REVISION, revisions)[:12]

    @property
    def encoder(self) -> "RunSpec":
        """The part that needs training. Runs that agree in it share one trained network."""
        trained_clean = self.corruption.corrupt_target == "test"
        corruption = Corruption() if trained_clean else self.corruption
        return replace(self, refit=None, corruption=corruption)

    @property
    def unedited(self) -> "RunSpec":
        """Without what was tuned by hand, which means nothing on another fold or seed."""
        if self.refit is None:
            return self
        declared = self.refit.declared().items()
        defaults = {name: setting.default for name, setting in declared if setting.by_hand}
        return replace(self, refit=self.refit.updated(defaults)) if defaults else self

    @property
    def data_key(self) -> str:
        """Equal for runs whose methods are given the same graphs and the same random streams."""
        corruption = _counted("corruption", self.encoder.corruption)
        seen = [
            _counted("split", self.split),
            corruption,
            self.training.features,
            *self.split.revisions,
        ]
        return digest(self.data.fingerprint, seen, self.training.seed, ENGINE_REVISION)

    def using(self, name: str) -> "RunSpec":
        """The same run with another method, such as `dropedge+gmm`, at its defaults."""
        method, refit = parse_method(name)
        return replace(self, method=method, refit=refit)

    def updated(self, settings: Mapping[str, Any]) -> "RunSpec":
        """A copy with settings changed, each by its plain name or as `METHOD.NAME`."""
        changes: dict[str, dict[str, Any]] = {}
        for key, value in settings.items():
            owner, name = self._owner(key)
            changes.setdefault(owner, {})[name] = value
        return replace(self, **{o: getattr(self, o).updated(new) for o, new in changes.items()})

    def accepts(self, key: str) -> bool:
        return bool(self._owners(key))

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as `updated` takes them."""
        found = {n: v for group in GROUPS for n, v in getattr(self, group).changed().items()}
        for owner, method in self.methods.items():
            for name, value in method.changed().items():
                is_clear = self._owners(name) == [(owner, name)]
                found[name if is_clear else f"{method.name}.{name}"] = value
        return found

    @property
    def plugins(self) -> list[str]:
        """The `NAME@HASH` of each of the user's own parts."""
        own = [f"{m.name}@{m.revision}" for m in self.methods.values() if m.is_plugin]
        return own + [self.architecture.backbone] * self.architecture.is_foreign

    def to_dict(self) -> dict[str, Any]:
        plugins = {m.name: record_of(type(m)) for m in self.methods.values() if m.is_plugin}
        return {
            "data": asdict(self.data),
            "method": self.method_name,
            "device": self.device,
            "settings": self._settings(lambda _, group: group.to_dict()),
        } | ({"plugins": plugins} if plugins else {})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "RunSpec":
        if "@" in record["settings"].get("backbone", ""):
            load_plugins()
        known = {name: revived(name, one) for name, one in record.get("plugins", {}).items()}
        method, refit = parse_method(record["method"], known)
        spec = cls(DataRef(**record["data"]), method=method, refit=refit, device=record["device"])
        return spec.updated(record["settings"])

    def _settings(self, values: Callable[[str, Settings], dict[str, Any]]) -> dict[str, Any]:
        shared = {n: v for name in GROUPS for n, v in values(name, getattr(self, name)).items()}
        own = {f"{m.name}.{n}": v for m in self._named for n, v in values(m.name, m).items()}
        return shared | own

    def _owners(self, key: str) -> list[tuple[str, str]]:
        method_name, _, name = key.strip().lower().rpartition(".")
        name = name.replace("-", "_")
        shared = [(owner, name) for owner, group in GROUPS.items() if name in group.declared()]
        if shared and not method_name:  # A plug-in may have a `seed` or a `depth` of its own.
            return shared
        stages = {o: m for o, m in self.methods.items() if method_name in ("", m.name)}
        return [(owner, name) for owner, method in stages.items() if name in method.declared()]

    def _owner(self, key: str) -> tuple[str, str]:
        owners = self._owners(key)
        if len(owners) > 1:
            raise BadSetting(
                f"Both methods of {self.method_name} have a setting {key!r}. "
                f"Name the one that you mean, as in {self.method.name}.{key}."
            )
        if not owners:
            known = [name for group in reversed(self.groups) for name in group.declared()]
            raise unknown(f"{self.method_name} setting", key, known)
        return owners[0]
