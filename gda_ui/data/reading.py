"""Taking a user's file: the uploader, and the controls for how it is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from gda_core.data import loading
from gda_core.data.loading import Preview, ReadOptions
from gda_core.data.readers import grid
from gda_core.data.readers.archive import File
from gda_core.data.readers.options import FORMATS
from gda_core.errors import GdaError
from gda_core.files import digest
from gda_core.runs.uploads import keep_upload
from gda_ui import services, widgets

_DECLARED = ReadOptions.declared()
_LABELS = {name: declared.label for name, declared in _DECLARED.items()}
_LABELS |= {"labels_file": "Table of labels", "nodes_file": "Table of nodes"}
_EDGE_COLUMNS = ("graph_column", "source_column", "target_column")


def uploaded(label: str, key: str, several: bool = False, **look: Any) -> Path | None:
    """An uploader, and where its last upload lies in the store.

    Streamlit's own list of files would grow with each upload and be lost with the page, so the
    uploader is renewed after each use, and a button stands for what was kept.
    """
    session, kept, turn = st.session_state, f"kept-{key}", f"uploads-{key}"
    widget = f"upload-{key}-{session.setdefault(turn, 0)}"
    if given := session.get(widget):
        session[turn] += 1
        widget = f"upload-{key}-{session[turn]}"
        contents = [(file.name, file.getvalue()) for file in (given if several else [given])]
        try:
            session[kept] = keep_upload(services.store(), contents)
        except GdaError as error:
            st.error(widgets.escaped(error), icon=":material/error:")
    st.file_uploader(label, key=widget, accept_multiple_files=several, **look)
    path: Path | None = session.get(kept)
    if path and not path.exists():
        widgets.notices([f"{session.pop(kept).name} is no longer kept. Upload it again."])
        return None
    if path:
        files = f" ({len(list(path.iterdir()))} files)" if path.is_dir() else ""
        st.button(
            widgets.escaped(path.name + files),
            icon=":material/close:",
            icon_position="right",
            help="In use. Click to drop it, or upload another in its place.",
            key=f"drop-{key}",
            on_click=session.pop,
            args=(kept, None),
            width="stretch",
        )
    return path


def in_words(message: object) -> str:
    """A reader's message as safe Markdown, with our controls in the place of its flags."""

    def control(match: re.Match[str]) -> str:
        label = _LABELS.get(match[1].replace("-", "_"))
        return f"“{label}”" if label else match[0]

    return widgets.escaped(re.sub(r"--([a-z]+(?:-[a-z]+)?)", control, str(message)))


@dataclass(frozen=True)
class Reading:
    """What the visitor has said about one file. Another file starts from the guesses again."""

    path: Path

    @property
    def chosen(self) -> dict[str, str]:
        chosen: dict[str, str] = st.session_state.setdefault(self._key("options"), {})
        return chosen

    def options(self) -> dict[str, str]:
        files = {name: st.session_state.get(f"kept-{self._key(name)}") for name in _LABELS}
        return self.chosen | {name: str(path) for name, path in files.items() if path}

    def preview(self) -> Preview:
        """What cannot be read at all gives a preview with no columns, and the reason."""
        options, stamp = self.options(), None
        with suppress(OSError, ValueError):
            # A folder's time says nothing of its files, but an upload never changes.
            if self.path.is_file() or self.path.is_relative_to(services.store().root):
                stamp = self.path.stat().st_mtime_ns
        asked = (self.path, options, stamp)
        last: tuple[object, Preview] | None = st.session_state.get("preview")
        if last is None or last[0] != asked or stamp is None:
            reading = ReadOptions()
            try:
                reading = ReadOptions.from_dict(options)
                found = loading.preview(self.path, reading)
            except GdaError as error:
                found = Preview(reading.format, reading, (), (), question=str(error))
            last = st.session_state["preview"] = asked, found
        return last[1]

    def layout_controls(self, preview: Preview) -> None:
        """The format, and the columns that hold the graphs."""
        options, columns = preview.options, {name: name for name in preview.columns}
        self.select("format", FORMATS, preview.format)
        if sheets := self._sheets():
            self.select("sheet", {name: name for name in sheets}, options.sheet)
        if columns and preview.format in ("", "smiles", "smi"):
            self.select("smiles_column", columns, options.smiles_column)
        if columns and preview.format in ("", "edges"):
            weights = {"none": "No weights"} | columns
            cells = [*st.columns(2, gap="xsmall"), *st.columns(2, gap="xsmall")]
            for cell, name in zip(cells, _EDGE_COLUMNS, strict=False):
                with cell:
                    self.select(name, columns, getattr(options, name))
            with cells[-1]:
                self.select("weight_column", weights, options.weight_column or "none")
        elif preview.format in ("graphml", "gml", "json", "jsonl"):
            self.text("weight_column", label="Weight property", placeholder="weight")

    def further_file(self, name: str) -> None:
        # The file is in the store only after this, so the page has to start again.
        before = self.options().get(name)
        path = uploaded(_LABELS[name], self._key(name), help=_DECLARED[name].help)
        if path and str(path) != before:
            st.rerun()

    def select(self, name: str, titles: Mapping[str, str], shown: str, **look: Any) -> None:
        st.selectbox(
            options=list(titles),
            index=None,
            format_func=titles.__getitem__,
            placeholder="Choose",
            **self._bound(name, shown if shown in titles else None) | look,
        )

    def text(self, name: str, **look: Any) -> None:
        st.text_input(**self._bound(name, self.chosen.get(name, "")) | look)

    def reset_button(self) -> None:
        if self.chosen:
            st.button(
                "Back to the guesses",
                on_click=self.chosen.clear,
                type="tertiary",
                icon=":material/undo:",
            )

    def _bound(self, name: str, shown: str | None) -> dict[str, Any]:
        key, chosen = self._key(f"control-{name}"), self.chosen
        st.session_state[key] = shown

        def change() -> None:
            stale = {"format": list(chosen), "label_column": ["threshold"]}
            stale["sheet"] = [other for other in chosen if other != "format"]
            for other in [name, *stale.get(name, ())]:
                chosen.pop(other, None)
            if value := (st.session_state[key] or "").strip():
                chosen[name] = value

        return {"label": _LABELS[name], "key": key, "on_change": change}

    def _key(self, name: str) -> str:
        return f"read-{digest(str(self.path))}-{name}"

    def _sheets(self) -> Sequence[str]:
        key = self._key("sheets")
        if key not in st.session_state:
            st.session_state[key] = []
            if self.path.suffix.lower() in (".xlsx", ".xlsm"):
                with suppress(GdaError):
                    st.session_state[key] = list(grid.sheets(File.at(self.path), size=0))
        return st.session_state[key] if len(st.session_state[key]) > 1 else []


def show_preview(preview: Preview) -> None:
    """The first rows, with what each column is read as."""
    roles = {getattr(preview.options, n): n for n in _LABELS if n.endswith("_column")}
    used = [name for name in preview.columns if name in roles]
    table = pd.DataFrame(preview.rows, columns=list(preview.columns), dtype=str)
    titles = {name: f"{name} → {_LABELS[roles[name]].removesuffix(' column')}" for name in used}
    others = [name for name in preview.columns if name not in roles][:40]
    st.dataframe(table[used + others].rename(columns=titles), hide_index=True)
