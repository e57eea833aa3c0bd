"""The runs of a comparison: each method and its control, on the same folds and seeds."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from gda_core.data.splits import FOLDS
from gda_core.errors import BadSetting
from gda_core.methods.controls.head_refit import ClassWeights, RefitsHead
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.runs.presets import benchmark_of
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.settings import Settings, setting
from gda_core.studies.compare.findings import MARGIN
from gda_core.studies.compare.setting_values import SettingValue, look_up
from gda_core.studies.compare.tuning import MOST_TRIALS, SearchSpace
from gda_core.text import settings_text
from gda_core.training.scores import METRICS

SEEDS_ON_A_FIXED_SPLIT = 5

Pair = tuple[RunSpec, RunSpec | None]
"""A row, and the one that it is set against, if there is one."""


@dataclass(frozen=True)
class Protocol(Settings):
    folds: int = setting(FOLDS, low=1, high=FOLDS, help="Run only the first so many folds.")
    seeds: int = setting(
        0,
        low=0,
        high=100,
        cap=10,
        help="Repeat each fold with so many seeds. 0 means one, or five on a fixed split.",
    )
    metric: str = setting(
        "auto",
        choices=("auto", *METRICS),
        help="The score; auto is RMSE for a number, and accuracy for balanced classes. Two "
        "classes of molecules or of unequal sizes get the ROC-AUC, and others balanced accuracy.",
    )
    tune: int = setting(
        0,
        low=0,
        high=MOST_TRIALS,
        cap=8,
        label="Tuning trials",
        help="Trials for every method, chosen on each fold's validation graphs. 0 does not tune.",
    )
    margin: float = setting(
        MARGIN,
        low=0.0,
        high=1.0,
        label="Smallest gain worth having",
        help="The finding is 'no gain' once a gain of this size is ruled out; 0.02 is 2 points, "
        "or 2% of the control's error.",
    )
    versus: str = setting(
        "", label="Baseline", help="Judge every other row against this method, not its control."
    )


@dataclass(frozen=True)
class PlanEntry:
    """One row of a comparison. Its specification stands for all of its folds and seeds."""

    spec: RunSpec
    name: str
    title: str
    control: RunSpec | None
    """Its baseline: its control, or else the rival. None for a row that is not judged."""
    trials: tuple[RunSpec, ...]


@dataclass(frozen=True, eq=False)
class Plan:
    entries: tuple[PlanEntry, ...]
    protocol: Protocol
    search: SearchSpace = field(default_factory=SearchSpace)
    varied: str = ""
    """The setting that takes several values, each in rows of its own."""
    preset: str | None = None

    @classmethod
    def of(
        cls,
        specs: Sequence[RunSpec],
        protocol: Protocol,
        search: SearchSpace | None = None,
        varied: str = "",
    ) -> "Plan":
        """The specifications, with their controls added."""
        if not specs:
            raise BadSetting("There is nothing to compare. Name at least one method.")
        if (split := specs[0].split).fold:
            raise BadSetting("A comparison starts at fold 0. Set the number of `folds` instead.")
        if not split.has_folds and protocol.folds not in (1, FOLDS):
            raise BadSetting(
                f"The {split.split!r} split is fixed, so it has no folds. Repeat it with `seeds`."
            )
        folds = min(protocol.folds, split.fold_count) if split.has_folds else 1
        seeds = protocol.seeds or (1 if split.has_folds else SEEDS_ON_A_FIXED_SPLIT)
        search = search or SearchSpace()
        conditions: dict[RunSpec, list[RunSpec]] = {}
        for spec in specs:
            conditions.setdefault(unaugmented(spec), []).append(spec)
        entries = []
        for plain, asked in conditions.items():
            rows = dict.fromkeys([plain, *(one for s in asked for one in (*_controls(s), s))])
            rival = _rival(asked, protocol.versus)
            for spec in rows:
                baseline = None if spec == rival else rival or control_of(spec)
                trials = search.trials(spec, protocol.tune)
                entries.append(PlanEntry(spec, *_names(spec, rows, varied), baseline, trials))
        return cls(tuple(entries), replace(protocol, folds=folds, seeds=seeds), search, varied)

    @classmethod
    def joined(cls, plans: Sequence["Plan"]) -> "Plan":
        """Plans that differ only in their data, as one."""
        entries = {entry.spec: entry for plan in plans for entry in plan.entries}
        return replace(plans[0], entries=tuple(entries.values()))

    @property
    def several(self) -> bool:
        """Whether it is on several data sets."""
        return len({data_set_of(entry.spec) for entry in self.entries}) > 1

    @property
    def by_folds(self) -> bool:
        """Whether a pair is a fold, with its seeds averaged, rather than a seed on one split."""
        return self.protocol.folds > 1

    @property
    def pairs(self) -> int:
        return self.protocol.folds if self.by_folds else self.protocol.seeds

    @cached_property
    def pools(self) -> list[list[PlanEntry]]:
        """The entries that have a control, by method and condition, across data and backbones."""
        found: dict[Hashable, list[PlanEntry]] = {}
        for entry in self.entries:
            if entry.control:
                found.setdefault((entry.title, self.pool_of(entry.spec)), []).append(entry)
        return list(found.values())

    @property
    def fold_count(self) -> int:
        """How many folds the data is divided into. `protocol.folds` of them are run."""
        return self.entries[0].spec.split.fold_count

    def value_in(self, spec: RunSpec) -> SettingValue | None:
        """The varied setting, if this row has it."""
        return look_up(spec, self.varied) if self.varied else None

    def pool_of(self, spec: RunSpec) -> Hashable:
        """Equal for one method in one condition, on any data set and backbone."""
        # A benchmark's subsample belongs to its data set, and is no condition.
        share = 1.0 if benchmark_of(spec) else spec.split.label_share
        split, value = spec.split, self.value_in(spec)
        return spec.method_name, share, split.rare, spec.corruption, split.has_folds, value

    def reseeded(self, spec: RunSpec) -> RunSpec:
        """The same row, starting at the first seed that this plan does not use."""
        return spec.updated({"seed": spec.training.seed + self.protocol.seeds})

    def repeat(self, entry: PlanEntry, seeds: int) -> "Plan":
        """That row alone, on all folds and on so many fresh seeds."""
        own = self.reseeded(entry.spec)
        rival = [self.reseeded(entry.control)] if self.protocol.versus and entry.control else []
        protocol = replace(self.protocol, folds=FOLDS, seeds=seeds)
        plan = Plan.of([*rival, own], protocol, self.search)
        entries = (one if one.spec == own else replace(one, control=None) for one in plan.entries)
        return replace(plan, entries=tuple(entries), preset=self.preset)

    @cached_property
    def runs(self) -> dict[PlanEntry, list[list[list[RunSpec]]]]:
        """For each entry, by pair, then by seed within the pair: the runs of its trials."""
        folds, seeds = range(self.protocol.folds), range(self.protocol.seeds)
        pairs = [[(fold, seed) for seed in seeds] for fold in folds]
        if not self.by_folds:
            pairs = [[repeat] for repeat in pairs[0]]
        return {
            entry: [[[_at(t, *repeat) for t in entry.trials] for repeat in pair] for pair in pairs]
            for entry in self.entries
        }

    def specs(self) -> list[RunSpec]:
        """All runs, fold by fold, so that every row fills in together."""
        return [
            spec
            for pair in range(self.pairs)
            for runs in self.runs.values()
            for repeat in runs[pair]
            for spec in repeat
        ]


def method_specs(
    base: RunSpec, methods: Iterable[str], settings: Mapping[str, Any]
) -> list[RunSpec]:
    """`base` with each method, and with those of the settings that the method has."""
    specs = [base.using(name) for name in methods]
    for key, value in settings.items():
        if specs and not any(spec.accepts(key) for spec in specs):
            named = [spec for spec in specs if key.partition(".")[0] in spec.method_name]
            (named or specs)[-1].updated({key: value})  # Raises, with the nearest name.
    ordered = sorted(settings.items(), key=lambda pair: "." in pair[0])  # `gmm.k` overrides `k`.
    return [spec.updated({k: v for k, v in ordered if spec.accepts(k)}) for spec in specs]


def portable(spec: RunSpec) -> RunSpec:
    """The same on every machine: the data is known by its name, and the device is left out."""
    return replace(spec, data=DataRef(spec.data.name, spec.data.name, {}), device="cpu")


def data_set_of(spec: RunSpec) -> Hashable:
    """Two shifts of the same graphs count as two."""
    return spec.data, spec.split.split


def unaugmented(spec: RunSpec) -> RunSpec:
    """The same condition without any augmentation."""
    return replace(spec, method=NoAugmentation(), refit=None)


def control_of(spec: RunSpec) -> RunSpec | None:
    if (spec.refit or spec.method).control:
        return None
    if isinstance(spec.refit, RefitsHead):
        return replace(spec, refit=spec.refit.as_control())
    return unaugmented(spec)


def weighted_control(spec: RunSpec) -> RunSpec | None:
    """Class weights, for a method that draws samples until the classes balance."""
    if isinstance(spec.refit, RefitsHead) and getattr(spec.refit, "balance", False):
        return replace(spec, refit=ClassWeights.from_dict(spec.refit.as_control().to_dict()))
    return None


def _controls(spec: RunSpec) -> list[RunSpec]:
    found = [control_of(spec), weighted_control(spec)]
    if spec.split.rare < 1 and found[1] is None:
        found.append(replace(unaugmented(spec), refit=ClassWeights()))
    return [other for other in found if other is not None]


def _rival(asked: Sequence[RunSpec], versus: str) -> RunSpec | None:
    if not versus:
        return None
    rival, *twins = {spec for spec in asked if spec.method_name == versus}
    if twins:
        raise BadSetting(
            f"The baseline, {rival.method_title}, has the varied setting too, and must stay the "
            "same. Name the method whose setting varies, as in dropedge.rate."
        )
    return rival


def _names(spec: RunSpec, rows: Iterable[RunSpec], varied: str) -> tuple[str, str]:
    """Settings are named only where they tell two rows apart. The varied one is in the title."""
    value = look_up(spec, varied) if varied else None
    varying = {value.name: value.value} if value and value.of_method else {}

    def changed(one: RunSpec) -> str:
        own = {n: v for method in one.methods.values() for n, v in method.changed().items()}
        return settings_text({n: v for n, v in own.items() if n != varied.rpartition(".")[2]})

    has_twins = len({changed(one) for one in rows if one.method_name == spec.method_name}) > 1
    own = changed(spec) if has_twins else ""
    both = ", ".join(filter(None, (own, settings_text(varying))))
    return (
        f"{spec.method_name} ({own})" if own else spec.method_name,
        f"{spec.method_title} ({both})" if both else spec.method_title,
    )


def _at(spec: RunSpec, fold: int, seed: int) -> RunSpec:
    training = replace(spec.training, seed=spec.training.seed + seed)
    return replace(spec, split=replace(spec.split, fold=fold), training=training)
