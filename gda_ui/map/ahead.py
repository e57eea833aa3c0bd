"""The mixtures for other values of K, fitted ahead so that the map can follow the slider at once.

The browser asks for the frames that it lacks, and each request runs only this fragment. So the work
ends when the visitor leaves the page, and needs no thread of its own.
"""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import streamlit as st

from gda_core.files import digest
from gda_core.methods.embedding.gmm import MAX_K, GaussianMixtures
from gda_core.plotting.description import Figure, Panel
from gda_core.plotting.plotly_renderer import to_json
from gda_core.runs.result import RunResult
from gda_core.studies.map import Ahead, MapView, Pane, gliding_layers
from gda_ui import scores, services
from gda_ui.hosting import hosting
from gda_ui.map import mixture
from gda_ui.plot import Dial

Frame = dict[str, Any]

USUAL_KS, KS_OF_SMALL_DATA = range(1, 21), range(1, 51)
_SMALL_DATA = 500  # Graphs.
_NEARBY = 2  # Beyond the usual values, so many on either side of the present one.
_KEY = "frames-ahead"

_ahead = Ahead[Frame](hosting().idle_duty, kept=200 * hosting().cache_factor)


def dial(stored: RunResult, pane: Pane, view: MapView) -> Dial | None:
    """None where K is not one slider, or where it would change the colours of the real points."""
    method = pane.run.spec.refit
    if not isinstance(method, GaussianMixtures) or not mixture.has_one_k(method):
        return None
    if view.colour == "influence":
        return None
    others = method.to_dict() | {"k": None}
    family = digest(stored.id, stored.trained.key, others, pane.projection.kind, view.to_dict())
    return Dial("choice-k", cast(int, method.k), family)


def send_frames(figure: str, dial: Dial, stored: RunResult, pane: Pane, view: MapView) -> None:
    """`figure` is the key of the plot that was given `dial`, and `pane` is its first."""
    method = pane.run.spec.refit
    assert method is not None

    def frame(k: int) -> Frame:
        run = mixture.refitted(stored, method.updated({"k": k}))
        panel = Panel(gliding_layers(Pane(run, pane.graphs, pane.projection), view))
        return {"json": to_json(Figure("", "", "", [panel])), "texts": scores.last_row(run)}

    most = services.store().caps.highest(method.declared()["k"])
    usual = KS_OF_SMALL_DATA if len(pane.graphs) <= _SMALL_DATA else USUAL_KS
    ks = {*usual, *range(dial.value - _NEARBY, dial.value + _NEARBY + 1)}
    wanted = sorted(
        (k for k in ks if 1 <= k <= min(most, MAX_K)), key=lambda k: abs(k - dial.value)
    )
    with st.container(key="frames"):
        _answer(figure, dial.family, wanted, frame)


@st.fragment
def _answer(figure: str, family: str, wanted: list[int], frame: Callable[[int], Frame]) -> None:
    def asked() -> None:
        st.session_state["frames-asked"] = st.session_state[_KEY]["asked"]

    request, frames, pause = st.session_state.pop("frames-asked", None), {}, 0.4
    if request and request["family"] == family:
        frames = _ahead.some(family, [k for k in wanted if k in request["values"]], frame)
        pause = 0 if frames else hosting().poll_seconds
    data = {"figure": figure, "family": family, "wanted": wanted, "frames": frames, "pause": pause}
    # The time makes every answer a new one, which an empty one would not be.
    _component()(key=_KEY, data=data | {"time": time.monotonic()}, on_asked_change=asked)


@cache
def _component() -> Any:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return st.components.v2.component("gda_frames_ahead", js=script, isolate_styles=False)
