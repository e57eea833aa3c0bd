"""Taking a user's file: the uploader, and the controls for how it is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import streamlit as st

from gda_core.data import loading
from gda_core.data.loading import Preview, ReadOptions
from gda_core.data.readers import grid
from gda_core.data.readers.archive import File
from gda_core.data.readers.options import FORMATS, conditions
from gda_core.data.task import Regression
from gda_core.errors import GdaError
from gda_core.files import digest
from gda_core.runs.uploads import keep_upload
from gda_ui import services, widgets

_DECLARED = ReadOptions.declared()
_LABELS = {name: declared.label for name, declared in _DECLARED.items()}
_LABELS |= {"labels_file": "Table of labels", "nodes_file": "Table of nodes"}
_LABELS |= {"keep": "Keep only rows with", "leave_out": "Node properties to leave out"}
_LABELS |= {"negative": "Negative weights", "cut": "No edge below", "encoding": "Text encoding"}
_NEGATIVE = {"drop": "Drop: no edge", "absolute": "Absolute: without the sign"}
_FLAG = re.compile(r"--([a-z]+(?:-[a-z]+)?)")
_CONDITION = re.compile(r"\s*[^=;\s][^=;]*=[^;]*")
_WIDE = 28
"""A preview's column is cut short if a cell has more characters."""
_OF_THE_LABEL = ("threshold", "task", "scale")
_EDGE_COLUMNS = ("graph_column", "source_column", "target_column")


def uploaded(
    label: str, key: str, several: bool | Literal["directory"] = False, **look: Any
) -> Path | None:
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
            session[kept] = keep_upload(services.store(), contents, several == "directory")
        except GdaError as error:
            st.error(widgets.escaped(error), icon=":material/error:")
    st.file_uploader(label, key=widget, accept_multiple_files=several, **look)
    path: Path | None = session.get(kept)
    if path and not path.exists():
        widgets.notices([f"{session.pop(kept).name} is no longer kept. Upload it again."])
        return None
    if path:
        count = sum(inside.is_file() for inside in path.rglob("*"))
        files = f" ({count:,} files)" if path.is_dir() else ""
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
    """A reader's message as safe Markdown."""
    return widgets.escaped(with_controls(message))


def with_controls(message: object) -> str:
    """A reader's message, with our controls in the place of its flags."""

    def control(match: re.Match[str]) -> str:
        label = _LABELS.get(match[1].replace("-", "_"))
        return f"“{label}”" if label else match[0]

    text = re.sub(r'give --keep "([^=]*)=(.*?)"', r"choose \1 = \2 under --keep", str(message))
    return _FLAG.sub(control, text)


def options_in(message: str) -> set[str]:
    """The options that a reader's message names."""
    return {flag.replace("-", "_") for flag in _FLAG.findall(message)}


