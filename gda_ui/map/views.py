"""The parts of the Mixture page around the map."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import streamlit as st

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.description import Figure
from gda_core.plotting.tables import to_csv
from gda_core.runs import tables
from gda_core.runs.result import RunResult
from gda_core.studies.map import MapView, Pane, choose_k
from gda_ui import current, graph_panel, jobs, scores, services, state, trainer, widgets
from gda_ui.export import show
from gda_ui.map import canvas as maps
from gda_ui.map import mixture

MAX_RUNS_OFFERED = 50
RARE_SHARES = (1.0, 0.3, 0.2, 0.1, 0.05)

_choose_k = lru_cache(maxsize=4)(choose_k)


def panes(run: RunResult, view: MapView) -> list[Pane]:
    """The live state, and beside it any pinned state or second run."""
    on = maps.projection(run, view)
    other = current.opened(state.get("beside"))
    if other is None or other.encoder is None or other.spec.data != run.spec.data:
        return [maps.pane(run, on)]
    # A run that has no mixture of its own follows the live one.
    stage = run.spec.refit
    if other.refit is None and stage is not None and not stage.slow:
        other = mixture.refitted(other, stage)
    other_on = on if other.trained.key == run.trained.key else maps.projection(other, view)
    return [maps.pane(run, on, _title(run)), maps.pane(other, other_on, _title(other))]


def with_chosen_graph(figure: Figure, panes: Sequence[Pane]) -> Figure:
    """Show the graph that was clicked or searched for, and return the map with its marks."""
    marked = zip(figure.panels, graph_panel.show(panes), strict=True)
    if graph_panel.active():
        maps.scroll_to_selection(hash((state.get("map.graph"), state.get("map.sample"))))
    panels = [replace(panel, layers=[*panel.layers, *marks]) for panel, marks in marked]
    return replace(figure, panels=panels)


def rare_control(run: RunResult) -> None:
    """Unlike the page's other controls, this one trains again."""
    split = run.spec.split
    shares = sorted({*RARE_SHARES, split.rare}, reverse=True)

    def retrain(share: float) -> None:
        wanted = replace(run.spec, split=split.updated({"rare": share}))
        jobs.reporting(partial(trainer.start, wanted))()
        state.update({"rare": share if share < 1 else None, "balance": share < 1 or None})

    st.selectbox(
        "Make one class rare",
        shares,
        format_func=lambda share: f"{100 * share:g}% of the largest" if share < 1 else "No",
        help=f"{split.declared()['rare'].help} This trains the network again.",
        **widgets.binding("rare", split.rare, on_change=retrain),
    )


def keep_controls(run: RunResult, save: Callable[[], None]) -> None:
    """Pin, a second run, and Save, for a horizontal container."""
    if state.get("beside"):
        st.button("Unpin", on_click=state.update, args=[{"beside": None}], icon=":material/close:")
    elif st.button("Pin", icon=":material/push_pin:", help="Save this state and keep it in view."):
        save()
        state.update({"beside": run.id})
        st.rerun()
    menu = st.popover("Beside", icon=":material/compare:", key="beside-menu", on_change="rerun")
    if menu.open:  # Listing the store is too slow for every move of a slider.
        with menu:
            _beside_menu(run)
    if st.button("Save", icon=":material/save:", help="Keep this state on the Runs page."):
        save()
        st.toast(f"Saved as run {run.id}.")


def show_suggestion(run: RunResult) -> None:
    if not isinstance(run.spec.refit, GaussianMixtures):
        return
    if (section := widgets.section("Suggest K", "suggest", "insights")) is None:
        return
    with section:
        stored = trainer.needed_run()
        # The scan does not depend on the current K, so moving K finds it in the cache.
        with st.spinner("Fitting a mixture for each K"):
            figure = _choose_k(mixture.refitted(stored, run.spec.refit.updated({"k": 1})))
        show(figure, key="choose-k", height=270)
        if (scan := figure.table.dropna(subset="held_out")).empty:
            return
        best = int(scan["k"][scan["held_out"].idxmax()])
        change = {"k": best, "k_mode": None}
        st.button(
            f"Use K = {best}, the best on held-out likelihood", on_click=state.update, args=[change]
        )


def show_downloads(run: RunResult) -> None:
    section = widgets.section("Download the numbers, or repeat this run", "numbers", "terminal")
    if section is None:
        return
    files: dict[str, tuple[str, Callable[[], bytes]]] = {
        "Embeddings": ("embeddings.csv", lambda: to_csv(tables.embeddings_table(run))),
        "Samples": ("samples.csv", lambda: to_csv(tables.samples_table(run))),
    }
    if run.mixtures:
        files["Mixture parameters"] = (
            "mixture.json",
            lambda: json.dumps(tables.mixture_parameters(run)).encode(),
        )
    with section:
        with st.container(horizontal=True):
            for label, (name, make) in files.items():
                st.download_button(label, make, name, on_click="ignore", icon=":material/download:")
        current.show_command(run)


def _title(run: RunResult) -> str:
    return f"{mixture.describe(run)} · {scores.headline(run)}"


def _beside_menu(run: RunResult) -> None:
    others = [
        s for s in services.store().runs()[0] if s.data == run.spec.data.name and s.embeddings
    ]
    titles = {other.id: other.title for other in others[:MAX_RUNS_OFFERED]}
    widgets.choice(
        "Show another run of this data beside it", "beside", {"": "None"} | titles, "", width=340
    )
    st.page_link("pages/train.py", label="Train another", icon=":material/model_training:")
