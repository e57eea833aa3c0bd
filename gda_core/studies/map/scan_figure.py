"""The criteria for the number of components, against K."""

import pandas as pd

from gda_core.plotting.description import Axis, Figure, Layer, Line, Panel, Rule
from gda_core.runs.derived import controls
from gda_core.runs.result import RunResult
from gda_core.studies.map.scan import scan_k
from gda_core.training.scores import METRICS, NUMBER_METRICS


def choose_k_figure(scan: pd.DataFrame, title: str, metric: str, control: float | None) -> Figure:
    """`scan` comes from `scan_k`, and `control` is the head refit's validation score."""

    def panel(column: str, heading: str, y: Axis, *more: Layer) -> Panel:
        line = Line(scan["k"], scan[column], markers=True)
        return Panel([line, *more], heading, x=Axis("K", "integer"), y=y)

    def best(column: str, sign: int) -> list[Layer]:
        if scan[column].isna().all():
            return []
        k = int(scan["k"][(sign * scan[column]).idxmax()])
        return [Rule("x", k, f"K = {k}")]

    # The best K is named at the top, where the likelihood would run through the words.
    low, high = scan["held_out"].min(), scan["held_out"].max()
    room = (low - 0.06 * (high - low), high + 0.2 * (high - low)) if high > low else None
    likelihood = Axis("Log, per graph", range=room)
    controls = [] if control is None else [Rule("y", control, "Head refit")]
    scores = pd.concat([scan["validation"], pd.Series([control], dtype=float)]).fillna(0.5)
    span = (max(scores.min() - 0.05, 0), min(scores.max() + 0.05, 1.01))
    score = (
        Axis(metric) if metric in NUMBER_METRICS.values() else Axis(metric, "percent", range=span)
    )
    return Figure(
        "choose-k",
        title,
        "Lower BIC and higher held-out likelihood mean a better density; the validation score "
        "rests on few graphs, so its peaks are mostly noise.",
        [
            panel("bic", "BIC", Axis("Lower is better"), *best("bic", -1)),
            panel("held_out", "Held-out likelihood", likelihood, *best("held_out", 1)),
            panel("validation", "Validation score", score, *controls),
        ],
        table=scan,
        linked="x",
    )


def choose_k(run: RunResult) -> Figure:
    scan = scan_k(run)
    control = controls(run)["head-refit"].validation
    return choose_k_figure(scan, run.spec.title, METRICS[run.metric], control)
