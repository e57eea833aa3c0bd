"""The data set, the training settings and the run that the visitor's choices stand for."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from gda_core.data import catalog, motif
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.data.splits import (
    COLUMN_SPLITS,
    ORDERED_SPLITS,
    RECIPE_SPLITS,
    SPLITS,
    SplitSettings,
    has_parts,
)
from gda_core.errors import StoreError
from gda_core.jobs.pool import Job
from gda_core.jobs.training import submit_run
from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.registry import METHODS
from gda_core.models.network import Architecture
from gda_core.runs.command_line import command
from gda_core.runs.datasets import read
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import read_run
from gda_core.runs.runner import check
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.studies.overview import training_figure
from gda_core.training.context import TrainingSettings
from gda_core.training.device import choose_device, device_names
from gda_ui import jobs, services, state, visitor
from gda_ui.plot import plot
from gda_ui.widgets import escaped

_open_once = lru_cache(maxsize=16 if visitor.caps() is None else 64)(read_run)


def source() -> str:
    """A built-in data set's name, or the fingerprint of a stored one. Never a path."""
    store = services.store()
    chosen, cache = state.get("data"), store.data
    if chosen in catalog.BUILT_IN or cache.has(chosen):
        return chosen
    if chosen:
        why = "not on this machine" if store.caps is None else "another visitor's, or has expired"
        st.toast(f"The data set of this link is {why}.")
        state.update({"data": None})
    with suppress(StoreError):  # The pages that need the run report its damage.
        if run := stored_run():
            return _source_of(run.spec.data)
    return catalog.demo_name(cache)


def graphs() -> GraphSet:
    """The chosen data set, loaded or downloaded if need be."""
    chosen = state.get("split")
    return named(source(), split=chosen if chosen in motif.SHIFTS else "")


def named(name: str, options: Mapping[str, Any] | None = None, split: str = "") -> GraphSet:
    """A data set by its name or fingerprint. On Motif, `split` may select the recipe."""
    store, given = services.store(), dict(options or {})
    known: dict[object, str] = st.session_state.setdefault("fingerprints", {})
    if (asked := (store, name, frozenset(given.items()), split)) not in known:
        with jobs.progress_bar() as progress:
            loaded = read(name, given, store=store, progress=progress)
            known[asked] = for_split(loaded, split, store.data).fingerprint
    return stored_graphs(store, known[asked])


def choose_data(chosen: str) -> None:
    """Change the data set, and forget what belonged to the old one."""
    forgotten = ["run", "beside", "colour", "k", *SplitSettings.declared()]
    state.update(dict.fromkeys(forgotten) | {"data": chosen})


def possible_splits() -> dict[str, str]:
    """The kinds of split that the chosen data allows, with their titles."""
    data = graphs()
    impossible = {"scaffold"} if data.smiles is None else set()
    impossible |= set() if data.columns else set(COLUMN_SPLITS)
    recipes = motif.SHIFTS if motif.is_motif(data) else ()
    impossible |= {name for name in RECIPE_SPLITS if not (name in recipes or has_parts(data, name))}
    return {name: title for name, title in SPLITS.items() if name not in impossible}


def split() -> SplitSettings:
    """The chosen split, less the choices that do not apply to its kind or to the data."""
    if state.get("split") not in possible_splits():
        state.update({"split": None})
    values = {name: state.value(SplitSettings(), name) for name in SplitSettings.declared()}
    if not SplitSettings(values["split"]).has_folds:
        del values["fold"]
    if values["split"] not in COLUMN_SPLITS:
        del values["split_column"]
    if values["split"] not in ORDERED_SPLITS:
        del values["split_rule"]
    return SplitSettings.from_dict(values)


def device() -> str:
    chosen = state.get("device")
    return str(choose_device(chosen if chosen in device_names() else "auto"))


def spec() -> RunSpec:
    """Plain training on the chosen data, split, backbone, training settings and device."""
    return RunSpec(
        DataRef.of(graphs()),
        split(),
        architecture=state.settings(Architecture()),
        training=state.settings(TrainingSettings()),
        device=device(),
    )


def start(wanted: RunSpec) -> None:
    """Make this the current run, and train it in the background unless it is stored."""
    store = services.store()
    if not store.has(wanted.id):
        if store.caps is not None:
            store.caps.check(wanted.to_dict())
        check(stored_graphs(store, wanted.data.fingerprint), wanted)
        submit_run(services.training_pool, store, wanted)
    state.update({"run": wanted.id})


def reopen(run: RunResult) -> None:
    """Make a stored run the current one, with its data and its settings."""
    spec = run.spec
    choose_data(_source_of(spec.data))
    for group in (spec.split, spec.architecture, spec.training):
        state.remember(group)
    state.remember(spec.method, f"{spec.method.name}.")
    stages = [kind for kind in METHODS.values() if issubclass(kind, EmbeddingMethod)]
    tuned = ["density", *(name for kind in stages for name in kind.declared())]
    method = None if spec.method.name == "none" else spec.method.name
    state.update(dict.fromkeys(tuned) | {"method": method, "run": run.id})


def stored_run() -> RunResult | None:
    """The current run, if it is finished."""
    return opened(state.get("run"))


def opened(run: str) -> RunResult | None:
    """The stored run with this id, if there is one. It is read from disk once."""
    store = services.store()
    return _open_once(store.run_folder(run)) if store.has(run) else None


def job() -> Job | None:
    """The job of the current run, if this server has had one."""
    return services.training_pool.find(services.store(), state.get("run"))


def run() -> RunResult:
    """The current run. Without one, the page ends here, with its progress or an offer to train."""
    if st.session_state.pop("demo", False):
        state.replace({"backbone": "gin"})
        start(spec())
    if (found := stored_run()) is None:
        if not show_job():
            if state.get("run"):
                private = "it is another visitor's, " * (visitor.caps() is not None)
                st.warning(
                    f"That run is not in the store: {private}it was deleted, or it never finished."
                )
            offer_training()
        st.stop()
    return found


def show_job() -> bool:
    """Show the current run's training as it goes, or why it ended early. False if there is none."""
    if (found := job()) is None or found.state == "done":
        return False
    wanted = RunSpec.from_dict(found.arguments["spec"])
    if found.active:
        jobs.watch(found, partial(_live_curves, wanted))
    else:
        jobs.ended(found, partial(start, wanted))
    return True


def graphs_of(run: RunResult) -> GraphSet:
    return stored_graphs(services.store(), run.spec.data.fingerprint)


def show_command(run: RunResult) -> None:
    st.code(visitor.without_paths(command(run.spec)), language="bash", wrap_lines=True)


def _source_of(data: DataRef) -> str:
    name = data.origin.get("source", "")
    return name if name in catalog.BUILT_IN and len(data.origin) == 1 else data.fingerprint


def _live_curves(wanted: RunSpec, job: Job) -> None:
    if curves := dict(job.curves):
        plot(training_figure(curves, wanted.title, wanted.training.epochs), key="live", height=400)


def offer_training() -> None:
    wanted = spec()
    with st.container(border=True):
        st.subheader("This page needs a trained model", anchor=False)
        st.write("Train one now with the current settings, or choose others first.")
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Train {wanted.architecture.title} on {escaped(wanted.data.name)}"
            if st.button(label, type="primary", icon=":material/play_arrow:", key="offer"):
                start(wanted)
                st.rerun()
            st.page_link("pages/train.py", label="Change the settings")
            st.page_link("pages/runs.py", label="Open a stored run")
