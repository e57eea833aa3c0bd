"""A run's scores, always beside their controls. The test score is shown only on request."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from gda_core.methods.controls.head_refit import ClassWeights, RefitsHead
from gda_core.methods.embedding.base import DensityMethod
from gda_core.runs.cautions import run_cautions
from gda_core.runs.result import RunResult
from gda_core.text import percent, plural
from gda_core.training.scores import METRICS, ClassScores, NumberScores, score_text
from gda_ui import current, widgets
from gda_ui.map import mixture

WHY_HIDDEN = "Settings chosen while watching the test score make that score optimistic."


def show_scores(run: RunResult) -> None:
    rows = _rows(run)
    _table(rows, "validation")
    if run.spec.split.rare < 1:
        st.caption(_about_the_rare_class(run))
    # Asking again for every new state keeps the test score from steering the next move.
    with_test = st.button(
        "Show the test score", icon=":material/visibility:", type="tertiary", key="reveal"
    )
    if with_test:
        _table(rows, "test")
    st.caption(WHY_HIDDEN)
    widgets.notices(run_cautions(run, current.graphs_of(run), with_test))


def headline(run: RunResult) -> str:
    """The score that the page watches, in a few words."""
    return f"{_title(run, 'validation')} {_cells(run, 'validation')[0]}"


def _rows(run: RunResult) -> dict[str, RunResult]:
    stage = run.spec.refit
    if not isinstance(stage, RefitsHead):
        return {"As trained": run}
    stored = current.stored_run()
    # The controls do not change with the mixture, so they are cached by the run they start from.
    base = stored if stored is not None and stored.encoder is run.encoder else run
    control = stage.as_control()
    rows = {"As trained": mixture.refitted(base, None)}
    rows["Head refit (control)"] = mixture.refitted(base, control)
    if isinstance(stage, DensityMethod) and (stage.balance or run.spec.split.rare < 1):
        rows["Class weights (control)"] = mixture.refitted(base, ClassWeights(**control.to_dict()))
    if stage != control:
        rows[stage.title if stage.control else "With samples"] = run
    return rows


def _table(rows: Mapping[str, RunResult], part: str) -> None:
    first = next(iter(rows.values()))
    counted = "Rare found" if first.spec.split.rare < 1 else "Correct"
    counted = counted if first.targets is None else "R²"
    lines = [
        f"| {_title(first, part).capitalize()} | {METRICS[first.metric]} | {counted} |",
        "|:--|--:|--:|",
    ]
    for title, run in rows.items():
        score, count = _cells(run, part)
        lines.append(f"| {title} | **{score}** | {count} |")
    with st.container(key=f"scores-{part}"):
        st.markdown("\n".join(lines))


def _title(run: RunResult, part: str) -> str:
    return "held out" if part == "validation" and run.spec.split.rare < 1 else part


def _cells(run: RunResult, part: str) -> tuple[str, str]:
    """The score, and how many graphs are right: of the rare class, if one was made rare."""
    if isinstance(scores := run.scores(part), NumberScores):
        return score_text(scores.rmse, "rmse"), score_text(scores.r2, "r2")
    if run.spec.split.rare == 1:
        return percent(scores.value(run.metric)), f"{scores.correct:,} of {scores.total:,}"
    members = run.split.parts[part]
    if part == "validation":  # Thinning leaves it a graph or two of the rare class.
        members = np.union1d(members, _left_out(run))
    labels, probabilities = run.labels[members], run.probabilities[members]
    found = probabilities[labels == _rare_class(run)].argmax(axis=1) == _rare_class(run)
    score = ClassScores.of(probabilities, labels, largest_class=0).balanced_accuracy
    return percent(score), f"{found.sum():,} of {len(found):,}"


def _left_out(run: RunResult) -> np.ndarray:
    used = np.concatenate(list(run.split.parts.values()))
    return np.setdiff1d(np.arange(len(run.labels)), used)


def _rare_class(run: RunResult) -> int:
    labels, sizes = np.unique(run.labels[run.split.train], return_counts=True)
    return int(labels[sizes.argmin()])


def _about_the_rare_class(run: RunResult) -> str:
    rare = _rare_class(run)
    trained, checked = (
        int((run.labels[part] == rare).sum()) for part in (run.split.train, run.split.validation)
    )
    return (
        f"“{widgets.escaped(run.class_names[rare])}” has {plural(trained, 'training graph')} and "
        f"only {checked:,} for validation. So the table adds the {len(_left_out(run)):,} that were "
        "left out to make it rare."
    )
