"""The controls for the data set, the split, the backbone and the training, on any page."""

from collections import Counter
from typing import Any

import streamlit as st

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import COLUMN_SPLITS, DEFAULT_SPLIT, ORDERED_SPLITS, SplitSettings
from gda_core.errors import BadSetting
from gda_core.models.backbones import BACKBONES, backbone_title, foreign
from gda_core.models.network import Architecture
from gda_core.runs.baseline import STRONG_BASELINE
from gda_core.runs.datasets import list_datasets
from gda_core.runs.presets import STRONG
from gda_core.settings import as_text
from gda_core.training.context import TrainingSettings
from gda_core.training.device import device_names, unused_gpu_notice
from gda_ui import inputs, navigation, services, state, widgets

_STRONG_NETWORK = ("backbone", "depth", "width")


def data_picker(**look: Any) -> None:
    chosen = inputs.source()
    titles = {
        d["source"]: d["name"] + ("" if d["offline"] else " (download)")
        for d in list_datasets(services.store())
    }
    if chosen not in titles:
        titles[chosen] = inputs.graphs().name
    counts = Counter(title.removesuffix(" (download)") for title in titles.values())
    for source, title in titles.items():
        if counts[title] > 1 and source != title:  # Two files of one name; the later is on top.
            titles[source] = f"{title} ({source[:6]})"
    binding = widgets.binding("data", chosen, on_change=inputs.choose_data)
    st.selectbox("Data set", list(titles), format_func=titles.__getitem__, **binding, **look)


def need_graphs(what: str) -> None:
    """End the page if the chosen data is vectors, with the reason and a choice of other data."""
    try:
        inputs.graphs().need_graphs(what)
    except BadSetting as reason:
        data_picker(width=260)
        st.info(widgets.escaped(reason), icon=":material/hub:")
        navigation.end_page()


def backbone() -> None:
    if inputs.graphs().is_vectors:
        st.selectbox("Backbone", ["None"], disabled=True, help="This data is embeddings already.")
        return
    chosen = inputs.architecture().backbone
    names = {handle: name for name, handle in foreign.NAMED.items()}
    titles = {names.get(one, one): backbone_title(one) for one in (*BACKBONES, *names, chosen)}
    state.update({"backbone": names[chosen]} if chosen in names else {})
    is_strong = all(state.get(n) == as_text(STRONG_BASELINE[n]) for n in _STRONG_NETWORK)
    titles = {STRONG: "Strong baseline"} | titles

    def choose(new: str) -> None:
        state.update(dict.fromkeys(STRONG_BASELINE) if is_strong else {})
        state.update(STRONG_BASELINE if new == STRONG else {"backbone": new})

    st.selectbox(
        "Backbone",
        list(titles),
        format_func=titles.__getitem__,
        help="The message-passing layer. The strong baseline is the network and the training that "
        "Find the best model uses.",
        **widgets.binding(
            "backbone", STRONG if is_strong else names.get(chosen, chosen), on_change=choose
        ),
    )


def split(graphs: GraphSet, with_fold: bool = True) -> None:
    kind = widgets.choice("Split", "split", inputs.possible_splits(), DEFAULT_SPLIT)
    if kind in COLUMN_SPLITS:
        columns = {name: name for name in graphs.columns}
        if state.get("split_column") not in columns:
            state.update({"split_column": _likely_column(graphs, kind)})
        widgets.choice("Column", "split_column", columns, "")
    if with_fold and SplitSettings(kind).has_folds:
        widgets.control(SplitSettings(), "fold")


def device() -> None:
    titles = {
        name: name.replace("cuda", "GPU").replace(":", " ").upper() for name in device_names()
    }
    automatic = (
        f"Automatic: {titles[inputs.spec().device]}" if inputs.device() == "auto" else "Automatic"
    )
    widgets.choice("Device", "device", {"auto": automatic} | titles, "auto")
    widgets.notices(filter(None, [unused_gpu_notice()]), "warning")


def more_settings() -> None:
    """All of the backbone and the training that is not shown by default. It suits a popover."""
    elsewhere = ["backbone", "epochs", "split", "fold", "split_column"]
    elsewhere += [] if inputs.architecture().is_foreign else ["freeze"]
    groups = Architecture(), TrainingSettings(), SplitSettings()
    shown = [
        (group, name) for group in groups for name in group.declared() if name not in elsewhere
    ]
    columns = st.columns(4)
    for place, (group, name) in enumerate(shown):
        with columns[place * len(columns) // len(shown)]:
            idle = name == "split_rule" and state.get("split") not in ORDERED_SPLITS
            widgets.control(group, name, disabled=idle)


def _likely_column(graphs: GraphSet, kind: str) -> str:
    """For the user's own split, a column that mentions training; for groups, one with repeats."""
    for name, cells in graphs.columns.items():
        values = {cell.strip().lower() for cell in cells}
        if "train" in values if kind == "column" else 10 <= len(values) < len(cells):
            return name
    return next(iter(graphs.columns))
