"""The parts of the Corruption page: its controls, the preview, and the moving test graphs."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.data.corruption import Corruption
from gda_core.plotting.drawing import skeleton
from gda_core.runs.derived import with_corrupted_test
from gda_core.runs.prepared import corruption_seed, prepare
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.settings import as_text
from gda_core.studies.compare import damage_figure, movement, movement_figure
from gda_core.training.scores import METRICS, score_text
from gda_ui import current, inputs, jobs, state, trainer, widgets
from gda_ui.export import show
from gda_ui.map import canvas as maps

BUDGETS = (0.05, 0.1, 0.2, 0.3, 0.5)
PAPER_BUDGETS = (0.1, 0.2)
READABLE_NODES = 60

_FIRST = Corruption(corrupt=0.2)
_prepared = lru_cache(maxsize=2)(prepare)
_skeleton = lru_cache(maxsize=8)(skeleton)


def controls() -> Corruption:
    look: dict[str, Any] = {"buttons": True, "width": "stretch", "label_visibility": "collapsed"}
    budget = state.value(_FIRST, "corrupt")
    st.slider(
        "Budget to preview",
        0,
        max(50, round(100 * budget)),
        format="%d%%",
        help="The share of edges, nodes or labels that is changed in the pictures. To run it, tick "
        "it below.",
        **widgets.binding("corrupt", round(100 * budget), lambda new: new / 100),
    )
    kinds = {"edges": "Edges", "features": "Features", "labels": "Labels"}
    kind = widgets.choice("Kind", "corrupt_kind", kinds, "edges", **look)
    mode, target = "both", "train"
    if kind == "edges":
        modes = {"remove": "Remove", "add": "Add", "both": "Both"}
        mode = widgets.choice("Mode", "corrupt_mode", modes, mode, **look)
    if kind != "labels":
        targets = {"train": "Training graphs", "test": "Test graphs"}
        target = widgets.choice("Target", "corrupt_target", targets, target, **look)
    return Corruption(budget, kind, mode, target)


def budgets(previewed: float) -> list[float]:
    """Those that Run covers. Clean data is always among them, and the previewed one is offered."""
    asked = state.get("budgets", as_text(PAPER_BUDGETS)).split(",")
    chosen = [budget for step in range(1, 101) if str(budget := step / 100) in asked]
    st.pills(
        "Budgets to run, besides 0%",
        sorted({*BUDGETS, *chosen, round(previewed, 2)} - {0}),
        selection_mode="multi",
        format_func="{:.0%}".format,
        help="The paper uses 10% and 20%.",
        **widgets.binding("budgets", chosen, lambda new: sorted(new) or 0),
    )
    if not chosen:
        widgets.notices(["With no budget ticked, only clean graphs are run."], "warning")
    return [0.0, *chosen]


def show_preview(corruption: Corruption, height: int) -> None:
    """One graph of the first fold's target part, damaged exactly as the runs will find it."""
    graphs, spec = inputs.graphs(), inputs.spec().updated({"fold": 0})
    clean, seed = _prepared(graphs, spec), corruption_seed(spec)
    part = clean.split.parts[corruption.corrupt_target]
    # Edges are damaged graph by graph, so one is enough; nodes and labels are drawn from the part.
    by_graph = corruption.corrupt_kind == "edges"
    damaged = clean.graphs if by_graph else corruption.damage(clean.graphs, part, seed)
    candidates = part[graphs.topology.node_counts[part] <= READABLE_NODES]
    if corruption.corrupt_kind == "labels":
        candidates = np.flatnonzero((damaged.y != clean.graphs.y).any(axis=1))
    order = np.random.default_rng(0).permutation(candidates if len(candidates) else part)
    index = int(order[st.session_state.get("preview-turn", 0) % len(order)])
    if by_graph:
        damaged = corruption.damage(clean.graphs, np.array([index]), seed)
    figure = damage_figure(graphs, index, _skeleton(graphs, index), clean.graphs, damaged)
    if corruption.corrupt_kind == "labels":
        counted = f"{len(candidates):,} of the {len(part):,} training graphs get a wrong label."
        figure = replace(figure, caption=counted)
    show(figure, key="preview", height=height, view=f"{graphs.fingerprint} {index}")


def next_graph_button() -> None:
    if st.button("Another graph", icon=":material/casino:", type="tertiary"):
        st.session_state["preview-turn"] = st.session_state.get("preview-turn", 0) + 1


def show_movement(corruption: Corruption, height: int, summary: DeltaGenerator) -> None:
    """The current run, not trained again, on damaged test graphs. Its score goes to `summary`."""
    wanted, run = inputs.spec(), current.stored_run()
    if run is None or not _fits(run, wanted):
        run = current.opened(wanted.id)
    if run is None:
        if not trainer.show_job():
            st.info(
                f"Train one {wanted.architecture.title}, and see where its damaged test graphs go."
            )
            st.button("Train a model", on_click=jobs.reporting(partial(trainer.start, wanted)))
        return
    clean = _damaged(run, Corruption()) if run.spec.corruption.corrupt else run
    damaged, view = _damaged(run, corruption), maps.view(run)
    kind = state.get("movement_map") if state.get("movement_map") == "umap" else "pca"
    projection = maps.projection(clean, view.updated({"projection": kind}))
    figure = movement_figure(clean, damaged, projection)
    show(figure, key="movement", height=height, view=f"{run.id} {projection.kind}")
    before, after = (score_text(one.test, run.metric) for one in (clean, damaged))
    with summary.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f"**{run.spec.architecture.title}, {run.spec.method_title}.** "
            f"{METRICS[run.metric]} on {len(run.split.test):,} test graphs: "
            f"**{before} → {after}**. They move by "
            f"**{np.mean(movement(clean, damaged)):.0%}** of the data's spread.",
            help="On one fold. The spread is the root mean "
            "square distance of the training embeddings from their centre.",
            width="stretch",
        )
        kinds = {"pca": "PCA", "umap": "UMAP"}
        widgets.choice("Map", "movement_map", kinds, "pca", True, label_visibility="collapsed")


def _fits(run: RunResult, wanted: RunSpec) -> bool:
    """Whether the run is a network with this data and backbone, and with every chosen setting."""
    own, chosen = (spec.to_dict()["settings"] for spec in (run.spec, wanted))
    names = {"backbone", "split", *wanted.changed()}
    alike = all(own[name] == chosen[name] for name in names)
    return alike and run.encoder is not None and run.spec.data == wanted.data


def _damaged(run: RunResult, corruption: Corruption) -> RunResult:
    spec = replace(run.spec, corruption=corruption)
    return with_corrupted_test(run, current.graphs_of(run), spec)
