"""The Shift page's view of the methods: what we found over many seeds, and a run of one's own."""

import streamlit as st

from gda_core.studies.compare import (
    EXPERIMENTS,
    Comparison,
    Reproduction,
    comparison_report,
    control_of,
    differences_figure,
    method_note,
)
from gda_core.studies.shift import gaps_figure
from gda_ui import widgets
from gda_ui.compare import views as comparison_views
from gda_ui.export import show
from gda_ui.shift.masks import warn_of_collapse
from gda_ui.shift.setup import HIDDEN, Case, compute, run_of

_FEW, _ALL = "aia-ten-seeds", "aia-1"


def show_methods(case: Case) -> None:
    few, every = (_shipped(table, case) for table in (_FEW, _ALL))
    if few is not None:
        part, comparison = few
        comparison_views.show_verdict(comparison, "Precomputed, over ten seeds")
        figure = differences_figure(comparison)
        show(figure, key="ten-seeds", height=200, view=case.benchmark)
        _table(comparison)
        _small_print(part, comparison)
    _own_runs(case)
    if every is not None:
        part, comparison = every
        with st.expander("All of AIA's table, over three seeds", expanded=few is None):
            st.markdown(widgets.escaped(comparison.sentence))
            _table(comparison)
            _small_print(part, comparison)


def show_what_helps(case: Case) -> None:
    """In one sentence, where the benchmark has been run with ten seeds."""
    if (few := _shipped(_FEW, case)) is not None:
        comparison_views.show_verdict(few[1], "What helps here, over ten seeds")


def _shipped(table: str, case: Case) -> tuple[Reproduction, Comparison] | None:
    if case.benchmark not in EXPERIMENTS[table].data:
        return None
    part = Reproduction(table, [case.benchmark])
    comparison = part.precomputed()
    return (part, comparison) if comparison.measurements else None


def _table(comparison: Comparison) -> None:
    table = comparison_report(comparison).table
    comparison_views.show_rows(table.drop(columns=["Training", "Augmenting"], errors="ignore"))


def _small_print(part: Reproduction, comparison: Comparison) -> None:
    notes = widgets.escaped(" ".join([method_note(comparison), *part.cautions, part.credit]))
    st.caption(f"{notes} To compute it again: `{part.command}`")


def _own_runs(case: Case) -> None:
    st.subheader("Train one seed yourself", anchor=False)
    plain, offered = case.preset(), EXPERIMENTS[_ALL].methods
    titles = {name: plain.using(name).method_title for name in offered if name != "none"}
    names = widgets.choices("Methods", "shift_methods", titles, ["aia", "gmm"], **HIDDEN)
    specs = [case.spec()]
    for spec in map(case.spec, names):
        specs += filter(None, [control_of(spec), spec])
    specs = list(dict.fromkeys(specs))
    compute(specs, "Train them")
    if runs := [run for run in map(run_of, specs) if run is not None]:
        warn_of_collapse(runs, case)
        figure = gaps_figure(runs)
        show(figure, key="gap", height=130 + 38 * len(runs), view=" ".join(r.id for r in runs))
        widgets.notices([figure.footnote])
