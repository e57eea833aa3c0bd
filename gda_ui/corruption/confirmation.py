"""What is on screen, repeated over all folds or, on a fixed split, over seeds."""

from functools import lru_cache, partial

import streamlit as st

from gda_core.runs.spec import RunSpec
from gda_core.studies.compare import Comparison, compare_command, plan_comparison
from gda_core.studies.corruption import Results, Trial, fall_over_folds, repair_over_folds
from gda_ui import current, navigation, widgets
from gda_ui.compare import background, views

CONFIRMED_RATES = (0.0, 0.1, 0.2, 0.3, 0.5)
"""Of test corruption, which needs no further training."""


def job(results: Results, rate: float) -> background.ComparisonJob:
    """The networks on screen. Repairing corrupted training is GMM-GDA, so that joins them."""
    run, chosen = results.run, results.settings
    specs = [trial.run.spec.encoder for trial in results.trials]
    methods = [spec.method_name for spec in specs]
    if results.repaired and chosen.trains:
        specs.append(specs[0].using(f"{methods[0]}+gmm"))
        specs[-1] = specs[-1].updated(
            {f"gmm.{n}": v for n, v in results.trials[0].mixture.changed().items()}
        )
        methods.append(specs[-1].method_name)
    settings = {
        f"{stage.name}.{name}": value
        for spec in specs
        for stage in spec.methods.values()
        for name, value in stage.changed().items()
    }
    settings |= run.spec.encoder.using("none").updated({"fold": 0, "corrupt": 0}).changed()
    settings |= chosen.at(1.0).changed()
    del settings["corrupt"]
    rates = {0.0, rate, *(() if chosen.trains else CONFIRMED_RATES)}
    settings["budgets"] = sorted(rates)
    base = RunSpec(run.spec.data, device=run.spec.device)
    plan = partial(plan_comparison, base, methods, settings)
    return background.job(compare_command(base, methods, settings), base.data.fingerprint, plan)


def button(wanted: background.ComparisonJob) -> None:
    protocol = wanted.plan.protocol
    repeats = f"{protocol.folds} folds" if wanted.plan.by_folds else f"{protocol.seeds} seeds"
    label = f"Confirm on {repeats.replace('10 ', 'ten ')}"
    background.run_button(wanted, label, type="secondary", help=background.effort(wanted))


def show(wanted: background.ComparisonJob, results: Results, rate: float) -> None:
    """The chart, one sentence, and the rest folded away. Nothing, until it has been asked for."""
    comparison = wanted.comparison()
    widgets.notices(comparison.notices if comparison.failures else (), "warning")
    if wanted.sweep.active:
        navigation.scroll(wanted.key, "end")
    if not (comparison.complete or (wanted.sweep.active and wanted.done)):
        return
    views.show_figure(comparison, "confirmed", height=300)
    if not comparison.complete:
        return
    sentences = [fall_over_folds(comparison, results.run, rate)]
    if any(row.finding for row in comparison.rows):
        sentences.append(comparison.sentence)
    if results.repaired and not results.settings.trains:
        with st.spinner("Repairing each fold"):
            sentences.append(_repaired(results.trials[0], _runs(comparison, results), rate))
    views.show_sentence(comparison.title, " ".join(filter(None, sentences)))
    with st.expander("Table, repeats and downloads", icon=":material/table:"):
        views.show_details(comparison, wanted.command, "corruption")


def _runs(comparison: Comparison, results: Results) -> tuple[str, ...]:
    """The ids of the first network's runs on clean graphs."""
    name = results.run.spec.encoder.method_name
    return tuple(
        spec.id
        for spec in comparison.plan.specs()
        if spec.method_name == name and not spec.corruption.corrupt
    )


@lru_cache(maxsize=16)
def _repaired(trial: Trial, runs: tuple[str, ...], rate: float) -> str:
    return repair_over_folds(trial, list(filter(None, map(current.opened, runs))), rate)
