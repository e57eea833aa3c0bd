"""The Shift page's views of the data, the scores and the augmenters."""

from dataclasses import dataclass
from functools import lru_cache

import streamlit as st

from gda_core.data.readers.options import ReadOptions
from gda_core.methods.registry import METHODS
from gda_core.runs.result import RunResult
from gda_core.settings import Settings, setting
from gda_core.studies import shift as figures
from gda_core.studies.compare import points
from gda_core.studies.map import MapView
from gda_core.studies.shift import YIELD_GRAPHS, Measured, Shift
from gda_core.text import percent
from gda_core.training.scores import METRICS
from gda_ui import inputs, navigation, state, widgets
from gda_ui.export import show
from gda_ui.map import canvas as maps
from gda_ui.shift import setup as shift_setup
from gda_ui.shift.masks import warn_of_collapse
from gda_ui.shift.methods import show_what_helps
from gda_ui.shift.setup import HIDDEN, Case, compute, measured, run_of

_QUICK_AUGMENTERS = (
    "dropedge",
    "dropnode",
    "subgraph",
    "submix",
    "g-mixup",
    "configuration",
    "aia",
)
_examples = lru_cache(maxsize=16)(figures.examples_figure)


@dataclass(frozen=True)
class Turn(Settings):
    cosmetic = True

    shift_example: int = setting(0, low=0, high=2**31 - 1, help="Another number draws others.")


def show_shift(case: Case) -> None:
    spec, study, turn = case.spec(), case.study(), state.settings(Turn()).shift_example
    run, found = run_of(spec), measured(study)
    show_what_helps(case)
    _numbers(found.shift if found else None, run)
    left, right = st.container(key="shift-pictures").columns([1.25, 1], gap="medium")
    with left, st.container(gap="xsmall"):
        figure = _examples(case.graphs, case.split, turn)
        show(figure, key="environments", height=385, view=f"{spec.data_key} {turn}")
        again = {"shift_example": turn + 1}
        st.button("Other graphs", on_click=state.update, args=[again], icon=":material/casino:")
    with right, st.container(gap="xsmall"):
        compute([spec, study], "Measure the shift")
        if run is None:
            st.info(
                "A plain network is trained on the upper kind of graph and tested on both kinds. "
                "The two then appear on its map, with the shift between them.",
                icon=":material/move_up:",
            )
        else:
            _map(run)
    widgets.notices([*case.graphs.notices, *case.split.notices])


def show_principles(case: Case) -> None:
    titles = {name: METHODS[name].title for name in YIELD_GRAPHS}
    picture, side = st.columns([2.6, 1], gap="medium")
    with side, st.container(gap="xsmall"):
        names = widgets.choices("Augmenters", "shift_augmenters", titles, _QUICK_AUGMENTERS)
        st.markdown(
            "**A new environment.** Augmented graphs should lie where no training graph does.\n\n"
            "**The same stable part.** What decides the label should not change."
        )
        st.caption("Methods that act on embeddings make no graphs, and so have no place here.")
    studies = {titles[name]: case.study(name) for name in names}
    with picture, st.container(gap="xsmall"):
        compute([case.study(), *studies.values()], "Measure the augmenters")
        found = {title: one for title, study in studies.items() if (one := measured(study))}
        widgets.notices(dict.fromkeys(filter(None, (one.shift.notice for one in found.values()))))
        if "aia" in names and (run := run_of(case.spec("aia").encoder)) is not None:
            warn_of_collapse([run], case)
        if found := {title: one for title, one in found.items() if one.shift.gcs is not None}:
            of_test = test.shift.gcs if (test := measured(case.study())) else None
            figure = figures.principles_figure(case.graphs.name, found, of_test)
            show(figure, key="principles", height=430, view=case.spec().data_key)
            widgets.notices([figure.footnote])
        else:
            st.info(
                "Each augmenter appears here by how far it moves the environment and, on Motif, "
                "by how much it damages the true motif.",
                icon=":material/scatter_plot:",
            )


