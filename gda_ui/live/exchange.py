"""The server's end of the exchange with one live view. `browser/connection.js` is the other."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gda_core.errors import GdaError
from gda_core.plotting.animation import Animation, LazyFrames
from gda_core.plotting.live_view import frame_json, view_json
from gda_core.plotting.plotly_renderer import Json
from gda_ui.hosting import hosting, without_paths
from gda_ui.live.ahead import Ahead

OnGesture = Callable[..., object]
"""Is given a gesture's name and then its values. A `GdaError` from it is shown on the figure."""

QUIET_SECONDS = 0.3
"""After a new frame the browser waits so long before it asks for others."""

_ahead = Ahead[Json](hosting().idle_duty, kept=200 * hosting().cache_factor)


@dataclass
class Exchange:
    client: str = ""
    """Names the view in the browser, whose serial numbers start again when it is built anew."""
    serial: int = 0
    picked: Mapping[str, Any] = field(default_factory=dict)
    wanted: Sequence[int] = ()
    rerun: bool = False
    """Whether the browser has asked for a run of the whole page."""
    unsettled: bool = False
    """Whether a control outside the view has changed, and the browser should ask for that run."""
    animation: Animation | None = None
    version: int = 0
    outdated: bool = False
    """Whether a gesture or a control has changed the state that `animation` shows."""
    delivered: bool = False
    """Whether the browser has the frame of this version. Streamlit can drop one on its way."""
    notice: str = ""

    def receive(self, message: Mapping[str, Any], on_gesture: OnGesture | None) -> None:
        handled = self.serial if message["client"] == self.client else 0
        gestures = [gesture for serial, *gesture in message["gestures"] if serial > handled]
        self.client, self.serial = message["client"], message["serial"]
        self.picked, self.wanted = message["picked"], message["wanted"]
        self.rerun = message["rerun"]
        self.outdated |= bool(gestures)
        self.delivered = message["version"] == self.version
        for gesture in gestures:
            self.notice = ""
            try:
                if on_gesture is not None:
                    on_gesture(*gesture)
            except GdaError as error:
                self.notice = without_paths(str(error))

    def show(self, animation: Animation) -> None:
        self.animation, self.version = animation, self.version + 1
        self.outdated = self.delivered = False

    def picked_in(self, view: str) -> Mapping[str, Any]:
        """What was picked while the figure had these coordinates."""
        nothing: Json = {"clicked": None, "lassoed": [], "hidden": []}
        return self.picked if self.picked.get("view") == view else nothing

    def answer(self) -> Json:
        """What the browser lacks: the present frame, and some of those that it has asked for."""
        assert self.animation is not None
        frames, wanted = self.animation.frames, self.wanted
        ahead = list(range(len(frames))) if len(frames) > 1 else []
        if isinstance(frames, LazyFrames):
            family, ahead = frames.family, ahead if frames.ahead is None else list(frames.ahead)
            known = _ahead.some(
                family, [at for at in wanted if at in ahead], lambda at: frame_json(frames[at])
            )
            pause = 0.0 if known else hosting().poll_seconds if wanted else QUIET_SECONDS
        else:
            written = [frame_json(frames[at]) for at in ahead]
            family = str(hash(tuple(map(_fingerprint, written))))
            known, pause = {at: written[at] for at in ahead if at in wanted}, 0.0
        data = view_json(self.animation) | {"family": family, "ahead": ahead, "frames": known}
        heard = {"client": self.client, "serial": self.serial}
        data["answer"] = heard | {"pause": pause, "unsettled": self.unsettled}
        if not self.delivered:
            frame = frame_json(self.animation.frame)
            data |= {"frame": frame, "version": self.version, "notice": self.notice}
        self.wanted, self.notice, self.unsettled = (), "", False
        return data


def _fingerprint(frame: Json) -> tuple[str, str]:
    """A string keeps its hash, so the large figure is read only once."""
    return frame["figure"], json.dumps(frame | {"figure": None})
