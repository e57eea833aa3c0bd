"""A comparison's numbers, finished or not: each row beside its control, with its finding."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Self

import numpy as np

from gda_core.data.splits import default_metric
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare import settling
from gda_core.studies.compare.cross_validation import CrossValidation, paired_differences, scale_of
from gda_core.studies.compare.findings import Estimate, Finding, find, standard_error
from gda_core.studies.compare.measurement import Measurement, measure
from gda_core.studies.compare.plan import (
    Pair,
    Plan,
    PlanEntry,
    data_set_of,
    portable,
    unaugmented,
    weighted_control,
)
from gda_core.studies.compare.published import credit, published_score
from gda_core.studies.compare.rows import Metric, Pooled, Row
from gda_core.training.scores import ERRORS, METRICS, signed

Family = Mapping[Hashable, float]
"""The p-values of comparisons that are corrected together, under names that outlast a filter."""


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard:
    plan: Plan
    measurements: Mapping[RunSpec, Measurement]
    """By the specification of each entry that has any score."""
    metrics: Mapping[RunSpec, Metric]
    """By that of every entry, with or without scores."""
    failures: Mapping[str, int] = field(default_factory=dict)
    """How many runs failed for each reason."""
    commands: tuple[str, ...] = ()
    """For precomputed scores: the commands that made them."""
    precomputed: bool = False
    beside: tuple["Scoreboard", ...] = ()
    """The rest of what was planned, such as a whole table. Findings are corrected for all."""
    repeats: Mapping[RunSpec, "Scoreboard"] = field(default_factory=dict)
    """The finished repeats of rows that were inconclusive."""

    @classmethod
    def of(cls, plan: Plan, sweep: Sweep) -> Self:
        """From whatever the sweep has in its store by now."""
        metrics = {entry.spec: _metric_of(entry.spec, plan, sweep.store) for entry in plan.entries}
        found = {
            e.spec: measure(runs, sweep, metrics[e.spec].name) for e, runs in plan.runs.items()
        }
        reasons = (f"{s.method_title}: {why}" for s in plan.specs() if (why := sweep.failure(s)))
        return cls(plan, {s: m for s, m in found.items() if m}, metrics, Counter(reasons))

    def with_repeats(self, store: Store) -> Self:
        """With the repeats that it advises, where the store holds all of their runs.

        A repeat counts whatever it finds, and only at the advised size. One that could be stopped
        or chosen after a look would spoil its interval.
        """
        repeats = {}
        for row in self.rows if self.complete else ():
            if row.more_seeds:
                plan = self.plan.repeat(row.entry, row.more_seeds)
                if all(store.has(spec.id) for spec in plan.specs()):
                    repeats[row.spec] = Scoreboard.of(plan, Sweep(store, plan.specs()))
        return replace(self, repeats={spec: one for spec, one in repeats.items() if one.complete})

    def among(self, others: Iterable["Scoreboard"]) -> Self:
        return replace(self, beside=tuple(others))

    @property
    def design(self) -> CrossValidation:
        return CrossValidation(self.plan.by_folds, self.plan.protocol.seeds)

    @cached_property
    def metric(self) -> str:
        """That of all rows, or `mixed` where data sets differ in theirs."""
        names = {row.metric.name for row in self.rows}
        return names.pop() if len(names) == 1 else "mixed"

    @property
    def metric_title(self) -> str:
        """With its unit, if all data sets share one."""
        titles = {row.metric.title for row in self.rows}
        return titles.pop() if len(titles) == 1 else METRICS.get(self.metric, "Score")

    @property
    def credits(self) -> list[str]:
        return list(dict.fromkeys(credit(row.spec) for row in self.rows if row.published))

    @property
    def complete(self) -> bool:
        return all(row.measured and row.measured.complete for row in self.rows)

    @cached_property
    def rows(self) -> list[Row]:
        entries: dict[RunSpec | None, PlanEntry] = {
            entry.spec: entry for entry in self.plan.entries
        }
        return [self._row(entry, entries.get(entry.control)) for entry in self.plan.entries]

    @cached_property
    def pooled(self) -> list[Pooled]:
        """Each method over the data sets, if it has scores on several."""
        found = []
        for entries in self.plan.pools:
            rows = tuple(row for row in self.rows if row.entry in entries and row.finding)
            if len({data_set_of(row.spec) for row in rows}) > 1:
                finding = self.pooled_finding([(row.spec, row.entry.control) for row in rows])
                assert finding is not None
                weighted = [(row.spec, weighted_control(row.spec)) for row in rows]
                found.append(Pooled(rows, finding, self.pooled_finding(weighted)))
        return found

    @cached_property
    def best(self) -> list[Row]:
        """The rows of the leading method or control, in the conditions that all have scores in."""
        methods: dict[str, dict[RunSpec, Row]] = {}
        for row in self.rows:
            if row.mean is not None:
                methods.setdefault(row.entry.title, {})[unaugmented(row.spec)] = row
        conditions = dict.fromkeys(unaugmented(row.spec) for row in self.rows)
        shared = [one for one in conditions if all(one in rows for rows in methods.values())]
        return max(  # Of equals the first wins, and controls come before their methods.
            ([rows[one] for one in shared] for rows in methods.values() if shared),
            key=lambda rows: round(fmean(map(self._standing, rows)), 9),
            default=[],
        )

    def _standing(self, row: Row) -> float:
        """Greater is better. Errors count by their logarithms, so that no unit outweighs another.

        A repeated row stands where its repeat puts it beside plain training.
        """
        mean, plain = row.mean or 0.0, unaugmented(row.spec)
        if row.repeat and (gap := self.finding(row.spec, plain)):
            mean = (self.measurements[plain].mean or 0.0) + gap.difference
        return -math.log(max(mean, 1e-300)) if self.metric in ERRORS else mean

    @property
    def lead(self) -> Finding | None:
        """The best rows against plain training."""
        pairs = [(row.spec, unaugmented(row.spec)) for row in self.best]
        return self.finding(*pairs[0]) if len(pairs) == 1 else self.pooled_finding(pairs)

    @property
    def planned(self) -> tuple[int, int]:
        """How many findings of single rows are corrected together, and how many pooled ones."""
        return len(self._families[0]), len(self._families[1])

    def finding(self, spec: RunSpec, other: RunSpec | None) -> Finding | None:
        """Between any two rows. A pair that was not planned counts as one more comparison."""
        board, pair = self._source(spec, other)
        return board._find([pair], _row_name(pair), board._families[0])

    def pooled_finding(self, pairs: Sequence[Pair]) -> Finding | None:
        """Pairs on one data set are averaged within each fold, and then the data sets are."""
        return self._find(pairs, self._pool_name(pairs), self._families[1])

    def estimate(self, pairs: Sequence[Pair]) -> Estimate | None:
        """The mean difference of those pairs that have scores."""
        sets: dict[Hashable, list[tuple[Measurement, Measurement]]] = {}
        for spec, other in pairs:
            if other and {spec, other} <= self.measurements.keys():
                both = self.measurements[spec], self.measurements[other]
                sets.setdefault(data_set_of(spec), []).append(both)
        parts = [part for own in sets.values() if (part := self.design.difference(own))]
        return Estimate.pooled(parts) if parts else None

    def differences(self, spec: RunSpec, other: RunSpec | None) -> list[float]:
        """The paired differences between two rows, one for each fold or seed that both have."""
        board, (spec, other) = self._source(spec, other)
        if other is None or not {spec, other} <= board.measurements.keys():
            return []
        return paired_differences([(board.measurements[spec], board.measurements[other])])

    def interval_of_mean(self, measured: Measurement | None) -> tuple[float, float] | None:
        """The 95% interval of one row's own score."""
        if measured is None or not measured.known:
            return None
        return self.design.mean(measured).interval

    def _row(self, entry: PlanEntry, versus: PlanEntry | None) -> Row:
        spec, finding = entry.spec, self.finding(entry.spec, entry.control)
        differences, repeat = self.differences(spec, entry.control), self.repeats.get(spec)
        is_open = finding is not None and finding.word == "open" and repeat is None
        return Row(
            entry=entry,
            metric=self.metrics[spec],
            measured=self.measurements.get(spec),
            varied=self.plan.value_in(spec),
            versus=versus,
            differences=differences,
            finding=finding,
            against_weights=self.finding(spec, weighted_control(spec)),
            more_seeds=self._more_seeds(entry, differences) if is_open else None,
            repeat=repeat.plan if repeat else None,
            published=published_score(spec, self.metrics[spec].name),
        )

    def _more_seeds(self, entry: PlanEntry, differences: list[float]) -> int | None:
        assert entry.control is not None
        ours, theirs = self.measurements[entry.spec], self.measurements[entry.control]
        margin, (overlap, step) = self.plan.protocol.margin, self.design.noise([ours])
        margin *= scale_of([theirs]).control or 1.0
        sign = signed(1.0, ours.metric)
        if (error := standard_error(differences, 0.0, step)) is None:
            return None
        if not self.plan.by_folds:
            variance = error**2 * len(differences)
            return settling.seeds_on_one_split(sign * fmean(differences), variance, margin)
        seeds = zip(ours.by_seed, theirs.by_seed, strict=False)
        each = [np.subtract(a, b) for a, b in seeds if a and b] or np.c_[differences]
        return settling.seeds_per_fold(
            sign * np.array(each),
            overlap,
            step * self.plan.protocol.seeds,
            margin,
            self.plan.fold_count,
        )

    def _source(self, spec: RunSpec, other: RunSpec | None) -> tuple["Scoreboard", Pair]:
        """The scoreboard that speaks for a pair, and the pair in it: a repeat, if that has both."""
        if other and (repeat := self.repeats.get(spec)):
            pair = self.plan.reseeded(spec), self.plan.reseeded(other)
            if {*pair} <= repeat.measurements.keys():
                return repeat, pair
        return self, (spec, other)

    def _pool_name(self, pairs: Sequence[Pair]) -> Hashable:
        return frozenset((self.plan.pool_of(s), other and other.method_name) for s, other in pairs)

    def _find(self, pairs: Sequence[Pair], name: Hashable, family: Family) -> Finding | None:
        if (estimate := self.estimate(pairs)) is None:
            return None
        others = [p_value for other, p_value in family.items() if other != name]
        return find(estimate, others, self.plan.protocol.margin)

    @cached_property
    def _families(self) -> tuple[Family, Family]:
        """That of single rows, and that of pooled ones."""
        rows: dict[Hashable, float] = {}
        pools: dict[Hashable, float] = {}
        for board in (*self.beside, self):
            rows |= board._p_values[0]
            pools |= board._p_values[1]
        return rows, pools

    @cached_property
    def _p_values(self) -> tuple[Family, Family]:
        def p_value(pairs: Sequence[Pair]) -> float:
            return estimate.p_value if (estimate := self.estimate(pairs)) else 1.0

        pools = [
            pairs
            for entries in self.plan.pools
            for pairs in (
                [(entry.spec, entry.control) for entry in entries],
                [(entry.spec, weighted_control(entry.spec)) for entry in entries],
            )
            if pairs[0][1] is not None
        ]
        return (
            {_row_name(pair): p_value([pair]) for pairs in pools for pair in pairs},
            {self._pool_name(pairs): p_value(pairs) for pairs in pools},
        )


def _row_name(pair: Pair) -> Hashable:
    return tuple(spec and portable(spec) for spec in pair)


def _metric_of(spec: RunSpec, plan: Plan, store: Store) -> Metric:
    graphs, asked = stored_graphs(store, spec.data.fingerprint), plan.protocol.metric
    return Metric(default_metric(graphs, spec.split) if asked == "auto" else asked, graphs.task)
