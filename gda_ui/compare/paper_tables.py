"""The papers' tables on the Compare page: precomputed, or run on this machine."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.data import catalog
from gda_core.errors import BadSetting
from gda_core.methods.registry import METHODS
from gda_core.studies.compare import (
    EXPERIMENTS,
    TIMES_KEY,
    Comparison,
    Experiment,
    Plan,
    Reproduction,
    Ruling,
    ShiftExperiment,
    joined,
    method_note,
)
from gda_ui import inputs, jobs, services, state, widgets
from gda_ui.compare import background, views
from gda_ui.export import show

_DATA, _METHODS = "paper_data", "paper_methods"
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
_KEY = (
    "Test score in % ± its standard deviation. A badge is the difference from the control in "
    "points: grey is no gain, pale red is lower, and outlined is inconclusive. The control is the "
    "head refit for a method that acts on embeddings, and otherwise no augmentation. † marks a "
    "cell that does not reproduce: ours and the paper's differ by more than their deviations "
    "combined."
)


def show_paper_tables() -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with toolbar:
        table = _choose_table()
        experiment, split = EXPERIMENTS[table], "random"
        if not isinstance(experiment, ShiftExperiment):
            splits = {"random": "Random folds", "size": "Size split"}
            split = widgets.choice("Split", "paper_split", splits, split, buttons=True, **_HIDDEN)
        source = choose_source()
        with st.popover("Limit", icon=":material/filter_list:"):
            data, methods = _limits(experiment, source == "here")
        if limits := [*(data or ()), *map(_method_title, methods)]:
            st.caption(widgets.escaped(f"Only {joined(limits)}"), width="content")
    if data is None:
        st.info("This table's data sets need a download. Choose the ones you want under **Limit**.")
        return
    part = Reproduction(table, data, methods, split)
    if source == "precomputed":
        comparison = part.precomputed()
        _draw(part, comparison, "\n".join(comparison.commands))
    else:
        run_here(part, toolbar, partial(_draw, part))


def _choose_table() -> str:
    """A limit belongs to its table, and goes with it."""
    table = state.get("table") if state.get("table") in EXPERIMENTS else "gmm-1"

    def choose(chosen: str) -> None:
        state.update({"table": chosen, _DATA: None, _METHODS: None})

    look = _HIDDEN | widgets.binding("table", table, on_change=choose)
    titles = {name: experiment.title for name, experiment in EXPERIMENTS.items()}
    st.selectbox("Table", list(titles), format_func=titles.__getitem__, width=310, **look)
    return table


def choose_source() -> str:
    sources = {"precomputed": "Precomputed", "here": "Run it here"}
    return widgets.choice("Scores", "scores", sources, "precomputed", True, **_HIDDEN)


def run_here(
    part: Reproduction, toolbar: DeltaGenerator, draw: Callable[[Comparison, str], None]
) -> None:
    """`draw` is given this part's results so far, and its command."""
    device = inputs.device()
    wanted = background.job(f"{part.command} --device {device}", "", partial(_plan, part, device))
    with toolbar:
        background.run_button(wanted)
    st.caption(background.effort(wanted))
    if views.has_results(comparison := wanted.comparison()):
        draw(comparison, wanted.command)
    else:
        views.show_plan(comparison)
        st.code(wanted.command, language="bash", wrap_lines=True)


def _limits(experiment: Experiment, computing: bool) -> tuple[list[str] | None, list[str]]:
    """The chosen data sets and methods, where an empty list stands for all.

    Nothing is downloaded unasked, so the data sets are None if all of them would have to be.
    """
    cache = services.store().data
    entries = {n: catalog.BUILT_IN[experiment.source_of(n, "quick")] for n in experiment.data}
    here = [name for name, entry in entries.items() if entry.offline(cache)]
    titles = {n: f"{n} (download)" if computing and n not in here else n for n in experiment.data}
    default = "All that are on this machine" if computing else "All"
    data = widgets.choices("Data sets", _DATA, titles, (), placeholder=default, width=420)
    titles = {name: _method_title(name) for name in experiment.methods if name != "none"}
    methods = widgets.choices("Methods", _METHODS, titles, (), placeholder="All", width=420)
    if computing and not data and len(here) < len(experiment.data):
        return here or None, methods
    return data, methods


def _method_title(name: str) -> str:
    return " + ".join(METHODS[stage].title for stage in name.split("+"))


def _plan(part: Reproduction, device: str) -> Plan:
    with jobs.progress_bar() as progress:
        return part.plan(services.store(), device, progress)


def _draw(part: Reproduction, comparison: Comparison, command: str) -> None:
    if part.experiment.shows == "influence":
        _draw_influence(part, comparison, command)
        return
    if not comparison.measurements:
        st.info("None of these cells is precomputed. Choose “Run it here” to measure them.")
        return
    times, comparison = part.experiment.shows == "times", part.placed(comparison)
    report = part.report(comparison)
    origin = "Precomputed" if comparison.precomputed else "On this machine"
    if times:
        views.show_sentence(origin, "Seconds for one run: augmenting + training.")
    else:
        views.show_verdict(comparison, origin)
    if not times and report.figure and any(row.finding for row in comparison.rows):
        figure = report.figure()
        show(figure, key="paper", height=views.height_of(figure), view=part.command)
    views.show_rulings(part.rulings(comparison))
    views.show_grid(comparison, times)
    widgets.notices([*comparison.notices, *part.cautions])
    views.show_downloads(report, part.table)
    notes = [TIMES_KEY] if times else [_KEY, method_note(comparison)]
    views.show_method(command, [*notes, part.credit])


def _draw_influence(part: Reproduction, comparison: Comparison, command: str) -> None:
    finished = comparison.measurements and (comparison.complete or comparison.failures)
    if not (finished or comparison.precomputed):
        st.info(
            "The densities appear here once all runs have finished.", icon=":material/insights:"
        )
        widgets.notices(comparison.notices, "warning")
        return
    try:
        report = part.report(comparison, services.store())
    except BadSetting as error:
        st.info(f"{widgets.escaped(error)} Choose “Run it here” to measure it on this machine.")
        return
    assert report.figure is not None
    claims = report.record["claims"]
    views.show_rulings([Ruling(one["claim"], one["finding"], one["evidence"]) for one in claims])
    show(report.figure(), key="paper", height=430, view=part.command)
    cells = report.table.map(lambda v: f"{v:.3g}" if isinstance(v, float) else escape(str(v)))
    views.show_table(cells.rename(columns=str.capitalize))
    views.show_downloads(report, part.table)
    views.show_method(command, report.notes[1:])
