"""Controls whose values live in `state`, and the small pieces that every page uses."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.notices import worded
from gda_core.plotting.tables import markdown_text
from gda_core.settings import Setting, Settings, as_text
from gda_ui import hosting, state
from gda_ui.wording import as_control

_WIDEST_SLIDER = 100


def escaped(text: object) -> str:
    """Text that may hold a user's words, made safe wherever Streamlit reads Markdown."""
    return markdown_text(hosting.without_paths(worded(text, as_control)))


def heading(title: str, purpose: str) -> None:
    """A page's first line. `purpose` is plain text."""
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.caption(escaped(purpose), width="stretch")


def notices(texts: Iterable[str], icon: str = "info") -> None:
    for text in texts:
        st.caption(f":material/{icon}: {escaped(text)}")


@dataclass
class _Bound:
    name: str
    shown: Any
    moved: bool = False
    generation: int = 0
    """It rises when the value is changed elsewhere, so that the browser builds a new widget."""

    @property
    def key(self) -> str:
        return f"choice-{self.name}~{self.generation}" if self.generation else f"choice-{self.name}"


def binding(
    name: str,
    shown: Any,
    to_choice: Callable[[Any], Any] = lambda value: value,
    on_change: Callable[[Any], object] | None = None,
) -> dict[str, Any]:
    """The arguments that make any widget show `shown`, and keep a change in `state` as `name`.

    `on_change` is given the new value, and takes the place of keeping it.
    """
    session = st.session_state
    bound: _Bound = session.setdefault(f"binding-{name}", _Bound(name, shown))
    moved, bound.moved = bound.moved, False
    # In a closed popover, a widget would go on sending its old value, and so undo Reset or Undo.
    if bound.key in session and shown != (session[bound.key] if moved else bound.shown):
        bound.generation += 1
    bound.shown, key = shown, bound.key

    def changed() -> None:
        bound.moved, value = True, session[key]
        if on_change is None:
            state.update({name: to_choice(value)})
        else:
            on_change(value)

    # A widget in a closed popover knows only what the latest run told it, so every run tells it.
    # One that was just moved is left alone, since the hand on it may have moved on.
    if not moved or key not in session:
        session[key] = shown
    return {"key": key, "on_change": changed}


def section(label: str, name: str, icon: str) -> DeltaGenerator | None:
    """An expander whose state is in the address. None while it is closed, to save the work."""
    is_open = state.get(name) == "1"
    kept = binding(name, is_open, lambda opened: 1 if opened else None)
    expander = st.expander(label, icon=f":material/{icon}:", **kept)
    return expander if is_open else None


def control(base: Settings, name: str, prefix: str = "", **look: Any) -> None:
    """The control for one setting; read it with `state.settings(base, prefix)`.

    `look` goes to the Streamlit widget, and may replace the label or a slider's range.
    """
    if (declared := base.declared()[name]).by_hand:
        return
    value = state.value(base, name, prefix)
    look = {"label": declared.label, "help": escaped(declared.help)} | look
    if declared.parse is not None and not declared.choices:
        st.text_input(**look, **binding(prefix + name, as_text(value)))
        return
    look |= binding(prefix + name, value, lambda new: None if new == getattr(base, name) else new)
    if isinstance(value, bool):
        st.toggle(**look)
    elif declared.choices:
        st.selectbox(options=declared.choices, **look)
    elif isinstance(value, str):
        st.text_input(**look)
    elif declared.low is None or declared.high is None:  # A plug-in's argument.
        st.number_input(**look, format="%g" if isinstance(value, float) else "%d")
    else:
        most = hosting.store().caps.highest(declared)
        look["max_value"] = min(look.get("max_value") or declared.high or math.inf, most)
        _number(declared, value, look)


def controls(base: Settings, prefix: str = "", advanced: bool | None = False, **look: Any) -> None:
    """The controls for the ordinary settings of `base`, the advanced ones, or with None all."""
    for name, declared in base.declared().items():
        if advanced in (None, declared.advanced):
            control(base, name, prefix, **look)


def choice(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: str,
    buttons: bool = False,
    **look: Any,
) -> str:
    """One of `options`, which maps values to plain titles, in a list or as a row of buttons."""
    value = state.get(name) if state.get(name) in options else default
    look |= binding(name, value, lambda new: None if new == default else new)
    if buttons:
        st.segmented_control(
            label, list(options), format_func=lambda v: escaped(options[v]), required=True, **look
        )
    else:
        st.selectbox(label, list(options), format_func=options.__getitem__, **look)
    return value


def choices(
    label: str, name: str, options: Mapping[str, str], default: Sequence[str], **look: Any
) -> list[str]:
    """Any number of `options`, whose values hold no comma."""
    values = [value for value in state.get(name, as_text(default)).split(",") if value in options]
    st.multiselect(
        label, list(options), format_func=options.__getitem__, **look, **binding(name, values)
    )
    return values


def _number(declared: Setting, value: float, look: dict[str, Any]) -> None:
    low, high = look.pop("min_value", declared.low), look.pop("max_value", declared.high)
    low, high = min(low, value), max(high, value)
    if declared.log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        steps = {float(f"{lead}e{power}") for power in powers for lead in (1, 3)}
        options = sorted({step for step in steps if low <= step <= high} | {value})
        st.select_slider(options=options, format_func="{:g}".format, **look)
    elif isinstance(value, int):
        if high - low <= _WIDEST_SLIDER:
            st.slider(min_value=int(low), max_value=int(high), **look)
        else:
            _typed(int(low), int(high), {"step": 1} | look)
    elif 0 < declared.default < 0.01 * (high - low):  # Too fine for a slider.
        _typed(float(low), float(high), {"step": declared.default, "format": "%g"} | look)
    else:
        # The coarsest step that still reaches the default, so that a slider can return to it.
        sizes = (0.01,) if high - low <= 2 else (0.5, 0.1, 0.05, 0.01)
        reach = (s for s in sizes if abs(math.remainder(declared.default - low, s)) < 1e-9)
        look.setdefault("step", next(reach, 0.001))
        st.slider(min_value=float(low), max_value=float(high), **look)


def _typed(low: float, high: float, look: dict[str, Any]) -> None:
    """Streamlit would mark a number out of range and go on with the old one. We take the limit."""
    key, keep = look["key"], look["on_change"]

    def changed() -> None:
        typed = st.session_state[key]
        if typed is None or not low <= typed <= high:
            st.session_state[key] = nearest = min(max(typed or low, low), high)
            st.toast(f"{look['label']} goes from {low:,} to {high:,}, so it is now {nearest:,}.")
        keep()

    look = look | {"on_change": changed}
    st.number_input(**look)
