"""Taking a user's file: the uploader, and the controls for how it is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from gda_core.data import loading
from gda_core.data.loading import Preview, ReadOptions
from gda_core.data.readers import grid
from gda_core.data.readers.archive import File
from gda_core.data.readers.options import FORMATS, SINGLE_ROLES, conditions, roles_in, roles_text
from gda_core.data.task import Regression
from gda_core.errors import GdaError
from gda_core.files import digest
from gda_core.notices import Option, options_of
from gda_core.runs.uploads import keep_upload
from gda_ui import services, widgets
from gda_ui.data.roles import show_roles
from gda_ui.wording import ROLE_TITLES, button_title

_DECLARED = ReadOptions.declared()
_LABELS = {name: declared.label for name, declared in _DECLARED.items()}
_NEGATIVE = {"drop": "Drop: no edge", "absolute": "Absolute: without the sign"}
_CONDITION = re.compile(r"\s*[^=;\s][^=;]*=[^;]*")
_OF_THE_LABEL = ("threshold", "task", "scale")
_MOST_ANSWERS = 8
_SOLE_ROLES = ("labels", "nodes", "node", "node-graph", "bound")
"""Like `SINGLE_ROLES`, but with no option of their own."""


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


@dataclass(frozen=True)
class ReadingForm:
    """What the visitor has said about one file. Another file starts from the guesses again."""

    path: Path
    labelled: bool = True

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

    def preview(self, hints: Mapping[str, str] | None = None) -> Preview:
        """`hints` are options that count where the visitor has said nothing else."""
        options, stamp = {**(hints or {}), **self.options()}, None
        with suppress(OSError, ValueError):
            # A folder's time says nothing of its files, but an upload never changes.
            if self.path.is_file() or self.path.is_relative_to(services.store().root):
                stamp = self.path.stat().st_mtime_ns
        asked = (self, options, stamp)
        last: tuple[object, Preview] | None = st.session_state.get("preview")
        if last is None or last[0] != asked or stamp is None:
            last = st.session_state["preview"] = asked, _preview(self.path, options, self.labelled)
        return last[1]

    def format_controls(self, preview: Preview) -> None:
        self.select("format", FORMATS, preview.format)
        if sheets := self._sheets():
            self.select("sheet", {name: name for name in sheets}, preview.options.sheet)

    def role_controls(self, preview: Preview) -> None:
        show_roles(preview, self.assign, self._key("role"))

    def layout_controls(self, preview: Preview) -> None:
        self.format_controls(preview)
        self.answer_controls(preview, preview.question)
        self.role_controls(preview)

    def assign(self, name: str, before: str, role: str) -> None:
        """Give a column or file another role."""
        chosen, roles = self.chosen, roles_in(self.chosen.pop("roles", ""))
        if chosen.get(f"{before}_column") == name:
            del chosen[f"{before}_column"]
        roles = {n: r for n, r in roles.items() if n != name and not r == role in _SOLE_ROLES}
        if role in SINGLE_ROLES:
            chosen[f"{role}_column"] = name
        else:
            roles[name] = role
        if roles:
            chosen["roles"] = roles_text(roles)

    def label_control(self, preview: Preview) -> None:
        def change() -> None:
            if (name := st.session_state[key]) is None:
                self.chosen.pop("label_column", None)
            else:
                self.assign(name, preview.options.given_roles().get(name, ""), "label")

        label, key = preview.options.label_column, self._key("label")
        columns = (*preview.label_candidates, *preview.graph_columns, *filter(None, [label]))
        st.session_state[key] = label or None
        st.selectbox(
            _LABELS["label_column"],
            list(dict.fromkeys(columns)),
            index=None,
            placeholder="Choose",
            help="What the model should learn to predict.",
            key=key,
            on_change=change,
            width=200,
        )

    def answer_controls(self, preview: Preview, message: str) -> None:
        """A button for each answer to the preview's question, and for what `message` advises."""
        offers = {button_title(option): option for option in options_of(message)}
        offers.pop("", None)
        if preview.option not in ("label_column", "sheet"):  # These have a list of their own.
            for answer in preview.answers[:_MOST_ANSWERS]:
                offers[_answer_title(preview.option, answer)] = Option(preview.option, answer)
        for title, option in offers.items():
            key = self._key(f"answer-{digest(title)}")
            st.button(widgets.escaped(title), key=key, on_click=self._follow, args=[option])

    def _follow(self, option: Option) -> None:
        if option.name == "roles":
            for name, role in roles_in(option.value).items():
                self.assign(name, "", role)
        elif option.name == "keep" and "keep" in self.chosen:
            self.chosen["keep"] += f"; {option.value}"
        elif option.name == "task":
            label = self.chosen.setdefault("label_column", self.preview().options.label_column)
            self.chosen[f"task of {label}"] = option.value
        elif option.name == "max_skipped":  # It holds for this one Load, and for no other options.
            st.session_state["load-anyway"] = {option.name: option.value}
        else:
            self.chosen[option.name] = option.value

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
        if isinstance(preview.task, Regression) and (preview.task.log or preview.task.low == 0):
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
        asked = conditions("; ".join(preview.answers)) if preview.option == "keep" else {}
        values = dict(sorted(preview.values.items(), key=lambda pair: pair[0] not in asked))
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


def _answer_title(option: str, answer: str) -> str:
    if option == "roles":
        return ", ".join(f"{name}: {ROLE_TITLES[role]}" for name, role in roles_in(answer).items())
    if option == "keep":
        return answer.replace("=", " = ", 1)
    return f"{ROLE_TITLES[option.removesuffix('_column')]}: {answer}"


def _preview(path: Path, options: Mapping[str, str], labelled: bool) -> Preview:
    """An option that is no valid value is left out, so that the preview and its controls stay."""
    reading, mistake = ReadOptions(), ""
    for name, value in options.items():
        try:
            reading = reading.updated({name: value})
        except GdaError as error:
            mistake = str(error)
    found = loading.preview(path, reading, labelled)
    return replace(found, question=mistake, option="", answers=()) if mistake else found
