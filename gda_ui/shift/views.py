"""The Shift page's views of the data, the scores and the augmenters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import streamlit as st

from gda_core.data.readers.options import ReadOptions
from gda_core.methods.registry import METHODS
from gda_core.runs.result import RunResult
from gda_core.settings import Settings, setting
from gda_core.studies import shift as figures
from gda_core.studies.compare import points
from gda_core.studies.lessons import SHIFTS, Course
from gda_core.studies.map import MapView
from gda_core.studies.shift import YIELD_GRAPHS, Measured, Shift
from gda_core.text import percent
from gda_core.training.scores import METRICS
from gda_ui import inputs, navigation, services, state, widgets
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
    if found is not None and run is not None:
        _numbers(found.shift, run)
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
        shipped = {} if all(columns) else _shipped_cells(cases)
        if shipped or all(columns):
            first, second = shipped.values() or columns
            lines = ["| | Correlation | Covariate |", "|:--|--:|--:|"]
            lines += [f"| {name} | {first[name]} | {second[name]} |" for name in first]
            with st.container(key="scores-kinds"):
                st.markdown("\n".join(lines))
        widgets.notices(["Precomputed, as in lesson 5."] if shipped else [])
        compute(wanted, "Train on both")
        st.caption(
            "The accuracies are a plain network's, from one seed. GCS counts only graphs that one "
            "side never has, so it cannot see a correlation shift, however much that costs."
        )


def _numbers(shift: Shift, run: RunResult) -> None:
    """The strip above the pictures. It leaves out what these data do not define."""
    (inside, outside), metric, cells = _scores(run), METRICS[run.metric], []
    if shift.gcs is not None:
        cells += [
            (
                "Shift (GCS)",
                f"{shift.gcs:.2f} ± {shift.gcs_deviation:.2f}",
                "0 if both sets cover the same graphs, and 1 if they share none.",
            ),
            (
                "Without shift",
                f"{shift.gcs_without_shift:.2f}",
                "The same estimate after both sets are pooled and split anew.",
            ),
            (
                "Domain accuracy",
                f"{shift.domain_accuracy:.0%}",
                "How often a classifier tells training graphs from test graphs. A half is chance.",
            ),
        ]
    if inside is not None:
        cells.append(("In distribution", percent(inside), f"{metric} on graphs like training's."))
    cells.append(("Shifted", percent(outside), f"{metric} on the test graphs."))
    if inside is not None and outside is not None:
        cost = "What the shift costs a plain network, with one seed."
        cells.append(("Gap", f"{points(outside - inside)} points", cost))
    with st.container(horizontal=True, key="shift-numbers"):
        for label, value, meaning in cells:
            st.metric(label, value, help=meaning)
    widgets.notices(filter(None, [shift.notice]), "warning")


def _scores(run: RunResult | None) -> tuple[float | None, float | None]:
    if run is None:
        return None, None
    inside = run.scores("id_test").value(run.metric) if "id_test" in run.split.extra else None
    return inside, run.test


def _cells(run: RunResult | None, found: Measured | None) -> dict[str, str]:
    """Nothing, until both are there."""
    if run is None or found is None:
        return {}
    return _texts(*_scores(run), found.shift.gcs, found.shift.gcs_without_shift)


def _shipped_cells(cases: Mapping[str, Case]) -> dict[str, dict[str, str]]:
    """Those of lesson 5, if it has the same runs."""
    course = Course.open(services.store())
    is_same = [case.spec().id for case in cases.values()] == [s.id for s in SHIFTS.runs(course)]
    if not is_same or (arrays := SHIFTS.packaged(course)) is None:
        return {}
    return {kind: _texts(*arrays[kind]) for kind in ("correlation", "covariate")}


def _texts(*values: float | None) -> dict[str, str]:
    """From the two scores, the shift, and its reading without a shift."""
    texts = [f"**{percent(score)}**" for score in values[:2]]
    texts += ["too few graphs" if one is None else f"{one:.2f}" for one in values[2:]]
    return dict(zip(("In distribution", "Shifted", "GCS", "Without shift"), texts, strict=True))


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
