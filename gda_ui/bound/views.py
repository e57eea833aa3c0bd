"""The parts of the Bound page."""

from collections.abc import Sequence

import streamlit as st

from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.registry import DENSITIES
from gda_core.runs.result import RunResult
from gda_core.studies import bound as figures
from gda_core.studies.bound import (
    AUGMENTATIONS,
    DELTAS,
    FEWEST_GRAPHS,
    Augmentation,
    Bound,
    BoundSettings,
    Curve,
    Distances,
    GraphMetric,
    as_in,
    compared_by_default,
    main_setting,
    own_method,
)
from gda_ui import jobs, state, widgets
from gda_ui.export import show
from gda_ui.map import mixture

PREFIX = "bound."

_TITLES = {name: kind.title for name, kind in AUGMENTATIONS.items()}
_FORMULAS = {
    "terms": (
        r"\text{excess risk} \le 2\,\mathcal R(\ell_\text{aug})",
        r"{} + 5\sqrt{2\ln(4/\delta)/N}",
        r"{} + 2L\;\mathbb E\,\lVert G' - G\rVert",
    ),
    "complexity": (
        r"\mathcal R(\ell_\text{aug}) \le \mathcal R(\ell)",
        r"{} + L\,\max\nolimits_n \mathbb E\,\lVert G'_n - G_n\rVert",
    ),
    "distances": (
        r"\lVert G' - G\rVert = \alpha\,\lVert A - A'\rVert",
        r"{} + \beta\,\lVert X - X'\rVert",
    ),
}


def bound_controls(run: RunResult) -> Bound:
    """The augmentation, N, δ, the method's main setting and the strength."""
    name = widgets.choice("Augmentation", f"{PREFIX}of", _TITLES, _default(run))
    base, prefix = _base(run, name)
    defaults, most = BoundSettings(), len(run.split.train)
    if state.value(defaults, "graphs", PREFIX) > most:  # Left from larger data.
        state.update({f"{PREFIX}graphs": None})
    asked = Bound(run, _chosen(run, name), state.settings(defaults, PREFIX))

    count = widgets.binding(f"{PREFIX}graphs", asked.graphs, lambda n: None if n == most else n)
    fewest = min(FEWEST_GRAPHS, most - 1, asked.graphs)
    st.slider("Graphs N", fewest, most, help="A random subset of the training graphs.", **count)
    st.select_slider(
        "δ",
        sorted({*DELTAS, asked.settings.delta}),
        format_func="{:g}".format,
        help=defaults.declared()["delta"].help,
        **widgets.binding(f"{PREFIX}delta", asked.settings.delta),
    )
    main = main_setting(base)
    if main == "k" and isinstance(k := asked.value("k"), int):
        help = "Gaussians in each class's mixture."
        st.slider("Components K", 1, max(k, 50), help=help, **widgets.binding("k", k))
    elif main:
        widgets.control(base, main, prefix)
    widgets.control(defaults, "strength", PREFIX, max_value=2.0, step=0.05)
    with st.popover("More", icon=":material/tune:"):
        widgets.control(defaults, "signs", PREFIX)
        for other, declared in base.declared().items():
            if other != main and not declared.advanced:
                widgets.control(base, other, prefix)
    return asked


def variable_control(asked: Bound) -> str:
    titles = asked.variables | {"graphs": "N"} | ({"k": "K"} if "k" in asked.variables else {})
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        st.caption("Vary", width="content")
        name = f"{PREFIX}against"
        return widgets.choice("Vary", name, titles, "graphs", True, label_visibility="collapsed")


def show_curve(asked: Bound, variable: str, view: str) -> None:
    _formula(view)
    if (curve := jobs.result(Curve(asked, variable), patience=1.5)) is None:
        return
    if view == "terms":
        figure, (word, why) = figures.terms_figure(curve), figures.verdict(curve)
        terms = curve.estimate.terms(asked.settings.delta)
        added = " + ".join(f"{name} **{size:.2f}**" for name, size in terms.items())
        sentence = f"**{word}.** {widgets.escaped(why)}  \nThe three terms: {added}."
    else:
        figure, sentence = (
            figures.complexity_figure(curve),
            widgets.escaped(figures.slack_text(curve)),
        )
    with st.container(border=True, key="verdict"):
        st.markdown(sentence)
    show(figure, key="bound", height=370, view=f"{asked.key} {asked.settings} {view} {variable}")


def distance_controls(run: RunResult) -> list[Distances]:
    names = widgets.choices("Methods", f"{PREFIX}methods", _TITLES, compared_by_default(run))
    norms = {"frobenius": "Frobenius", "spectral": "Spectral"}
    widgets.control(GraphMetric(), "norm", PREFIX, format_func=norms.__getitem__)
    for weight in ("alpha", "beta"):
        widgets.control(GraphMetric(), weight, PREFIX, max_value=2.0, step=0.1)
    st.caption("Each method has its settings from the other two views.")
    metric = state.settings(GraphMetric(), PREFIX)
    return [Distances(run, _chosen(run, name), metric) for name in names]


def show_distances(compared: Sequence[Distances]) -> None:
    _formula("distances")
    if not compared:
        st.info("Choose at least one method on the right.")
        return
    picture = st.container(gap="xsmall")
    if measured := list(filter(None, map(jobs.result, compared))):
        figure = figures.distances_figure(compared[0].run, measured, compared[0].metric)
        with picture:
            view = " ".join(one.key for one in compared) + str(len(measured))
            show(figure, key="distances", height=max(400, 140 + 42 * len(measured)), view=view)
            widgets.notices([figure.footnote])


def show_limits() -> None:
    st.subheader("What this does not prove", anchor=False)
    st.markdown("\n".join(f"- {widgets.escaped(text)}" for text in figures.NOT_PROVED))
    st.caption(
        "The loss ℓ is one minus the probability of the true class, and L is its Lipschitz "
        "constant in the embedding. R measures how well heads no larger than the fitted one can "
        "fit random signs. A graph's copies G′ are the outputs that optimal transport matches to "
        "it within its class."
    )
    st.page_link("pages/compare.py", label="Is a gain real? Compare", icon=":material/balance:")


def _formula(view: str) -> None:
    """In pieces, so that it wraps on a narrow screen."""
    st.markdown(" ".join(f"${piece}$" for piece in _FORMULAS[view]), text_alignment="center")


def _default(run: RunResult) -> str:
    """The density of the Mixture page, unless the run augments graphs and not embeddings."""
    own = own_method(run)
    return mixture.method(run).name if own in DENSITIES else own


def _base(run: RunResult, name: str) -> tuple[Augmentation, str]:
    """A method, and the prefix of its choices, which other pages share."""
    base = as_in(run, name)
    return base, "" if isinstance(base, DensityMethod) else f"{name}."


def _chosen(run: RunResult, name: str) -> Augmentation:
    tuned = mixture.method(run)
    return tuned if tuned.name == name else state.settings(*_base(run, name))
