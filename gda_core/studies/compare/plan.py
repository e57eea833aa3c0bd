"""Which runs a comparison needs: each method and its control, on the same folds and seeds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gda_core.data.splits import FOLDS
from gda_core.errors import BadSetting
from gda_core.methods.controls.head_refit import ClassWeights, RefitsHead
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.runs.spec import RunSpec
from gda_core.settings import Settings, setting
from gda_core.studies.compare.tuning import trials
from gda_core.text import settings_text
from gda_core.training.scores import METRICS

SEEDS_ON_A_FIXED_SPLIT = 5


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
        help="The score; auto is balanced accuracy with a rare class, ROC-AUC for two classes of "
        "molecules, and otherwise accuracy.",
    )
    tune: int = setting(
        0,
        low=0,
        high=48,
        cap=8,
        label="Tuning trials",
        help="Trials for every method, chosen on each fold's validation graphs. 0 does not tune.",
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
        folds = protocol.folds if split.has_folds else 1
        seeds = protocol.seeds or (1 if split.has_folds else SEEDS_ON_A_FIXED_SPLIT)
        if protocol.metric == "auto" and split.rare < 1:
            protocol = replace(protocol, metric="balanced_accuracy")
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
        return cls(tuple(entries), replace(protocol, folds=folds, seeds=seeds))

    @property
    def by_folds(self) -> bool:
        """Whether a pair is a fold, with its seeds averaged, rather than a seed on one split."""
        return self.protocol.folds > 1

    @property
    def pairs(self) -> int:
        return self.protocol.folds if self.by_folds else self.protocol.seeds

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
