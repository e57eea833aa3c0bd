"""The mixture that the visitor is tuning: its controls, and the run that they stand for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.jobs.training import Training
from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.edits import MAX_K, Edit
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.registry import DENSITIES
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult
from gda_core.studies.map import score_table
from gda_ui import current, hosting, jobs, services, state, widgets

_MAIN = ("k", "covariance")
_SHAPES = {"full": "Full", "diag": "Diagonal", "tied": "Tied", "spherical": "Spherical"}
_USUAL_K = 50
_NO_EDITS = "~"
"""In an address, it sets aside the edits that a run was saved with."""


@lru_cache(maxsize=48 * hosting.hosting().cache_factor)
def refitted(run: RunResult, stage: EmbeddingMethod | None) -> RunResult:
    """The server does this itself, so the caps are checked here."""
    services.store().caps.check(filter(None, [stage]))
    return with_refit(run, stage, live=True)


def method(run: RunResult) -> DensityMethod:
    """The visitor's settings, on top of the run's own or else of the defaults."""
    chosen = _unedited(run)
    try:
        chosen.check(run.task)
    except BadSetting:  # A K for each class, or balancing, left from other data.
        state.update({"k": None, "balance": None})
        chosen = _unedited(run)
    return _with_edits(run, chosen) if isinstance(chosen, GaussianMixtures) else chosen


def is_editable(run: RunResult) -> bool:
    return isinstance(run.spec.refit, GaussianMixtures)


def set_edits(run: RunResult, edits: Sequence[Edit]) -> None:
    """Make these the visitor's edits, unless the mixture refuses them."""
    wanted = method(run).updated({"edits": edits})
    assert isinstance(wanted, GaussianMixtures)
    refitted(run, wanted)
    if wanted.edits == _saved_edits(run, wanted):
        state.update({"edits": None, "edited": None})
    else:
        state.update({"edits": wanted.edits or _NO_EDITS, "edited": _fit_key(run, wanted)})


def compare_choices(chosen: DensityMethod) -> dict[str, Any]:
    """Those that give the Compare page these settings, without the edits."""
    changed = chosen.changed() | {"edits": None}
    return {"methods": chosen.name} | {
        f"{chosen.name}.{n}": changed.get(n) for n in chosen.declared()
    }


def tuned(run: RunResult) -> RunResult:
    """`run` with the visitor's mixture. A slow density has no samples until its job is done."""
    wanted = method(run)
    if wanted == run.spec.refit:
        return run
    if not wanted.slow:
        return refitted(run, wanted)
    return _fitted_by_a_worker(run, wanted)


def main_controls(run: RunResult) -> None:
    """The number of samples and, for a mixture, K and the covariance."""
    base = _base(run)
    _k_controls(run)
    widgets.control(base, "samples", format="%g")
    covariance_control(run)


def covariance_control(
    run: RunResult, keep: Callable[[dict[str, Any]], None] = state.update
) -> None:
    if (declared := (base := _base(run)).declared().get("covariance")) is None:
        return

    def choose(shape: str) -> None:
        keep({declared.name: None if shape == getattr(base, declared.name) else shape})

    st.segmented_control(
        declared.label,
        _SHAPES,
        format_func=_SHAPES.__getitem__,
        required=True,
        help=widgets.escaped(declared.help),
        **widgets.binding(declared.name, state.value(base, declared.name), on_change=choose),
    )


def more_controls(run: RunResult, narrow: bool = False) -> None:
    """The density, and every setting that `main_controls` leaves out. It suits a popover."""
    base, chosen = _base(run), method(run)
    left, right = (st.container(), st.container()) if narrow else st.columns(2)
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
        if not run.task.is_regression:
            widgets.control(base, "balance")
        widgets.control(base, "keep", disabled=not _draws(chosen))
        widgets.control(base, "head")
        widgets.control(base, "head_epochs", disabled=chosen.head != "adam")


