"""Methods against their controls, on the same folds and seeds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.jobs.sweeps.cost import quickest
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.methods.plugins.registering import names_of
from gda_core.plotting.reports import Report
from gda_core.progress import Progress, silent
from gda_core.runs.api import draft
from gda_core.runs.datasets import Data, load
from gda_core.runs.store import Store
from gda_core.studies.compare.figures import comparison_figure
from gda_core.studies.compare.latex import latex_table
from gda_core.studies.compare.planning import plan_comparison, plan_on, repeat_command
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.setting_values import Listed as Listed
from gda_core.studies.compare.setting_values import ValueLists
from gda_core.studies.compare.setting_values import listed as listed
from gda_core.studies.compare.tables import pooled_numbers, text_table
from gda_core.studies.compare.wording import method_note, named, setup_note
from gda_core.user_code import ORIGINS

MOST_REPEATS = 3
"""A report spells out the repeats of so many inconclusive rows."""


def compare(
    data: Data | Sequence[str | Path | GraphSet],
    methods: Listed = ("none", "gmm"),
    *,
    versus: Any = None,
    vary: ValueLists = (),
    search: ValueLists = (),
    label_shares: Listed = (),
    budgets: Listed = (),
    preset: str | None = None,
    device: str = "auto",
    threads: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Comparison:
    """Run methods and their controls on the same folds, and judge each against its control.

    Stored runs are not repeated.

    Parameters
    ----------
    data
        One data set, or a list of names, paths or loaded sets, over which each method is pooled.
    methods
        Each is what `run` takes as its method.
    versus
        A method to judge all other rows against, in place of their controls.
    vary
        One setting and its values, as in `{"k": [1, 2, 5]}`. Each value gets a row, and the figure
        is a sensitivity curve.
    search
        Settings and the values to tune them over, on validation graphs. Nothing else is tuned.
    label_shares
        Repeat the comparison with each of these shares of the training labels.
    budgets
        Repeat it at each of these corruption rates.
    preset
        `strong`, for the network of `fit`; or `quick` or `paper`, for AIA's.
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
    **settings
        `folds`, `seeds`, `metric`, `tune`, `margin`, and any that `run` takes. A method's setting
        goes to every method that has it, unless it names its own: `**{"gmm.k": 10}`. `backbone`
        may be a list.

    Returns
    -------
    Comparison
        With a `sentence`, `rows` and `pooled` lines with a `finding` each, and `to_dict()`.
    """
    given = [methods] if callable(methods) else listed(methods)
    names = names_of([*given, versus] if versus else given)
    settings |= {"versus": names.pop()} if versus else {}
    settings |= {"vary": vary, "search": search, "label_shares": label_shares, "budgets": budgets}
    store = store or Store.default()
    plan_comparison(draft("none", {}, "cpu"), names, settings)  # Mistakes show before loading.
    with open_executor(workers, scheduler, threads) as executor:
        device = executor.device(device)
        sets = [load(one, store=store, progress=progress) for one in _data_sets(data)]
        plan = plan_on(sets, names, settings, preset=preset, device=device, store=store)
        sweep = Sweep(store, plan.specs())
        sweep.run(quickest(executor, sweep), progress)
    return Comparison.of(plan, sweep).with_repeats(store)


def _data_sets(data: Any) -> Sequence[Data]:
    """A list of PyG or NetworkX graphs is one data set."""
    listing = isinstance(data, list | tuple) and data
    return data if listing and all(isinstance(d, str | Path | GraphSet) for d in data) else [data]


def comparison_report(comparison: Comparison) -> Report:
    """Turn a comparison into a table and a figure.

    Parameters
    ----------
    comparison
        What `compare` returned.

    Returns
    -------
    Report
        `save("table.tex")` writes it, in the format of the suffix.
    """
    notes = [comparison.sentence, method_note(comparison), setup_note(comparison)]
    notes += comparison.notices
    notes += [*repeat_notes(comparison), *comparison.credits]
    return Report(
        comparison.title,
        text_table(comparison),
        notes,
        pooled_numbers(comparison),
        comparison.to_dict(),
        lambda: comparison_figure(comparison),
        lambda: latex_table(comparison),
    )


def repeat_notes(comparison: Comparison) -> Iterator[str]:
    """The commands of the repeats that were run, and of those that should settle a row."""
    repeats = [("The repeat of", row, row.repeat) for row in comparison.rows if row.repeat]
    advised = [(row, row.more_seeds) for row in comparison.rows if row.more_seeds]
    if len(advised) <= MOST_REPEATS and comparison.complete and not comparison.precomputed:
        repeats += [("To settle", row, comparison.plan.repeat(row.entry, n)) for row, n in advised]
    for lead, row, plan in repeats:
        plugins = {plugin for entry in plan.entries for plugin in entry.spec.plugins}
        if ORIGINS.keys() >= plugins:  # Otherwise no command can name it.
            yield f"{lead} {named(comparison, [row])}: {repeat_command(plan)}"