@dataclass(frozen=True)
class Reading:
    """What the visitor has said about one file. Another file starts from the guesses again."""

    path: Path

    @property
    def chosen(self) -> dict[str, str]:
        chosen: dict[str, str] = st.session_state.setdefault(self._key("options"), {})
        return chosen

    def options(self) -> dict[str, str]:
        """What is said of a label counts only for its column, and while its control is shown."""
        files = {name: st.session_state.get(f"kept-{self._key(name)}") for name in _LABELS}
        found = {name: value for name, value in self.chosen.items() if name in _LABELS}
        for name in _OF_THE_LABEL:
            if value := self.chosen.get(f"{name} of {found.get('label_column')}"):
                found[name] = value
                if name == "threshold" or value == "classes":
                    break
        return found | {name: str(path) for name, path in files.items() if path}

    def as_shown(self, preview: Preview) -> dict[str, str]:
        """The options, and the guesses that the controls show."""
        return self.options() | {"label_column": preview.options.label_column}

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
            last = st.session_state["preview"] = asked, _preview(self.path, options)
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
        elif preview.format == "edgelist":
            self.text("weight_column", placeholder="weight")

    def control(self, name: str, preview: Preview) -> None:
        """The control of an option that has no guess."""
        help = _DECLARED[name].help
        if name.endswith("_file"):
            self.further_file(name)
        elif name == "keep":
            self._keep(preview)
        elif name == "negative":
            self.select(name, _NEGATIVE, self.chosen.get(name, ""), placeholder="Skip the graph")
        else:
            examples = {"leave_out": "x, y", "cut": "A weight", "encoding": "Detected"}
            self.text(name, placeholder=examples[name], help=help)

    def threshold(self, column: str) -> None:
        help = "Cuts a numeric label into two classes: below this number, and the rest."
        bound = self._of_label("threshold", column, "", "Threshold")
        st.text_input(**bound, placeholder="Optional", help=help, width=120)

    def number_controls(self, column: str, preview: Preview) -> None:
        if "threshold" in self.options():
            return
        tasks, task = (
            {"classes": "Classes", "number": "A number"},
            preview.task.kind if preview.task else "classes",
        )
        bound = self._of_label("task", column, task, "Predict")
        st.selectbox(options=list(tasks), format_func=tasks.__getitem__, **bound, width=140)
        if isinstance(preview.task, Regression) and preview.task.low == 0:
            scales = {"linear": "As it is", "log": "Log₁₀"}
            help = "Where values span several powers of ten, the largest would rule the errors."
            scale = "log" if preview.task.log else "linear"
            bound = self._of_label("scale", column, scale, "Scale") | {"help": help}
            st.selectbox(options=list(scales), format_func=scales.__getitem__, **bound, width=130)

    def _of_label(self, option: str, column: str, usual: str, label: str) -> dict[str, Any]:
        name = f"{option} of {column}"
        bound = self._bound(name, self.chosen.get(name, usual), label)

        def change() -> None:
            self.chosen.setdefault("label_column", column)
            bound["on_change"]()

        return bound | {"on_change": change}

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
            placeholder=look.pop("placeholder", "Choose"),
            **self._bound(name, shown if shown in titles else None) | look,
        )

    def text(self, name: str, **look: Any) -> None:
        st.text_input(**self._bound(name, self.chosen.get(name, "")) | look)

    def reset_button(self) -> None:
        if self.chosen:
            st.button(
                "Back to the guesses",
                on_click=self._forget,
                args=list(self.chosen),
                type="tertiary",
                icon=":material/undo:",
            )

    def _keep(self, preview: Preview) -> None:
        def listed(values: Mapping[str, Sequence[str]]) -> list[str]:
            return [f"{column}={value}" for column, own in values.items() for value in own]

        shown = listed(conditions(self.chosen.get("keep", "")))
        # What a message asks for comes first.
        values = dict(sorted(preview.values.items(), key=lambda p: p[0] not in preview.question))
        st.multiselect(
            options=list(dict.fromkeys([*(c for c in listed(values) if ";" not in c), *shown])),
            format_func=lambda condition: condition.replace("=", " = ", 1),
            placeholder="All rows",
            accept_new_options=True,
            help="Such as one unit, or one kind of assay. You can also type column=value.",
            **self._bound("keep", shown),
        )

    def _bound(self, name: str, shown: str | list[str] | None, label: str = "") -> dict[str, Any]:
        turn = st.session_state.get(self._key(f"turn-{name}"), 0)
        key, chosen = self._key(f"control-{name}-{turn}"), self.chosen
        st.session_state[key] = shown

        def change() -> None:
            value = st.session_state[key] or ""
            if name in ("format", "sheet"):
                self._forget(*(other for other in chosen if other not in ("format", name)))
            chosen.pop(name, None)
            if isinstance(value, list):
                value = "; ".join(one for one in value if _CONDITION.fullmatch(one))
            if value := value.strip():
                chosen[name] = value

        return {"label": label or _LABELS[name], "key": key, "on_change": change}

    def _forget(self, *names: str) -> None:
        """Their controls are renewed, or a browser would send a hidden one's old text again."""
        for name in names:
            self.chosen.pop(name, None)
            turn = self._key(f"turn-{name}")
            st.session_state[turn] = st.session_state.get(turn, 0) + 1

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


def _preview(path: Path, options: Mapping[str, str]) -> Preview:
    """An option that is no valid value is left out, so that the preview and its controls stay."""
    reading, mistake = ReadOptions(), ""
    for name, value in options.items():
        try:
            reading = reading.updated({name: value})
        except GdaError as error:
            mistake = str(error).replace(f"{name} must", f"--{name} must")
    try:
        found = loading.preview(path, reading)
    except GdaError as error:
        found = Preview(reading.format, reading, (), (), question=str(error))
    return replace(found, question=mistake or found.question)


def show_preview(preview: Preview) -> None:
    """The first rows, with what each column is read as. Those that may be the label come next."""
    roles = {getattr(preview.options, n): n for n in _LABELS if n.endswith("_column")}
    used = [name for name in preview.columns if name in roles]
    table = pd.DataFrame(preview.rows, columns=list(preview.columns), dtype=str)
    titles = {name: f"{name} → {_LABELS[roles[name]].removesuffix(' column')}" for name in used}
    others = [name for name in preview.columns if name not in roles]
    others.sort(key=lambda name: name not in preview.label_candidates)
    table = table[used + others[:40]].rename(columns=titles)
    wide = [name for name in table if table[name].str.len().max() > _WIDE]
    narrowed = {name: st.column_config.TextColumn(width=220) for name in wide}
    st.dataframe(table, hide_index=True, column_config=narrowed)
