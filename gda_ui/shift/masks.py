"""The Shift page's view of a method's masks."""

from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np
import streamlit as st

from gda_core.methods.registry import METHODS
from gda_core.plotting.animation import AnimatedFigure
from gda_core.runs.result import RunResult
from gda_core.studies.shift import (
    MASKING,
    RunMasks,
    auc_figure,
    legible,
    masks_by_epoch,
    masks_figure,
    masks_note,
)
from gda_ui import current, state, widgets
from gda_ui.augmenters.views import explain
from gda_ui.export import show
from gda_ui.shift.setup import PREFIX, Case, compute, run_of

OFFERED_PER_PART = 40
_PARTS = {"id_validation": "in distribution", "validation": "validation", "test": "shifted test"}
_masks = lru_cache(maxsize=8)(RunMasks)
_figure = lru_cache(maxsize=64)(masks_figure)


def show_masks(case: Case) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="mask-controls"):
        titles = {name: METHODS[name].title for name in MASKING}
        name = widgets.choice("Method", "shift_method", titles, "aia", width=120)
        graph, spec = _graph(case), case.spec(name)
        run = run_of(spec)
        masks = None if run is None else _masks(run, case.graphs)
        epoch = None if masks is None else _epoch(masks)
        with st.popover(f"{titles[name]}'s settings", icon=":material/tune:"):
            preset = case.preset(name).method
            for column, advanced in zip(st.columns(2), (False, True), strict=True):
                with column:
                    widgets.controls(preset, f"{PREFIX}{name}.", advanced=advanced)
    picture, side = st.columns([2.75, 1], gap="medium")
    if masks is not None and not masks.auc_by_epoch.empty:
        with side:
            show(auc_figure(masks, epoch), key="mask-auc", height=300, view=masks.run.id)
    with picture, st.container(gap="xsmall"):
        compute([spec], f"Train {titles[name]}")
        if masks is not None:
            widgets.notices(masks.warnings, "warning")
            figure = AnimatedFigure.of(
                _figure(masks, graph, epoch), partial(masks_by_epoch, masks, graph, epoch)
            )
            show(figure, key="masks", height=340, view=f"{case.graphs.fingerprint} {graph}")
            reading = (
                [masks.aim or masks.adversary.sentence]
                if masks.adversary and not masks.warnings
                else []
            )
            widgets.notices([" ".join([*reading, masks_note(masks)])])
        explain(spec.method)
        if run is not None:
            current.show_command(run)


def warn_of_collapse(runs: Iterable[RunResult], case: Case) -> None:
    every = (_masks(run, case.graphs) for run in runs if run.spec.method.draws_masks)
    widgets.notices(dict.fromkeys(text for masks in every for text in masks.warnings), "warning")


def _graph(case: Case) -> int:
    graphs, titles = case.graphs, {}
    for part, words in _PARTS.items():
        members = case.split.parts.get(part, np.empty(0, np.int64))[:OFFERED_PER_PART]
        for graph in legible(graphs, members):
            titles[str(graph)] = f"{graph}: {graphs.class_names[graphs.labels[graph]]}, {words}"
    return int(widgets.choice("Graph", "shift_graph", titles, next(iter(titles)), width=220))


def _epoch(masks: RunMasks) -> int:
    chosen = {str(epoch): epoch for epoch in masks.epochs}.get(state.get("shift_epoch"), masks.kept)
    st.select_slider(
        "Epoch",
        masks.epochs,
        format_func=lambda epoch: f"{epoch} (kept)" if epoch == masks.kept else str(epoch),
        help="The masks after so many epochs. The kept one was chosen on validation graphs.",
        width=200,
        **widgets.binding("shift_epoch", chosen, lambda new: None if new == masks.kept else new),
    )
    return chosen
