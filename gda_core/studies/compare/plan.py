"""Which runs a comparison needs: each method and its control, on the same folds and seeds."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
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
from gda_core.studies.compare.tuning import trials
from gda_core.text import settings_text
from gda_core.training.scores import METRICS

SEEDS_ON_A_FIXED_SPLIT = 5

Pair = tuple[RunSpec, RunSpec | None]
"""A row, and the one that it is set against, if there is one."""


@dataclass(frozen=True)
class Protocol(Settings):
    folds: int = setting(FOLDS, low=1, high=FOLDS, help="Run the first so many of the ten folds.")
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
        "classes of molecules or of unlike sizes get the ROC-AUC, and others balanced accuracy.",
    )
    tune: int = setting(
        0,
        low=0,
        high=48,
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


@dataclass(frozen=True)
class Entry:
    """One row of a comparison. Its specification stands for all of its folds and seeds."""

    spec: RunSpec
    name: str
    title: str
    control: RunSpec | None
    """What it is judged against; None for a control."""
    trials: tuple[RunSpec, ...]


@dataclass(frozen=True, eq=False)
class Plan:
    entries: tuple[Entry, ...]
    protocol: Protocol
    pinned: Collection[str] = ()

    @classmethod
    def of(
        cls, specs: Sequence[RunSpec], protocol: Protocol, pinned: Collection[str] = ()
    ) -> "Plan":
        """The specifications, with their controls added. Tuning leaves `pinned` settings alone."""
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
        conditions: dict[RunSpec, dict[RunSpec, None]] = {}
        for spec in specs:
            rivals = conditions.setdefault(unaugmented(spec), {unaugmented(spec): None})
            rivals |= dict.fromkeys([*_beside(spec), spec])
        entries = [
            Entry(
                spec, *_names(spec, rivals), control_of(spec), trials(spec, protocol.tune, pinned)
            )
            for rivals in conditions.values()
            for spec in rivals
        ]
        return cls(tuple(entries), replace(protocol, folds=folds, seeds=seeds), pinned)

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
    def pools(self) -> list[list[Entry]]:
        """The entries that have a control, by method and condition, across data and backbones."""
        found: dict[Hashable, list[Entry]] = {}
        for entry in self.entries:
            if entry.control:
                found.setdefault((entry.name, pool_of(entry.spec)), []).append(entry)
        return list(found.values())

    def repeat(self, entry: Entry, seeds: int) -> "Plan":
        """That row alone, on all folds and on seeds that this plan has not used."""
        spec = entry.spec.updated({"seed": entry.spec.training.seed + self.protocol.seeds})
        return Plan.of([spec], replace(self.protocol, folds=FOLDS, seeds=seeds), self.pinned)

    @cached_property
    def runs(self) -> dict[Entry, list[list[list[RunSpec]]]]:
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


def pool_of(spec: RunSpec) -> Hashable:
    """A benchmark's subsample belongs to its data set, and is no condition."""
    share = 1.0 if benchmark_of(spec) else spec.split.label_share
    return spec.method_name, share, spec.split.rare, spec.corruption, spec.split.has_folds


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


def _beside(spec: RunSpec) -> list[RunSpec]:
    found = [control_of(spec), weighted_control(spec)]
    if spec.split.rare < 1 and found[1] is None:
        found.append(replace(unaugmented(spec), refit=ClassWeights()))
    return [other for other in found if other is not None]


def _names(spec: RunSpec, rivals: Iterable[RunSpec]) -> tuple[str, str]:
    """Settings are named only where they tell two rows apart."""
    twins = sum(other.method_name == spec.method_name for other in rivals) > 1
    own = {n: v for method in spec.methods.values() for n, v in method.changed().items()}
    suffix = f" ({settings_text(own)})" if twins and own else ""
    return spec.method_name + suffix, spec.method_title + suffix


def _at(spec: RunSpec, fold: int, seed: int) -> RunSpec:
    training = replace(spec.training, seed=spec.training.seed + seed)
    return replace(spec, split=replace(spec.split, fold=fold), training=training)
