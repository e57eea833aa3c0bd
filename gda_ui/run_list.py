"""The Runs page's table of runs, comparisons and searches, and what can be done with a row."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from gda_core.models.backbones import backbone_title
from gda_core.runs.grouping import RunGroup
from gda_core.runs.searches import SearchSummary
from gda_core.runs.store import RunSummary
from gda_core.text import plural, settings_text
from gda_core.training.scores import METRICS, score_text
from gda_ui import current, inputs, jobs, navigation, services, state, storage, widgets

Stored = RunSummary | SearchSummary
Row = Stored | RunGroup

_MOST_NAMED = 4


def steady(runs: list[RunSummary]) -> list[RunSummary]:
    """The list as this visitor last saw it, with an offer of the class's newer runs.

    Were they added at once, they would clear the visitor's selection between two clicks.
    """
    session = st.session_state
    seen: set[str] = session.get("runs-seen") or {run.id for run in runs}
    asked = {job.key for job in services.training_pool.jobs(services.store())}
    seen |= {run.id for run in runs if run.id in asked or not run.shared}
    session["runs-seen"] = seen
    if newer := sum(run.id not in seen for run in runs):
        label = f"Show {plural(newer, 'newer run')}"
        st.button(
            label, on_click=seen.clear, type="tertiary", icon=":material/refresh:", key="newer"
        )
    return [run for run in runs if run.id in seen]


def show_damaged(reasons: dict[str, str]) -> None:
    store = services.store()
    for run, reason in reasons.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"Run {run} cannot be read. {widgets.escaped(reason)}")
            if store.owner_of_run(run) == store:
                delete = jobs.reporting(partial(store.delete, run))
                st.button("Delete it", key=f"delete-{run}", on_click=delete)


def pick(rows: Sequence[Row], key: str) -> list[Row]:
    """Show the rows as a table, and return those that are ticked."""
    table, store = pd.DataFrame(map(_cells, rows)), services.store()
    if store != store.public:
        seen_by = ["Everyone" if members([row])[0].shared else "Only you" for row in rows]
        table.insert(1, "Seen by", seen_by)
    picked = st.dataframe(
        table,
        key=f"{key}-{len(members(rows))}-{rows[0].id}",  # A changed list must not inherit ticks.
        on_select="rerun",
        hide_index=True,
    )
    return [rows[at] for at in picked["selection"]["rows"]]


def members(rows: Sequence[Row]) -> list[Stored]:
    return [one for row in rows for one in (row.runs if isinstance(row, RunGroup) else [row])]


def open_button(chosen: Sequence[Row]) -> None:
    runs = [row for row in chosen if isinstance(row, RunSummary) and row.embeddings]
    on_map = len(runs) == len(chosen) <= 2 and len({run.data for run in runs}) == 1
    search = chosen[0] if len(chosen) == 1 and isinstance(chosen[0], SearchSummary) else None
    if not st.button(
        "Open side by side" if len(chosen) == 2 else "Open",
        type="primary",
        icon=":material/online_prediction:" if search else ":material/bubble_chart:",
        disabled=not (on_map or search),
        help="Tick a search, one run, or two runs on the same data.",
    ):
        return
    if search is not None:
        inputs.choose_data(search.entry)
        navigation.go("predict", {"model": search.id})
    elif (first := current.opened(runs[0].id)) is not None:
        inputs.reopen(first)
        state.update({"beside": runs[1].id if len(runs) == 2 else None})
        st.switch_page("pages/mixture.py")


def delete_button(chosen: Sequence[Row], key: str) -> None:
    doomed = members(chosen)
    deletable = bool(doomed) and not any(one.shared for one in doomed)
    with st.popover(
        "Delete",
        icon=":material/delete:",
        disabled=not deletable,
        help="The class's runs cannot be deleted." if doomed and not deletable else None,
        key=key,
    ):
        models = sum(isinstance(one, SearchSummary) for one in doomed)
        counts = {"run": len(doomed) - models, "model": models}
        amounts = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        st.write(f"Delete {amounts} for good?")
        with st.container(height=200 if len(chosen) > 6 else "content", border=False):
            st.markdown("\n".join(f"- {widgets.escaped(_line(row))}" for row in chosen))
        if st.button("Yes, delete", type="primary", disabled=not deletable):
            services.store().delete(*(one.id for one in doomed))
            storage.forget_deleted()
            st.rerun()


def _line(row: Row) -> str:
    cells = _cells(row)
    return f"{cells['Run']}: {cells['Data']}, {cells['Backbone']}, {cells['Method']}"


def _cells(row: Row) -> dict[str, str]:
    settings, score = settings_text(row.settings), ""
    if isinstance(row, RunGroup):
        name, backbone = f"Comparison, {len(row.runs):,} runs", backbone_title(row.runs[0].backbone)
        method = ", ".join(row.methods[:_MOST_NAMED])
        if (more := len(row.methods) - _MOST_NAMED) > 0:
            method += f" and {more} more"
        repeats = [
            plural(row.count(noun), noun) for noun in ("fold", "seed") if row.count(noun) > 1
        ]
        settings = ", ".join(filter(None, [*repeats, settings]))
    elif isinstance(row, SearchSummary):
        name, backbone, method = row.id, "Best model", row.title
        score = f"{METRICS[row.metric]} {score_text(row.estimate, row.metric)}"
    else:
        name, backbone, method = row.id, backbone_title(row.backbone), row.method
        score = f"{METRICS[row.metric]} {score_text(row.validation, row.metric)}"
    return {
        "Run": name,
        "Finished (UTC)": pd.Timestamp(row.created).strftime("%Y-%m-%d %H:%M"),
        "Data": members([row])[0].data,
        "Backbone": backbone,
        "Method": method,
        "Settings": settings,
        "Validation": score,
    }
