"""The parts of the Augmenters page."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import streamlit as st

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.methods.base import Embedded, Method
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS, METHODS
from gda_core.plotting.description import Figure
from gda_core.runs.prepared import prepare
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.settings import Settings, setting
from gda_core.studies.augmenters import (
    AugmentedSet,
    example_figure,
    label_agreement,
    landing_figure,
)
from gda_ui import inputs, jobs, settings_forms, state, widgets
from gda_ui.export import download_table, show
from gda_ui.map import canvas as maps
from gda_ui.map import mixture

MAX_GRAPHS_OFFERED = 300


@dataclass(frozen=True)
class Pick(Settings):
    cosmetic = True

    fix_share: bool = setting(
        True, label="Set the mix by hand", help="In training, the method's settings draw it."
    )
    share: float = setting(
        0.3, low=0.0, high=1.0, label="Share of the second graph", help="Its weight in the mix."
    )
    example: int = setting(0, low=0, high=2**31 - 1, help="Another number draws another result.")


def show_example() -> None:
    """One result beside its sources, with the method's controls and its explanation."""
    picture, side = st.columns([2.75, 1], gap="medium")
    with side, st.container(gap="xsmall"):
        name = widgets.choice("Method", "augmenter", _titles(), "dropedge")
        method = _chosen(name)
        pick = state.settings(Pick())
        if method.sources == 2:
            widgets.control(Pick(), "fix_share")
            widgets.control(Pick(), "share", disabled=not pick.fix_share)
        idle = method.share_setting if pick.fix_share else ""
        for own, declared in method.declared().items():
            if not declared.advanced:
                widgets.control(AUGMENTERS[name](), own, f"{name}.", disabled=own == idle)
        with st.container(horizontal=True, gap="xsmall"):
            again = {"example": pick.example + 1}
            st.button("Resample", on_click=state.update, args=[again], icon=":material/casino:")
            if any(declared.advanced for declared in method.declared().values()):
                with st.popover("More", icon=":material/tune:"):
                    widgets.controls(AUGMENTERS[name](), f"{name}.", advanced=True)
    with picture, st.container(gap="xsmall"):
        with st.container(horizontal=True):
            settings_forms.data_picker()
            graphs, spec = inputs.graphs(), inputs.spec()
            sources = _sources(graphs, _training(graphs, spec)[0], method.sources)
        with st.spinner(f"Running {method.title}"):
            figure = _example(graphs, spec, method, sources, pick)
        show(figure, key="example", height=330, view=f"{graphs.fingerprint} {sources} {name}")
        explain(method)


def explain(method: Method | type[Method]) -> None:
    st.markdown(f"**{method.title}.** {widgets.escaped(method.summary)}")
    facts = {"Source": method.citation, "Departures": method.departures}
    st.caption(
        "  \n".join(f"{name}: {widgets.escaped(text)}" for name, text in facts.items() if text)
    )


def show_landing(stored: RunResult) -> None:
    """The outputs of several methods on the map, beside the mixture's samples."""
    first = state.get("augmenter") if state.get("augmenter") in AUGMENTERS else "dropedge"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = widgets.choices(
            "Methods", "landing", _titles(), list(dict.fromkeys([first, "submix"]))
        )
        kinds, view = {"umap": "UMAP", "pca": "PCA"}, maps.view(stored)
        widgets.choice(
            "Map", "projection", kinds, "umap", buttons=True, label_visibility="collapsed"
        )
    run, projection = mixture.tuned(stored), maps.projection(stored, view)
    outputs: dict[str, Embedded] = {}
    if run.spec.refit is not None and len(run.samples):
        outputs[run.spec.refit.title] = run.samples
    for name in names:
        if (made := jobs.result(AugmentedSet(stored, _chosen(name)))) is not None:
            outputs[AUGMENTERS[name].title] = made
    if not outputs:
        return
    figure = landing_figure(run, projection, outputs)
    show(
        figure,
        key="landing",
        height=60 + 290 * figure.grid[0],
        view=f"{stored.id} {projection.kind}",
    )
    table = label_agreement(run, outputs)
    columns: dict[str, Any] = {
        "method": "Method",
        "outputs": "Outputs",
        "kept": "Given their label",
        "share": st.column_config.ProgressColumn(
            "Share", format="percent", min_value=0, max_value=1
        ),
    }
    st.dataframe(table.round(2), hide_index=True, column_config=columns)
    widgets.notices(
        [
            "The judge is the model as trained, which is also wrong on some real graphs. A mixed "
            "graph counts as its larger class. Each method uses its settings from the first tab.",
            *filter(None, [figure.footnote]),
        ]
    )
    download_table(table, "label-agreement", key="agreement")


def show_catalogue() -> None:
    for column, half in zip(st.columns(2), np.array_split(list(METHODS), 2), strict=True):
        for name in half:
            with column.container(border=True, gap="xsmall"):
                explain(METHODS[name])


def _titles() -> dict[str, str]:
    return {
        name: kind.title for name, kind in inputs.suited_methods().items() if name in AUGMENTERS
    }


def _chosen(name: str) -> Augmenter:
    return state.settings(AUGMENTERS[name](), f"{name}.")


def _sources(graphs: GraphSet, train: np.ndarray, count: int) -> tuple[int, ...]:
    """Positions in the training part. The second graph is of another class by default."""
    offered = np.sort(np.random.default_rng(0).permutation(train)[:MAX_GRAPHS_OFFERED])
    sizes, labels = graphs.topology.node_counts, graphs.strata
    titles = {str(g): f"{g}: {graphs.label_text(g)}, {sizes[g]} nodes" for g in offered}
    legible = offered[np.argsort(np.abs(sizes[offered] - 18), kind="stable")]
    chosen = [int(widgets.choice("Training graph", "first", titles, str(legible[0])))]
    if count == 2:
        other = legible[(labels[legible] != labels[chosen[0]]).argmax()]
        chosen.append(int(widgets.choice("Second graph", "second", titles, str(other))))
    return tuple(np.searchsorted(train, chosen).tolist())


@lru_cache(maxsize=2)
def _training(graphs: GraphSet, spec: RunSpec) -> tuple[np.ndarray, Graphs]:
    prepared = prepare(graphs, spec)
    return prepared.split.train, prepared.training_data.train


@lru_cache(maxsize=16)
def _example(
    graphs: GraphSet, spec: RunSpec, method: Augmenter, sources: tuple[int, ...], pick: Pick
) -> Figure:
    members, train = _training(graphs, spec)
    rng = np.random.default_rng(pick.example)
    example = method.example(
        train, sources[0], sources[-1], rng, pick.share if pick.fix_share else None
    )
    return example_figure(graphs, members, example, method.title)
