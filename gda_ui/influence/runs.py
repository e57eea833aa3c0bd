"""Influence densities of several stored runs, overlaid or in a grid."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from gda_core.errors import GdaError
from gda_core.runs.result import RunResult
from gda_core.runs.store import RunSummary
from gda_core.studies.influence import HeadInfluence, grid_figure, overlay_figure
from gda_ui import current, services, state, widgets
from gda_ui.export import show
from gda_ui.influence import controls as influence
from gda_ui.map import mixture

MAX_OFFERED = 200
SHOWN_AT_FIRST = 3
_LAYOUTS = {"overlay": "Overlay", "grid": "Grid"}


def show_runs(scored: HeadInfluence) -> None:
    live, own = scored.run, state.get("run")
    stored = [s for s in services.store().runs()[0] if s.embeddings and s.id != own][:MAX_OFFERED]
    titles = {s.id: f"{s.data}, {s.title}" for s in stored}
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        layout = widgets.choice(
            "Layout", "layout", _LAYOUTS, "overlay", True, label_visibility="collapsed"
        )
        chosen = widgets.choices(
            "Other runs",
            "others",
            titles,
            _one_of_each(stored, live),
            placeholder="Add stored runs" if stored else "No other run is stored yet",
            label_visibility="collapsed",
        )
    runs, notes = _with_samples(chosen, live)
    settings = scored.settings
    if isinstance(settings.on, int) and any(run.spec.data != live.spec.data for run in runs):
        settings = replace(settings, on="validation")
        notes.append("One graph cannot stand for several data sets, so validation is used.")
    scores = [influence.scored(run, settings) for run in runs]
    figure = overlay_figure(scores) if layout == "overlay" else grid_figure(scores)
    view = " ".join([layout, str(settings), *(run.id for run in runs)])
    show(figure, key="influence-runs", height=max(410, 205 * figure.grid[0]), view=view)
    widgets.notices([*notes, figure.footnote])
    if not stored:
        st.page_link("pages/train.py", label="Train another", icon=":material/model_training:")


def _one_of_each(stored: Sequence[RunSummary], live: RunResult) -> list[str]:
    """The newest run of each other data set and backbone."""
    newest: dict[tuple[str, str], str] = {}
    for run in stored:
        newest.setdefault((run.data, run.backbone), run.id)
    newest.pop((live.spec.data.name, live.spec.architecture.backbone), None)
    return list(newest.values())[:SHOWN_AT_FIRST]


def _with_samples(chosen: Sequence[str], live: RunResult) -> tuple[list[RunResult], list[str]]:
    """The live run and the chosen ones. One that has no samples follows the live mixture."""
    runs, notes, stage = {live.id: live}, [], live.spec.refit
    for name in chosen:
        try:
            if (run := current.opened(name)) is None:
                continue
            if not len(run.samples) and stage is not None and not stage.slow:
                run = mixture.refitted(run, stage)
        except GdaError as error:
            notes.append(f"Run {name} is left out. {error}")
            continue
        if len(run.samples):
            runs[run.id] = run
        else:
            notes.append(f"Run {name} is left out, since it has no samples.")
    return list(runs.values()), notes
