"""A figure's Export menu.

It is a form, so a format's button sends the fields as they stand at the click, and the file is made
from those. A download button would use what the server had last heard.
"""

import base64
import re
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.plotting import export
from gda_core.plotting.description import Figure
from gda_core.plotting.tables import markdown_text
from gda_ui.plot import Selection

MOST_HEADINGS = 6
"""A figure with more panels gets one switch for all their headings."""

_SHARED = {
    "size": export.ExportOptions.size,
    "width": "",
    "height": "",
    "unit": "cm",
    "font": "",
    "font_size": None,
    "footnote": True,
}
"""The fields that every figure's menu shares, so that a paper's figures match."""


@st.fragment
def export_menu(figure: Figure, selection: Selection, key: str) -> None:
    """Pictures follow the zoom, and leave out what the legend hides."""
    menu = st.popover(
        "Export",
        icon=":material/download:",
        type="tertiary",
        key=f"{key}-export",
        on_change="rerun",
    )
    fields = menu.container(key=f"export-fields-{key}")  # export.css gives it its size at once.
    if menu.open:  # Its fields would slow down every run of the page.
        with fields:
            _form(figure, key)
            if selection.zoom:
                st.caption("Pictures follow the zoom. Double-click the figure to get all of it.")
    else:
        fields.space()
    if request := st.session_state.get(f"{key}-request"):
        with menu:
            _make(figure.without(selection.hidden).zoomed(selection.zoom), key, *request)
    if file := st.session_state.get(f"{key}-file"):
        with st.container(key=f"export-file-{key}"):
            _saver()(
                data=file,
                key=f"save-{file['token']}",
                on_saved_change=lambda: st.session_state.pop(f"{key}-file", None),
            )
    if menu.open and (notice := st.session_state.get(f"{key}-notice")):
        menu.warning(markdown_text(notice))
    elif not menu.open:
        st.session_state.pop(f"{key}-notice", None)


def file_name(name: str, suffix: str) -> str:
    stem = re.sub(r"[^\w.+-]+", "-", name).strip("-.") or "export"
    return f"{stem}.{suffix}"


def _form(figure: Figure, key: str) -> None:
    from gda_core.plotting.fonts import DEFAULT, families

    kept = st.session_state.setdefault("export-fields", dict(_SHARED))
    names: dict[str, str] = {}

    def field(name: str, default: Any = None) -> dict[str, Any]:
        # A figure's own text is part of the name, so that the field follows a change of it.
        names[name] = name if name in _SHARED else f"{key}-{name}-{default}"
        widget = f"{key}-field-{names[name]}"
        st.session_state.setdefault(widget, kept.get(names[name], default))
        return {"key": widget}

    def submitted(format: str) -> None:
        values = {name: st.session_state[f"{key}-field-{at}"] for name, at in names.items()}
        kept.update({names[name]: value for name, value in values.items()})
        st.session_state[f"{key}-request"] = format, values

    with st.form(f"{key}-form", border=False, enter_to_submit=False):
        st.text_input("Title", **field("title", figure.title))
        if len(figure.panels) <= MOST_HEADINGS and _has_headings(figure):
            with st.container(horizontal=True):
                for number, panel in enumerate(figure.panels, start=1):
                    heading = field(f"heading {number}", _one_line(panel.title))
                    st.text_input(f"Heading {number}", width=255, **heading)
        with st.container(horizontal=True):
            sizes = {name: size.label for name, size in export.SIZES.items()}
            st.selectbox("Size", sizes, format_func=sizes.__getitem__, width=180, **field("size"))
            st.text_input("Width", placeholder="Auto", width=100, **field("width"))
            st.text_input("Height", placeholder="Auto", width=100, **field("height"))
            st.selectbox("Unit", export.UNITS, width=100, **field("unit"))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            fonts = ["", *(name for name in families() if name != DEFAULT)]
            st.selectbox(
                "Font", fonts, format_func=lambda name: name or DEFAULT, width=180, **field("font")
            )
            st.number_input(
                "Font size (pt)",
                float(export.FONT_SIZES[0]),
                float(export.FONT_SIZES[1]),
                value=None,
                step=0.5,
                format="%g",
                placeholder="Auto",
                width=100,
                **field("font_size"),
            )
            if figure.footnote:
                st.checkbox("Footnote", help=markdown_text(figure.footnote), **field("footnote"))
            if len(figure.panels) > MOST_HEADINGS:
                st.checkbox("Headings", **field("headings", True))
        with st.container(horizontal=True, gap="xsmall"):
            for format in export.formats_of(figure):
                st.form_submit_button(
                    format.upper(), key=f"{key}-{format}", on_click=submitted, args=[format]
                )


def _make(figure: Figure, key: str, format: str, values: Mapping[str, Any]) -> None:
    """The request stays until its answer is kept, so a rerun in between loses nothing."""
    with st.spinner(f"Making the {format.upper()} file"):
        answer: dict[str, Any]
        try:
            options = _options(figure, values)
            file = {
                "token": uuid.uuid4().hex,
                "name": file_name(figure.name, format),
                "type": export.formats_of(figure)[format],
                "content": base64.b64encode(export.render(figure, format, options)).decode(),
            }
            answer = {"file": file, "notice": export.notice(figure, format, options)}
        except BadSetting as error:
            answer = {"notice": f"No file was made. {error}"}
        st.session_state.update({f"{key}-{name}": value for name, value in answer.items()})
        del st.session_state[f"{key}-request"]


def _options(figure: Figure, values: Mapping[str, Any]) -> export.ExportOptions:
    def length(name: str) -> str:
        text: str = values[name].strip().replace(",", ".")
        return text + values["unit"] if text[-1:].isdigit() else text

    def heading(number: int, own: str) -> str:
        typed: str = values.get(f"heading {number}", own)
        return own if typed == _one_line(own) else typed

    headings = [heading(number, panel.title) for number, panel in enumerate(figure.panels, start=1)]
    return export.ExportOptions(
        title=values["title"],
        size=values["size"],
        font_size=values["font_size"],
        width=length("width"),
        height=length("height"),
        font=values["font"],
        headings=headings if values.get("headings", True) else "",
        footnote=values.get("footnote", True),
    )


def _has_headings(figure: Figure) -> bool:
    return len(figure.panels) > 1 or any(panel.title for panel in figure.panels)


def _one_line(text: str) -> str:
    return text.replace("\n", ", ")


@cache
def _saver() -> Any:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return st.components.v2.component("gda_save_file", js=script)