def redraw_button(run: RunResult) -> None:
    chosen = method(run)
    st.button(
        "Resample",
        on_click=state.update,
        args=[{"draw": chosen.draw + 1}],
        icon=":material/casino:",
        help="Draw other samples from the same mixture.",
        disabled=not _draws(chosen),
    )


def has_one_k(chosen: GaussianMixtures) -> bool:
    """Whether K is a single slider."""
    return isinstance(chosen.k, int) and not _k_for_each(chosen.k)


def k_of_each_class(run: RunResult, chosen: GaussianMixtures) -> list[int]:
    assert not isinstance(chosen.k, str)
    return list(chosen.k) if isinstance(chosen.k, tuple) else [chosen.k] * len(run.classes)


def set_one_k(run: RunResult, label: int, k: int) -> None:
    if isinstance(chosen := method(run), GaussianMixtures) and chosen.k != "auto":
        ks = k_of_each_class(run, chosen)
        state.update({"k": [*ks[:label], k, *ks[label + 1 :]], "k_mode": "each"})


def highest_k(k: int) -> int:
    """The end of a slider that stands at `k`."""
    return _USUAL_K if k <= _USUAL_K else MAX_K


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
    changed = {n: v for n, v in spec.unedited.changed().items() if n not in ("backbone", "k")}
    words += [] if spec == spec.unedited else ["edited"]
    words += [n if value is True else f"{n} {value}" for n, value in list(changed.items())[:3]]
    return " · ".join(words)


def headline(run: RunResult) -> str:
    """`describe`, with the score that the page watches."""
    return f"{describe(run)} · validation {score_table(run).rows[-1][1]}"


def _unedited(run: RunResult) -> DensityMethod:
    base = _base(run)
    by_hand = [name for name, setting in base.declared().items() if setting.by_hand]
    return state.settings(base, without=by_hand)


def _with_edits(run: RunResult, chosen: GaussianMixtures) -> GaussianMixtures:
    """Edits belong to one fit of one encoder, which `edited` names. Any other starts afresh."""
    key = _fit_key(run, chosen)
    if (text := state.get("edits")) and state.get("edited", key) == key:
        try:
            edited = replace(chosen, edits=text)
            refitted(run, edited)
        except BadSetting as error:
            st.toast(f"The edits in the link were ignored. {widgets.escaped(error)}")
        else:
            state.update({"edited": key})
            return edited
    state.update({"edits": None, "edited": None})
    return replace(chosen, edits=_saved_edits(run, chosen))


def _saved_edits(run: RunResult, chosen: GaussianMixtures) -> str:
    own = run.spec.refit
    is_same_fit = isinstance(own, GaussianMixtures) and own.for_fitting() == chosen.for_fitting()
    return getattr(own, "edits", "") if is_same_fit else ""


@lru_cache(maxsize=16)
def _fit_key(run: RunResult, chosen: GaussianMixtures) -> str:
    return digest(run.trained.key, chosen.for_fitting().to_dict())[:6]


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


def _k_controls(run: RunResult) -> None:
    chosen = method(run)
    if not isinstance(chosen, GaussianMixtures):
        return
    if chosen.k == "auto":
        st.caption("K is chosen automatically; see More.")
        return
    ks = k_of_each_class(run, chosen)
    high = highest_k(max(ks))
    if has_one_k(chosen):
        help = "Gaussians in each class's mixture."
        st.slider("Components K", 1, high, help=help, **widgets.binding("k", chosen.k))
        return
    for label, name in enumerate(run.class_names):
        binding = widgets.binding(f"k-{label}", ks[label], on_change=partial(set_one_k, run, label))
        st.slider(f"K for class {widgets.escaped(name)}", 1, high, **binding)


def _fitted_by_a_worker(run: RunResult, wanted: EmbeddingMethod) -> RunResult:
    spec = replace(run.spec, refit=wanted)
    if (found := current.opened(spec.id)) is not None:
        return found
    note = "It takes some seconds, so it runs in the background. No samples until then."
    jobs.finish([Training(spec)], f"Fit the {wanted.title}", note)
    return refitted(run, GaussianMixtures().as_control())
