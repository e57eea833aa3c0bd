"""A run's scores, always beside their controls. The test score is shown only on request."""

from collections.abc import Mapping

import streamlit as st

from gda_core.methods.controls.head_refit import RefitsHead
from gda_core.runs.cautions import run_cautions
from gda_core.runs.result import RunResult
from gda_core.text import percent
from gda_core.training.scores import METRICS
from gda_ui import current, widgets
from gda_ui.map import mixture

WHY_HIDDEN = "Settings chosen while watching the test score make that score optimistic."


def show_scores(run: RunResult) -> None:
    rows = _rows(run)
    _table(rows, "validation")
    # Asking again for every new state keeps the test score from steering the next move.
    with_test = st.button(
        "Show the test score", icon=":material/visibility:", type="tertiary", key="reveal"
    )
    if with_test:
        _table(rows, "test")
    st.caption(WHY_HIDDEN)
    widgets.notices(run_cautions(run, current.graphs_of(run), with_test))


def _rows(run: RunResult) -> dict[str, RunResult]:
    stage = run.spec.refit
    if not isinstance(stage, RefitsHead):
        return {"As trained": run}
    stored = current.stored_run()
    # The controls do not change with the mixture, so they are cached by the run they start from.
    base = stored if stored is not None and stored.encoder is run.encoder else run
    rows = {"As trained": mixture.refitted(base, None)}
    rows["Head refit (control)"] = mixture.refitted(base, stage.as_control())
    if stage != stage.as_control():
        rows[stage.title if stage.control else "With samples"] = run
    return rows


def _table(rows: Mapping[str, RunResult], part: str) -> None:
    metric = next(iter(rows.values())).metric
    lines = [f"| {part.capitalize()} | {METRICS[metric]} | Correct |", "|:--|--:|--:|"]
    for title, run in rows.items():
        scores = run.scores(part)
        count = f"{scores.correct:,} of {scores.total:,}"
        lines.append(f"| {title} | **{percent(scores.value(metric))}** | {count} |")
    with st.container(key=f"scores-{part}"):
        st.markdown("\n".join(lines))
