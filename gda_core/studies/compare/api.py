"""Methods against their controls, on the same folds and seeds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.jobs.sweeps.cost import quickest
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.methods.plugins.registering import names_of
from gda_core.plotting.reports import Report
from gda_core.progress import Progress, silent
from gda_core.runs.api import draft, on_data, with_preset
from gda_core.runs.command_line import (
    command_text,
    data_arguments,
    flag,
    plugin_arguments,
    setting_arguments,
)
from gda_core.runs.datasets import Data, load
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.runs.suitability import check_kind
from gda_core.settings import as_text
from gda_core.studies.compare.figures import comparison_figure
from gda_core.studies.compare.latex import latex_table, setup_note
from gda_core.studies.compare.plan import Plan, Protocol, method_specs
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.tables import pooled_numbers, text_table
from gda_core.studies.compare.wording import method_note, named
from gda_core.user_code import ORIGINS

LABEL_SHARES = (0.05, 0.1, 0.25, 0.5, 1.0)
MOST_REPEATS = 3
"""A report spells out the repeats of so many open rows."""

Listed = str | Sequence[Any]
"""A sequence, or its items in one text with commas between them."""


def compare(
    data: Data | Sequence[str | Path | GraphSet],
    methods: Listed = ("none", "gmm"),
    *,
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
    label_shares
        Repeat the comparison with each of these shares of the training labels.
    budgets
        Repeat it at each of these budgets of corruption.
    preset
        `quick` or `paper`, for AIA's network and training.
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
        goes to every method that has it, unless it names its own: `**{"gmm.k": 10}`.

    Returns
    -------
    Comparison
        With a `sentence`, `rows` and `pooled` lines with a `finding` each, and `to_dict()`.
    """
    names = names_of([methods] if callable(methods) else listed(methods))
    store, asked = store or Store.default(), (names, settings, label_shares, budgets)
    plan_comparison(draft("none", {}, "cpu"), *asked)  # Mistakes show before loading.
    with open_executor(workers, scheduler, threads, device) as executor:
        device = executor.device(device)
        sets = [load(one, store=store, progress=progress) for one in _data_sets(data)]
        plan = plan_on(sets, *asked, preset=preset, device=device, store=store)
        sweep = Sweep(store, plan.specs())
        sweep.run(quickest(executor, sweep), progress)
    return Comparison.of(plan, sweep)


def plan_on(
    sets: Sequence[GraphSet],
    methods: Listed,
    settings: Mapping[str, Any],
    label_shares: Listed = (),
    budgets: Listed = (),
    *,
    preset: str | None = None,
    device: str,
    store: Store,
) -> Plan:
    """What `compare` would run on these data sets. What a preset gives all methods can be tuned."""
    plans, names = [], Counter[str]()
    _check_task(sets, Protocol.declared()["metric"].check(settings.get("metric", "auto")))
    for graphs in {graphs.fingerprint: graphs for graphs in sets}.values():
        graphs, own = with_preset(preset, graphs, listed(methods), settings, store)
        shared = {key: own.pop(key) for key in [*own] if key not in settings and "." not in key}
        shared |= {"split": own["split"]} if "split" in own else {}
        base = on_data(replace(draft("none", shared, "cpu"), device=device), graphs, store)
        names[name := base.data.name] += 1
        if names[name] > 1:
            base = replace(base, data=replace(base.data, name=f"{name} ({names[name]})"))
        plans.append(plan_comparison(base, methods, own, label_shares, budgets))
        for entry in plans[-1].entries:
            check_kind(graphs, entry.spec)
    return Plan.joined(plans)


def _check_task(sets: Sequence[GraphSet], metric: str) -> None:
    if len({graphs.task.kind for graphs in sets}) > 1:
        raise BadSetting("Some of these data sets have classes and some a number. Pool one kind.")
    if metric not in ("auto", *(known := sets[0].task.metrics)):
        kind = "numbers" if sets[0].task.is_regression else "classes"
        raise BadSetting(
            f"The labels are {kind}, which {metric} does not score. "
            f"Choose from: {', '.join(known)}."
        )


def _data_sets(data: Any) -> Sequence[Data]:
    """A list of PyG or NetworkX graphs is one data set."""
    listing = isinstance(data, list | tuple) and data
    return data if listing and all(isinstance(d, str | Path | GraphSet) for d in data) else [data]


def plan_comparison(
    base: RunSpec,
    methods: Listed,
    settings: Mapping[str, Any],
    label_shares: Listed = (),
    budgets: Listed = (),
) -> Plan:
    """What `compare` would run on the data and the device of `base`."""
    own = {name: value for name, value in settings.items() if name in Protocol.declared()}
    rest = {name: value for name, value in settings.items() if name not in own}
    shares, budgets = listed(label_shares), listed(budgets)
    if shares and budgets:
        raise BadSetting("Vary the share of labels or the corruption's budget, not both at once.")
    varied = [{"label_share": share} for share in shares] + [{"corrupt": b} for b in budgets]
    specs = [
        spec
        for condition in varied or [{}]
        for spec in method_specs(base, listed(methods), rest | condition)
    ]
    return Plan.of(specs, Protocol.from_dict(own), pinned=rest)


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
    repeats = [(row, row.more_seeds) for row in comparison.rows if row.more_seeds]
    if len(repeats) <= MOST_REPEATS and comparison.complete and not comparison.precomputed:
        for row, seeds in repeats:
            if not ORIGINS.keys() >= {*row.spec.plugins}:  # No command can name it.
                continue
            command = repeat_command(comparison.plan.repeat(row.entry, seeds))
            notes.append(f"To settle {named(comparison, [row])}: {command}")
    notes += comparison.credits
    return Report(
        comparison.title,
        text_table(comparison),
        notes,
        pooled_numbers(comparison),
        comparison.to_dict(),
        lambda: comparison_figure(comparison),
        lambda: latex_table(comparison),
    )


def compare_command(
    base: RunSpec,
    methods: Sequence[str],
    settings: Mapping[str, Any],
    label_shares: Sequence[float] = (),
    budgets: Sequence[float] = (),
    also_on: Sequence[str] = (),
) -> str:
    """The command line for the arguments of `plan_comparison`, and any further data sets."""
    source, *reading = data_arguments(base.data)
    words = ["gda", "compare", source, *also_on, *reading, "--methods", ",".join(methods)]
    own = {name: value for name, value in settings.items() if name in Protocol.declared()}
    rest = {name: value for name, value in settings.items() if name not in own}
    own |= {"label_shares": label_shares, "budgets": budgets}
    words += [word for n, v in own.items() if v not in ((), []) for word in (flag(n), as_text(v))]
    plugins = [*base.plugins, *(one for name in methods for one in base.using(name).plugins)]
    words += [*setting_arguments(rest), *plugin_arguments(plugins)]
    return command_text([*words, "--device", base.device])


def repeat_command(repeat: Plan) -> str:
    """The command line for what `Plan.repeat` gives."""
    spec, protocol = repeat.entries[-1].spec, repeat.protocol.changed()
    protocol.pop("folds", None)
    return compare_command(spec, [spec.method_name], spec.changed() | protocol)


def listed(items: Listed) -> list[Any]:
    if isinstance(items, str):
        return [item.strip() for item in items.split(",") if item.strip()]
    return list(items)
