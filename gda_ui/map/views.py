"""The parts of the Mixture page around the map."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import streamlit as st

from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.description import Layer
from gda_core.plotting.tables import to_csv
from gda_core.runs import tables
from gda_core.runs.result import RunResult
from gda_core.studies.map import Pane, choose_k
from gda_ui import current, graph_panel, jobs, services, state, trainer, widgets
from gda_ui.export import show
from gda_ui.live import show_first
from gda_ui.map import canvas as maps
from gda_ui.map import mixture

MAX_RUNS_OFFERED = 50
FINDING = "mixture-finding"
RARE_SHARES = (1.0, 0.3, 0.2, 0.1, 0.05)

_choose_k = lru_cache(maxsize=4)(choose_k)


def show_heading(stored: RunResult) -> None:
    spec = stored.spec
    density = mixture.method(stored).title
    trained = "" if spec.method.name == "none" else f" with {spec.method.title}"
    about = map(widgets.escaped, (density, spec.data.name, spec.architecture.title + trained))
    st.title("Mixture", anchor=False, width="content")
    st.markdown("**{}** on {} :gray[· {} · run {}]".format(*about, stored.id[:6]))


def show_menu(stored: RunResult, run: RunResult, save: Callable[[], None]) -> bool:
    """Everything that the first screen does without. Returns whether it is open."""
    menu = st.popover("More", icon=":material/tune:", key="mixture-more", on_change="rerun")
    with menu, st.container(key="mixture-menu"):
        names = ["Mixture", "Map", "Keep"]
        of_mixture, of_map, keep = st.tabs(names, key="mixture-tab", on_change="rerun")
        with of_mixture:
            mixture.covariance_control(stored, partial(show_first, "map"))
            if not run.task.is_regression:
                _rare_control(stored)
            mixture.redraw_button(stored)
            mixture.more_controls(stored, narrow=True)
        with of_map:
            maps.view_controls(stored)
            if not current.graphs_of(run).is_vectors:
                find = partial(st.session_state.update, {FINDING: True})
                st.button("Find a graph", on_click=find, icon=":material/search:")
        with keep:
            _keep_controls(run, save)
            if keep.open:  # Listing the store is too slow for every run of the page.
                _beside_control(run)
    return bool(menu.open)


def show_graph_panel(panes: Sequence[Pane]) -> list[list[Layer]]:
    """The graph that was clicked or searched for. Returns its marks for each pane."""
    marks = graph_panel.show(panes)
    if graph_panel.active():
        st.session_state.pop(FINDING, None)
        maps.scroll_to_selection(hash((state.get("map.graph"), state.get("map.sample"))))
    else:
        st.button("Close", on_click=st.session_state.pop, args=[FINDING, None], type="tertiary")
    return marks


def _rare_control(run: RunResult) -> None:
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


def _keep_controls(run: RunResult, save: Callable[[], None]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Save", icon=":material/save:", help="Keep this state on the Runs page."):
            save()
            st.toast(f"Saved as run {run.id}.")
        if state.get("beside"):
            unpin = [{"beside": None}]
            st.button("Unpin", on_click=state.update, args=unpin, icon=":material/close:")
        elif st.button("Pin", icon=":material/push_pin:", help="Save it, and keep it in view."):
            save()
            state.update({"beside": run.id})
            st.rerun()


def show_suggestion(run: RunResult) -> None:
    if not isinstance(run.spec.refit, GaussianMixtures):
        return
    if (section := widgets.section("Suggest K", "suggest", "insights")) is None:
        return
    with section:
        stored = trainer.needed_run()
        # The scan does not depend on the current K, so moving K finds it in the cache.
        with st.spinner("Fitting a mixture for each K"):
            figure = _choose_k(
                mixture.refitted(stored, run.spec.refit.updated({"k": 1, "edits": ""}))
            )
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


def _beside_control(run: RunResult) -> None:
    others = [
        s for s in services.store().runs()[0] if s.data == run.spec.data.name and s.embeddings
    ]
    titles = {other.id: other.title for other in others[:MAX_RUNS_OFFERED]}
    widgets.choice(
        "Side by side with another run of this data", "beside", {"": "None"} | titles, ""
    )
    st.page_link("pages/train.py", label="Train another", icon=":material/model_training:")
