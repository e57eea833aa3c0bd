"""The shift that the visitor has chosen, its runs and measurements, and the jobs behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import streamlit as st

from gda_core.data.catalog import BUILT_IN
from gda_core.data.graphset import GraphSet
from gda_core.data.splits import Split, make_split
from gda_core.jobs.sweeps.cost import estimate
from gda_core.jobs.training import Training
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.presets import BENCHMARKS
from gda_core.runs.result import RunResult
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.shift import FOR_AUGMENTERS, Measured, ShiftSettings, ShiftStudy, shift_spec
from gda_core.text import duration
from gda_ui import current, inputs, jobs, services, settings_forms, state, widgets

HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
PREFIX = "shift."
"""Of the settings that change the quick preset, which belong to this page."""
OWN = "own"
STUDY_SECONDS = 8

Work = RunSpec | ShiftStudy


@dataclass(frozen=True, eq=False)
class Case:
    """A data set with a split."""

    source: GraphSet
    settings: Mapping[str, Any]
    benchmark: str = ""

    def preset(self, method: str = "none") -> RunSpec:
        chosen = tuple(self.settings.items())
        return _preset(self.source, method, chosen, inputs.device(), services.store())

    def spec(self, method: str = "none") -> RunSpec:
        """The quick preset with the visitor's changes."""
        spec = self.preset(method)
        groups = {n: state.settings(getattr(spec, n), PREFIX) for n in ("architecture", "training")}
        own = state.settings(spec.method, f"{PREFIX}{spec.method.name}.")
        return replace(spec, method=own, **groups)

    def study(self, method: str = "none") -> ShiftStudy:
        usual = ShiftSettings() if method == "none" else FOR_AUGMENTERS
        return ShiftStudy(self.spec(method), state.settings(usual, PREFIX))

    @property
    def graphs(self) -> GraphSet:
        return stored_graphs(services.store(), self.preset().data.fingerprint)

    @property
    def split(self) -> Split:
        return make_split(self.graphs, self.preset().split)


def chosen() -> Case:
    """The controls that choose the shift."""
    cache, titles = services.store().data, {}
    for name, one in BENCHMARKS.items():
        here = BUILT_IN[one.source("quick")["source"]].offline(cache)
        titles[name] = f"{one.title} (stand-in)" if one.family == "CMNIST" else one.title
        if not here:
            titles[name] += " (download)"
    titles[OWN] = "Another data set"
    name = widgets.choice("Shift", "shift", titles, "motif-base", width=200, **HIDDEN)
    if name == OWN:
        with st.popover("Data", icon=":material/hub:"):
            settings_forms.data_picker()
            settings_forms.split(inputs.graphs())
        case = Case(inputs.graphs(), inputs.split().changed())
    else:
        case = benchmark(name)
    with st.popover("Settings", icon=":material/tune:"):
        _settings(case.preset())
    return case


def benchmark(name: str, **options: Any) -> Case:
    origin = BENCHMARKS[name].source("quick")
    graphs = inputs.named(origin["source"], options)
    return Case(graphs, BENCHMARKS[name].split, name)


def run_of(spec: RunSpec) -> RunResult | None:
    return current.opened(spec.id)


def measured(study: ShiftStudy) -> Measured | None:
    return study.stored(services.store())


def compute(wanted: Sequence[Work], label: str) -> None:
    """Show the jobs that these still need, or else a button that starts them all."""
    store = services.store()
    studies = [Training(work) if isinstance(work, RunSpec) else work for work in wanted]
    if missing := [study for study in studies if study.stored(store) is None]:
        runs = [study.spec for study in missing if isinstance(study, Training)]
        seconds = estimate(store, runs) + STUDY_SECONDS * (len(missing) - len(runs))
        jobs.finish(missing, label, f"Roughly {duration(seconds)}.")


def _settings(preset: RunSpec) -> None:
    left, right = st.columns(2)
    with left:
        for name in ("epochs", "seed", "learning_rate"):
            widgets.control(preset.training, name, PREFIX)
    with right:
        for name in ("depth", "width", "node_dropout"):
            widgets.control(preset.architecture, name, PREFIX)
    st.caption(
        "These start at the quick preset, and all methods share them. Settings chosen while "
        "watching the shifted test score make that score optimistic."
    )


@lru_cache(maxsize=256)
def _preset(
    graphs: GraphSet, method: str, settings: tuple[tuple[str, Any], ...], device: str, store: Store
) -> RunSpec:
    return shift_spec(graphs, method, dict(settings), "quick", device, store)
