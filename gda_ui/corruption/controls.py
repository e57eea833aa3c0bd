"""The Corruption page's controls, and the networks that they stand for."""

from functools import lru_cache
from typing import Any

import streamlit as st

from gda_core.jobs.training import Training
from gda_core.methods.base import NetworkMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.studies.corruption import CorruptionSettings, Trial, mixture_of, spec_beside
from gda_ui import current, hosting, inputs, jobs, services, state, widgets
from gda_ui.map import mixture

BESIDE = "corruption.beside"

_CHANGES = {
    "remove": "Remove edges",
    "add": "Add edges",
    "both": "Both",
    "features": "Features",
    "labels": "Labels",
}
_TARGETS = {"test": "Test graphs", "train": "Training graphs"}
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
_trial = lru_cache(maxsize=8 * hosting.hosting().cache_factor)(Trial.of)


def corruption() -> CorruptionSettings:
    """What is corrupted. The address names it as a run's settings do."""
    kind, mode = state.get("corrupt_kind"), state.get("corrupt_mode")
    change = next((name for name in (kind, mode) if name in _CHANGES), "remove")

    def choose(new: str) -> None:
        name = "corrupt_kind" if new in ("features", "labels") else "corrupt_mode"
        state.update({"corrupt_kind": None, "corrupt_mode": None} | {name: new})

    look = widgets.binding("corrupt_kind", change, on_change=choose) | _HIDDEN
    st.segmented_control(
        "Change", _CHANGES, format_func=_CHANGES.__getitem__, required=True, **look
    )
    if change == "labels":
        st.selectbox("Part", [_TARGETS["train"]], disabled=True, width=160, **_HIDDEN)
        return CorruptionSettings("labels")
    target = widgets.choice("Part", "corrupt_target", _TARGETS, "test", width=160, **_HIDDEN)
    if change == "features":
        return CorruptionSettings("features", target=target)
    return CorruptionSettings("edges", change, target)


def second_network(run: RunResult) -> RunSpec | None:
    """The same network, trained with another method."""
    titles = {"": "One network"} | {
        name: f"Side by side: {kind.title}"
        for name, kind in inputs.suited_methods().items()
        if issubclass(kind, NetworkMethod) and name != run.spec.method_name
    }
    name = widgets.choice("Second network", BESIDE, titles, "", width=205, **_HIDDEN)
    if not name:
        return None
    spec = spec_beside(run, name)
    if spec.method.declared():
        with st.popover("", icon=":material/tune:", help=f"Settings of {spec.method.title}"):
            widgets.controls(spec.method, f"{name}.", advanced=None)
    changed = state.settings(spec.method, f"{name}.").changed()
    return spec.updated({f"{name}.{setting}": value for setting, value in changed.items()})


def trials(run: RunResult, second: RunSpec | None, settings: CorruptionSettings) -> list[Trial]:
    """Those of the networks that are trained. The mixture has the Mixture page's settings."""
    chosen = mixture.method(run)
    fitted = chosen if isinstance(chosen, GaussianMixtures) else mixture_of(run)
    runs = filter(None, [run, second and current.opened(second.id)])
    return [_trial(one, settings, fitted, services.store()) for one in runs]


def train(specs: list[RunSpec]) -> None:
    """Get these trained, and give up what the page's earlier choices had started."""
    wanted = {spec.id for spec in specs}
    for key in st.session_state.get("corruption-jobs", set()) - wanted:
        if (job := services.training_pool.find(services.store(), key)) and job.active:
            job.cancel()
    st.session_state["corruption-jobs"] = wanted
    if specs:
        jobs.finish([Training(spec) for spec in specs])
