"""The GMM-GDA paper's tables and Figure 2, AIA's table, and our own grid of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gda_core.jobs.sweeps.cost import quickest
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.reports import Report
from gda_core.progress import Progress, silent
from gda_core.runs.api import on_data
from gda_core.runs.command_line import command_text, flag
from gda_core.runs.datasets import read
from gda_core.runs.store import Store
from gda_core.settings import unknown
from gda_core.studies.compare import figure_2, tables
from gda_core.studies.compare import precomputed as packaged
from gda_core.studies.compare.claims import Ruling
from gda_core.studies.compare.conditions import CONDITIONS, GRID, Condition
from gda_core.studies.compare.figures import differences_figure, forest_figure
from gda_core.studies.compare.latex import latex_table
from gda_core.studies.compare.paper import EXPERIMENTS, Experiment, ShiftExperiment, limited
from gda_core.studies.compare.plan import Plan, Protocol
from gda_core.studies.compare.published import AIA_CREDIT, CREDIT
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.setting_values import Listed, listed
from gda_core.studies.compare.when_it_helps import WhenItHelps
from gda_core.studies.compare.wording import method_note, setup_note

SIZE_SPLIT = (
    "The paper's text names a size split, but its code uses ten random folds, so its figures may "
    "not be comparable with these."
)
RANDOM_FOLDS = (
    "These are random folds, as in the paper. They put copies of test graphs in training, which "
    "flatters every score, and most on IMDB."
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
    """`folds`, `seeds` and `margin`, where they were given."""
    preset: str = "quick"

    @property
    def experiment(self) -> Experiment:
        if (found := (EXPERIMENTS | CONDITIONS).get(self.table.strip().lower())) is None:
            raise unknown("table", self.table, [*EXPERIMENTS, GRID, *CONDITIONS])
        return found

    @property
    def command(self) -> str:
        options = {"data": ",".join(self.data), "methods": ",".join(self.methods)}
        options |= {"split": "" if self.split == "random" else self.split} | self.repeats
        options |= {"preset": "" if self.preset == "quick" else self.preset}
        words = [word for n, v in options.items() if v != "" for word in (flag(n), str(v))]
        return command_text(["gda", "reproduce", self.table, *words])

    @property
    def credit(self) -> str:
        if isinstance(self.experiment, Condition):
            return ""
        return AIA_CREDIT if isinstance(self.experiment, ShiftExperiment) else CREDIT

    @property
    def cautions(self) -> list[str]:
        if isinstance(self.experiment, ShiftExperiment):
            return [SHIFT_SCORES + QUICK if self.preset == "quick" else SHIFT_SCORES]
        if isinstance(self.experiment, Condition) or self.experiment.shows != "accuracy":
            return []
        return [SIZE_SPLIT if self.split == "size" else RANDOM_FOLDS]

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
            specs = [on_data(replace(s, device=device), sets[s.data], store) for s in specs]
        return Plan.of(
            specs, protocol, varied="corrupt" if len(self.experiment.budgets) > 1 else ""
        )

    def precomputed(self) -> Comparison:
        """From the scores that ship with the package."""
        return self.placed(self.shipped()[0])

    def shipped(self) -> list[Comparison]:
        """The scores that ship, for each of `parts`."""
        return [packaged.precomputed(one.plan(), one.experiment.subject) for one in self.parts()]

    def placed(self, comparison: Comparison) -> Comparison:
        """With its findings corrected for the whole table, so that a filter cannot change them."""
        table = GRID if isinstance(self.experiment, Condition) else self.table
        return comparison.among(replace(self, table=table, data=(), methods=()).shipped())

    def rulings(self, comparison: Comparison) -> list[Ruling]:
        """On the paper's claims. Precomputed ones are the whole table's, whatever is shown."""
        placed = self.placed(comparison)
        scores = placed.beside[0] if comparison.precomputed else placed
        return [claim.ruling(scores) for claim in self.experiment.claims]

    def record(self, comparison: Comparison, store: Store | None = None) -> int:
        """Add the finished cells to the scores that ship with the package."""
        if self.experiment.shows == "influence":
            return figure_2.record(comparison, store or Store.default(), self.command)
        return packaged.record(comparison, self.experiment.subject, self.command)

    def report(self, comparison: Comparison, store: Store | None = None) -> Report:
        experiment, comparison = self.experiment, self.placed(comparison)
        if experiment.shows == "influence":
            found = figure_2.report(experiment.title, comparison, store or Store.default())
            return replace(found, record={"table": self.table, **found.record})
        rulings = self.rulings(comparison)
        notes = [ruling.sentence for ruling in rulings]
        if experiment.shows == "times":
            hardware = sorted({one.hardware for one in comparison.measurements.values()})
            table = tables.times_grid(comparison)
            notes += [tables.TIMES_KEY, f"Ours ran on: {', '.join(hardware)}." if hardware else ""]
        else:
            table = tables.accuracy_grid(comparison)
            notes += [comparison.sentence, f"{tables.GRID_KEY} {method_note(comparison)}"]
        notes += [setup_note(comparison), *comparison.notices, *self.cautions, self.credit]
        if comparison.commands:
            notes.append(f"Precomputed by: {'; '.join(comparison.commands)}")
        record = {"table": self.table, "pooled": [], **comparison.to_dict()}
        record |= {"claims": [one.to_dict() for one in rulings], "commands": [*comparison.commands]}
        draw = forest_figure if comparison.pooled else differences_figure
        return Report(
            experiment.title,
            table,
            [note for note in notes if note],
            tables.pooled_numbers(comparison),
            record,
            lambda: replace(draw(comparison), title=experiment.title),
            None if experiment.shows == "times" else lambda: latex_table(comparison),
        )

    def parts(self) -> list["Reproduction"]:
        """Itself or, for the grid, each of its conditions that has any of the data sets."""
        if not self._is_grid:
            return [self]
        offered = list(dict.fromkeys(name for one in CONDITIONS.values() for name in one.data))
        asked = limited("data set", offered, self.data)
        own = {name: [d for d in one.data if d in asked] for name, one in CONDITIONS.items()}
        return [
            replace(self, table=n, data=data if self.data else ())
            for n, data in own.items()
            if data
        ]

    def report_of_parts(self, found: Sequence[Comparison], store: Store | None = None) -> Report:
        """From one comparison for each of `parts`."""
        return self.grid(found).report() if self._is_grid else self.report(found[0], store)

    def grid(self, found: Sequence[Comparison]) -> WhenItHelps:
        parts = self.parts()
        family = [*parts[0].placed(found[0]).beside, *found]
        return WhenItHelps(
            {p.table: one.among(family) for p, one in zip(parts, found, strict=True)}
        )

    @property
    def _is_grid(self) -> bool:
        return self.table.strip().lower() == GRID


def reproduce(
    table: str,
    *,
    data: Listed = (),
    methods: Listed = (),
    split: str = "random",
    folds: int | None = None,
    seeds: int | None = None,
    margin: float | None = None,
    preset: str = "quick",
    precomputed: bool = False,
    device: str = "auto",
    threads: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    store: Store | None = None,
    progress: Progress = silent,
) -> Report:
    """Run a table of the papers, or a part of it.

    Parameters
    ----------
    table
        `gmm-1` to `gmm-7`, `gmm-figure-2`, `aia-1` or `when-it-helps`.
    data
        Only these data sets.
    methods
        Only these methods.
    split
        `random`, as in the authors' code, or `size`, as in their text.
    folds
        How many of the folds.
    seeds
        How many seeds.
    margin
        The smallest gain that matters.
    preset
        `quick` or `paper`, for AIA's network and training.
    precomputed
        Run nothing, and show the scores that ship with the package.
    device
        `auto`, `cpu`, `cuda` or one card, as in `cuda:1`.
    threads
        CPU threads for each run.
    workers
        How many processes train at once. By default, as many as suit the machine.
    scheduler
        The address of a Dask scheduler, to train on a cluster.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.

    Returns
    -------
    Report
        Its `record` has the `pooled` findings, and those on the paper's `claims`.
    """
    given = {"folds": folds, "seeds": seeds, "margin": margin}
    repeats = {name: value for name, value in given.items() if value is not None}
    asked = Reproduction(table, listed(data), listed(methods), split, repeats, preset)
    if precomputed:
        return asked.report_of_parts(asked.shipped())
    store = store or Store.default()
    with open_executor(workers, scheduler, threads) as executor:
        plans = [part.plan(store, executor.device(device), progress) for part in asked.parts()]
        sweep = Sweep(store, [spec for plan in plans for spec in plan.specs()])
        sweep.run(quickest(executor, sweep), progress)
    return asked.report_of_parts([Comparison.of(plan, sweep) for plan in plans], store)
