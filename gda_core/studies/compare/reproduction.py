"""The tables and Figure 2 of the GMM-GDA paper, and AIA's table: ours beside theirs."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gda_core.errors import BadSetting, TrainingFailed
from gda_core.jobs.sweeps.cost import quickest
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import Report
from gda_core.progress import Progress, silent
from gda_core.runs.api import on_data
from gda_core.runs.command_line import flag
from gda_core.runs.datasets import read
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.compare import precomputed as packaged
from gda_core.studies.compare import tables
from gda_core.studies.compare.api import Listed, listed
from gda_core.studies.compare.figures import differences_figure
from gda_core.studies.compare.paper import Experiment, ShiftExperiment, experiment_named
from gda_core.studies.compare.plan import Plan, Protocol
from gda_core.studies.compare.published import AIA_CREDIT, CREDIT
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.wording import method_note
from gda_core.studies.influence.api import influence_grid

SIZE_SPLIT = (
    "The paper's text names a size split, but its code uses ten random folds, so its figures may "
    "not be comparable with these."
)
SHIFT_SCORES = "Scores are accuracy for Motif and CMNIST, and ROC-AUC for molecules."
QUICK = (
    " The quick preset has narrower networks and fewer epochs than the paper. A column's brackets "
    "give the share of the paper's training graphs that it uses, or say that it is a stand-in."
)


@dataclass(frozen=True)
class Reproduction:
    """One of the paper's experiments, or a part of it."""

    table: str
    data: Sequence[str] = ()
    methods: Sequence[str] = ()
    split: str = "random"
    repeats: dict[str, Any] = field(default_factory=dict)
    """`folds` and `seeds`, where they were given."""
    preset: str = "quick"

    @property
    def experiment(self) -> Experiment:
        return experiment_named(self.table)

    @property
    def command(self) -> str:
        options = {"data": ",".join(self.data), "methods": ",".join(self.methods)}
        options |= {"split": "" if self.split == "random" else self.split} | self.repeats
        options |= {"preset": "" if self.preset == "quick" else self.preset}
        words = [word for n, v in options.items() if v for word in (flag(n), str(v))]
        return shlex.join(["gda", "reproduce", self.table, *words])

    @property
    def credit(self) -> str:
        return AIA_CREDIT if isinstance(self.experiment, ShiftExperiment) else CREDIT

    @property
    def cautions(self) -> list[str]:
        if isinstance(self.experiment, ShiftExperiment):
            return [SHIFT_SCORES + QUICK * (self.preset == "quick")]
        return [SIZE_SPLIT] * (self.split == "size")

    def plan(
        self, store: Store | None = None, device: str = "cpu", progress: Progress = silent
    ) -> Plan:
        """Its runs. Without a store no data is loaded, which is enough for precomputed scores."""
        specs = self.experiment.specs(self.data, self.methods, self.split, self.preset)
        protocol = Protocol.from_dict(self.experiment.repeats(self.preset) | self.repeats)
        if store is not None:
            sets = {}
            for data in {spec.data for spec in specs}:
                options = dict(data.origin)
                sets[data] = read(options.pop("source"), options, store=store, progress=progress)
            specs = [replace(on_data(s, sets[s.data], store), device=device) for s in specs]
        return Plan.of(specs, protocol)

    def precomputed(self) -> Comparison:
        """From the scores that ship with the package."""
        return packaged.precomputed(self.plan(), self._subject)

    def record(self, comparison: Comparison) -> int:
        """Add the finished cells to the scores that ship with the package."""
        return packaged.record(comparison, self._subject, self.command)

    def report(self, comparison: Comparison, store: Store | None = None) -> Report:
        experiment = self.experiment
        if experiment.shows == "influence":
            return self._influence_report(comparison, store or Store.default())
        if experiment.shows == "times":
            hardware = sorted({one.hardware for one in comparison.measurements.values()})
            table, notes = tables.times_grid(comparison), [tables.TIMES_KEY]
            notes += [f"Ours ran on: {', '.join(hardware)}."] * bool(hardware)
        else:
            table = tables.accuracy_grid(comparison)
            notes = [comparison.sentence, f"{tables.GRID_KEY} {method_note(comparison)}"]
        notes += [*comparison.notices, *self.cautions, self.credit]
        if comparison.commands:
            notes.append(f"Precomputed by: {'; '.join(comparison.commands)}")
        return Report(
            experiment.title,
            table,
            notes,
            tables.numbers_table(comparison),
            {"table": self.table, **comparison.to_dict(), "commands": list(comparison.commands)},
            lambda: replace(differences_figure(comparison), title=experiment.title),
        )

    def _influence_report(self, comparison: Comparison, store: Store) -> Report:
        ids = [spec.id for spec in comparison.plan.specs() if spec.method_name == "gmm"]
        if not (runs := [open_run(run, store) for run in ids if store.has(run)]):
            raise TrainingFailed(" ".join(["No run of gmm has finished.", *comparison.failures]))
        figure = influence_grid(runs, on="test")
        panels = figure.table.groupby(["data", "backbone"], sort=False)["influence"]
        summary = panels.agg(
            samples="size", helping=lambda scores: (scores > 0).mean(), mean="mean", median="median"
        ).reset_index()
        notes = [
            "Influence on the test graphs; `helping` is the share of samples above zero. The paper "
            "reads MUTAG and PROTEINS as positive for both backbones, and DD as positive for GCN "
            "and flat for GIN.",
            *comparison.failures,
        ]
        record = {"table": self.table, "rows": summary.to_dict("records")}
        return Report(self.experiment.title, summary, notes, figure.table, record, lambda: figure)

    @property
    def _subject(self) -> str:
        if self.experiment.shows == "influence":
            raise BadSetting(f"{self.table} is drawn from runs, so it has no precomputed scores.")
        return "aia" if isinstance(self.experiment, ShiftExperiment) else "gmm"


def reproduce(
    table: str,
    *,
    data: Listed = (),
    methods: Listed = (),
    split: str = "random",
    folds: int | None = None,
    seeds: int | None = None,
    preset: str = "quick",
    precomputed: bool = False,
    device: str = "auto",
    threads: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    store: Store | None = None,
    progress: Progress = silent,
) -> Report:
    """Run `gmm-1` to `gmm-7`, `gmm-figure-2` or `aia-1`, or some data sets and methods of it.

    With `precomputed`, nothing runs, and the scores are those that ship with the package.
    """
    repeats = {n: v for n, v in {"folds": folds, "seeds": seeds}.items() if v is not None}
    part = Reproduction(table, listed(data), listed(methods), split, repeats, preset)
    if precomputed:
        return part.report(part.precomputed())
    store = store or Store.default()
    with open_executor(workers, scheduler, threads) as executor:
        plan = part.plan(store, executor.device(device), progress)
        sweep = Sweep(store, plan.specs())
        sweep.run(quickest(executor, sweep), progress)
    return part.report(Comparison.of(plan, sweep), store)
