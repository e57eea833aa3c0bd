"""The mixture that the visitor is tuning: its controls, and the run that they stand for."""

from dataclasses import replace
from functools import lru_cache, partial

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.jobs.training import Training
from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures, K
from gda_core.methods.registry import DENSITIES
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult
from gda_ui import current, hosting, jobs, services, state, widgets

_MAIN = ("k", "covariance")


@lru_cache(maxsize=48 * hosting.hosting().cache_factor)
def refitted(run: RunResult, stage: EmbeddingMethod | None) -> RunResult:
    """The server does this itself, so the caps are checked here."""
    services.store().caps.check(filter(None, [stage]))
    return with_refit(run, stage, live=True)


def method(run: RunResult) -> DensityMethod:
    """The visitor's settings, on top of the run's own or else of the defaults."""
    chosen = state.settings(_base(run))
    try:
        chosen.check(run.task)
    except BadSetting:  # A K for each class, or balancing, left from other data.
        state.update({"k": None, "balance": None})
        return state.settings(_base(run))
    return chosen


def tuned(run: RunResult) -> RunResult:
    """`run` with the visitor's mixture. A slow density has no samples until its job is done."""
    wanted = method(run)
    if wanted == run.spec.refit:
        return run
    if not wanted.slow:
        with st.spinner("Fitting the mixture", show_time=True):
            return refitted(run, wanted)
    return _fitted_by_a_worker(run, wanted)


def main_controls(run: RunResult) -> None:
    """The number of samples and, for a mixture, K and the covariance."""
    base = _base(run)
    if isinstance(base, GaussianMixtures):
        _k_controls(run, base)
    widgets.control(base, "samples", format="%g")
    if "covariance" in base.declared():
        shapes = {"full": "Full", "diag": "Diagonal", "tied": "Tied", "spherical": "Spherical"}
        widgets.control(base, "covariance", format_func=shapes.__getitem__)


def more_controls(run: RunResult, with_balance: bool = True) -> None:
    """The density, and every setting that `main_controls` leaves out. It suits a popover."""
    base, chosen = _base(run), method(run)
    left, right = st.columns(2)
    with left:
        titles = {name: kind.title for name, kind in DENSITIES.items()}
        titles.setdefault(_own(run).name, _own(run).title)
        widgets.choice("Density", "density", titles, _own(run).name)
        if isinstance(base, GaussianMixtures):
            _k_mode(run, base)
        for name in base.declared():
            if name not in (*DensityMethod.declared(), *_MAIN):
                widgets.control(base, name)
    with right:
        if with_balance:
            balance_control(run)
        widgets.control(base, "keep", disabled=not _draws(chosen))
        widgets.control(base, "head")
        widgets.control(base, "head_epochs", disabled=chosen.head != "adam")


def balance_control(run: RunResult) -> None:
    if run.targets is None:
        widgets.control(_base(run), "balance")


def redraw_button(run: RunResult) -> None:
    chosen = method(run)
    st.button(
        "Redraw",
        on_click=state.update,
        args=[{"draw": chosen.draw + 1}],
        icon=":material/casino:",
        help="Draw other samples from the same mixture.",
        disabled=not _draws(chosen),
    )


def has_one_k(chosen: GaussianMixtures) -> bool:
    """Whether K is a single slider."""
    return isinstance(chosen.k, int) and not _k_for_each(chosen.k)


def _draws(chosen: DensityMethod) -> bool:
    return chosen.samples > 0 or chosen.balance


def describe(run: RunResult) -> str:
    """A few words that tell two states apart."""
    spec, stage = run.spec, run.spec.refit
    words = [spec.architecture.title, spec.method_title]
    if isinstance(stage, GaussianMixtures):
        ks = ", ".join(map(str, stage.k)) if isinstance(stage.k, tuple) else stage.k
        words = [spec.architecture.title, f"K = {ks}"]
        words += [spec.method.title] if spec.method.name != "none" else []
    changed = {n: v for n, v in spec.changed().items() if n not in ("backbone", "k")}
    words += [n if value is True else f"{n} {value}" for n, value in list(changed.items())[:3]]
    return " · ".join(words)


def _own(run: RunResult) -> DensityMethod:
    return run.spec.refit if isinstance(run.spec.refit, DensityMethod) else GaussianMixtures()


def _base(run: RunResult) -> DensityMethod:
    own = _own(run)
    kind = DENSITIES.get(state.get("density"), type(own))
    return own if kind is type(own) else kind()


def _k_mode(run: RunResult, base: GaussianMixtures) -> None:
    k = state.value(base, "k", "")
    mode = "auto" if k == "auto" else "each" if _k_for_each(k) else "all"
    titles = {"all": "One for all classes", "each": "One for each class", "auto": "Automatic"}

    def switch(new: str) -> None:
        first = 5 if k == "auto" else k[0] if isinstance(k, tuple) else k
        state.update(
            {"k": new if new == "auto" else first, "k_mode": new if new == "each" else None}
        )

    binding = widgets.binding("k_mode", mode, on_change=switch)
    help = "Automatic takes the K with the highest likelihood of the validation embeddings."
    st.selectbox("K", list(titles), format_func=titles.__getitem__, help=help, **binding)


def _k_for_each(k: object) -> bool:
    return isinstance(k, tuple) or state.get("k_mode") == "each"


def _k_controls(run: RunResult, base: GaussianMixtures) -> None:
    k: K = getattr(method(run), "k", base.k)
    if isinstance(k, str):
        st.caption("K is chosen automatically; see More.")
        return
    ks = list(k) if isinstance(k, tuple) else [k] * len(run.classes)
    high = 50 if max(ks) <= 50 else 100
    if not _k_for_each(k):
        help = "Gaussians in each class's mixture."
        st.slider("Components K", 1, high, help=help, **widgets.binding("k", k))
        return
    for label, name in enumerate(run.class_names):
        binding = widgets.binding(f"k-{label}", ks[label], on_change=partial(_set_one_k, ks, label))
        st.slider(f"K for class {widgets.escaped(name)}", 1, high, **binding)


def _set_one_k(ks: list[int], label: int, k: int) -> None:
    state.update({"k": [*ks[:label], k, *ks[label + 1 :]], "k_mode": "each"})


def _fitted_by_a_worker(run: RunResult, wanted: EmbeddingMethod) -> RunResult:
    spec = replace(run.spec, refit=wanted)
    if (found := current.opened(spec.id)) is not None:
        return found
    note = "It takes some seconds, so it runs in the background. No samples until then."
    jobs.finish([Training(spec)], f"Fit the {wanted.title}", note)
    return refitted(run, GaussianMixtures().as_control())
