"""The drawing that takes clicks, and the tools under it."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gda_core.data.graph_names import graph_names
from gda_core.plotting.description import Figure, Points
from gda_core.studies.decode import ONE_OF_MANY, GraphEdit, edited_panel
from gda_ui import widgets
from gda_ui.export_menu import export_menu
from gda_ui.graph_panel.focus import Focus
from gda_ui.plot import plot

MOST_PILLS = 8


def show_drawing(focus: Focus, title: str, note: str) -> None:
    """`note` is Markdown for the line under the drawing."""
    rules, graph = focus.editor.rules, focus.graph
    panel = edited_panel(rules, graph)
    name = graph_names(focus.editor.graphs)[graph.source]
    changes = "; ".join(rules.describe(graph))
    figure = Figure(
        "graph",
        title,
        f"{name}, with these edits: {changes}." if changes else f"{name}, as it is in the data.",
        [panel],
        table=pd.DataFrame(list(graph.edges), columns=["source", "target"]),
        footnote=ONE_OF_MANY if focus.decoded else "",
    )
    on_screen = figure
    if focus.node is not None:
        at = rules.skeleton(graph).positions[focus.node]
        ring = Points(*at[:, None], colour="accent", filled=False, size=24)
        on_screen = replace(figure, panels=[replace(panel, layers=[*panel.layers, ring])])
    view = f"{focus.editor.graphs.fingerprint} {graph.source}"
    selection = plot(on_screen, key="graph", height=235, view=view, on_place=focus.click)
    if note:
        st.markdown(f":small[{note}]")
    if focus.refusal:
        st.markdown(f":red[{widgets.escaped(focus.refusal)}]")
    elif focus.node is None:
        st.caption(
            f"Click {_a(rules.edge_word)} to remove it, or {_a(rules.node_word)} to change it."
        )
    else:
        _node_tools(focus, focus.node)
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"type": "tertiary", "disabled": not focus.edited}
        st.button("Undo", on_click=focus.undo, icon=":material/undo:", key="graph-undo", **look)
        st.button(
            "Undo all",
            on_click=focus.undo,
            args=[True],
            icon=":material/history:",
            key="graph-undo-all",
            **look,
        )
        st.space("stretch")
        with st.container(width="content"):
            export_menu(figure, selection, "graph")


def _node_tools(focus: Focus, node: int) -> None:
    rules, own = focus.editor.rules, focus.graph.types[node]
    word, key = rules.node_word, f"graph-type-{node}-{len(focus.stops)}"
    st.caption(f"Click another {word} to join it to {word} {node}, or:")
    others = [type for type in rules.types if type != own]
    if others and not focus.editor.run.recipe.degrees:  # Or the encoder would not see the change.

        def retype() -> None:
            if (chosen := st.session_state[key]) is not None:
                focus.apply(GraphEdit("retype", node, type=chosen))

        label = f"Change {word} {node} to"
        if len(others) <= MOST_PILLS:
            st.pills(
                label,
                others,
                format_func=widgets.escaped,
                key=key,
                on_change=retype,
                label_visibility="collapsed",
            )
        else:
            st.selectbox(
                label,
                others,
                None,
                key=key,
                on_change=retype,
                placeholder=label,
                label_visibility="collapsed",
            )
    with st.container(horizontal=True, gap="xsmall"):
        for label, edit in (
            ("Add a neighbour", GraphEdit("add node", node, type=rules.types[0])),
            ("Remove", GraphEdit("remove node", node)),
        ):
            st.button(label, on_click=focus.apply, args=[edit], key=f"graph-{edit.action}")


def _a(word: str) -> str:
    return f"an {word}" if word[0] in "aeiou" else f"a {word}"