def show_kinds() -> None:
    picture, side = st.columns([2.3, 1], gap="medium")
    with side:
        widgets.control(ReadOptions(), "strength", label="Strength of the correlation", step=0.05)
    strength = state.value(ReadOptions(), "strength")
    cases = {
        "Correlation shift": shift_setup.benchmark("motif-correlation", strength=strength),
        "Covariate shift": shift_setup.benchmark("motif-base"),
    }
    with picture:
        sets = {kind: (case.graphs, case.split) for kind, case in cases.items()}
        show(figures.bases_figure(sets), key="kinds", height=470)
    with side, st.container(gap="xsmall"):
        wanted: list[shift_setup.Work] = [w for c in cases.values() for w in (c.spec(), c.study())]
        columns = [_cells(run_of(case.spec()), measured(case.study())) for case in cases.values()]
        lines = ["| | Correlation | Covariate |", "|:--|--:|--:|"]
        lines += [f"| {name} | {columns[0][name]} | {columns[1][name]} |" for name in columns[0]]
        with st.container(key="scores-kinds"):
            st.markdown("\n".join(lines))
        compute(wanted, "Train on both")
        st.caption(
            "The accuracies are a plain network's, from one seed. GCS counts only graphs that one "
            "side never has, so it cannot see a correlation shift, however much that costs."
        )


def _numbers(shift: Shift | None, run: RunResult | None) -> None:
    """The strip above the pictures; a dash stands for what is not computed yet."""
    gcs, free, told = "–", "–", "–"
    if shift is not None and shift.gcs is not None:
        gcs = f"{shift.gcs:.2f} ± {shift.gcs_deviation:.2f}"
        free, told = f"{shift.gcs_without_shift:.2f}", f"{shift.domain_accuracy:.0%}"
    inside, outside = _scores(run)
    metric = METRICS[run.metric] if run else "Score"
    gap = "–" if inside is None or outside is None else f"{points(outside - inside)} points"
    cells = [
        ("Shift (GCS)", gcs, "0 if both sets cover the same graphs, and 1 if they share none."),
        ("Without shift", free, "The same estimate after both sets are pooled and dealt anew."),
        ("Told apart", told, "How often a network tells a graph's side. A half is chance."),
        (
            "In distribution",
            percent(inside) if run else "–",
            f"{metric} on graphs like training's.",
        ),
        ("Shifted", percent(outside) if run else "–", f"{metric} on the test graphs."),
        ("Gap", gap, "What the shift costs a plain network, with one seed."),
    ]
    with st.container(horizontal=True, key="shift-numbers"):
        for label, value, meaning in cells:
            st.metric(label, value, help=meaning)
    widgets.notices(filter(None, [shift.notice if shift else ""]), "warning")


def _scores(run: RunResult | None) -> tuple[float | None, float | None]:
    if run is None:
        return None, None
    inside = run.scores("id_test").value(run.metric) if "id_test" in run.split.extra else None
    return inside, run.test


def _cells(run: RunResult | None, found: Measured | None) -> dict[str, str]:
    shift = found.shift if found else Shift()
    scores = ["–" if score is None else f"**{percent(score)}**" for score in _scores(run)]
    gcs = ["–" if one is None else f"{one:.2f}" for one in (shift.gcs, shift.gcs_without_shift)]
    return dict(
        zip(("In distribution", "Shifted", "GCS", "Without shift"), scores + gcs, strict=True)
    )


def _map(run: RunResult) -> None:
    projection = maps.projection(run, state.settings(MapView()))
    figure = figures.sides_figure(run, projection)
    show(figure, key="sides", height=385, view=f"{run.id} {projection.kind}")
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = {"umap": "UMAP", "pca": "PCA"}
        widgets.choice("Map", "projection", kinds, "umap", buttons=True, **HIDDEN)
        if st.button("Open on the Mixture page", type="tertiary", icon=":material/bubble_chart:"):
            inputs.reopen(run)
            navigation.go("mixture", {})
    widgets.notices(filter(None, [figure.footnote]))
