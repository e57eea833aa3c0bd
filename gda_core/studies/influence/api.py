"""Which samples, training graphs and augmented graphs help, and by how much."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gda_core.errors import BadSetting
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.registry import AUGMENTERS
from gda_core.plotting.description import Figure
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.settings import Setting, unknown
from gda_core.studies.influence import figures
from gda_core.studies.influence.head import (
    HeadInfluence,
    InfluenceSettings,
    On,
    rank_correlation,
    share_helping,
)
from gda_core.studies.influence.network import GraphScores, NetworkInfluence
from gda_core.studies.influence.solver import SolverSettings


@dataclass(frozen=True, eq=False)
class Influence:
    """Positive scores help: they lower the loss of the evaluated graphs."""

    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    """What `gda influence --json` prints."""
    figure: Figure = field(repr=False)


def influence(
    run: RunResult | str,
    of: str = "samples",
    *,
    check: bool = False,
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Influence:
    """Score how much adding each sample or graph would lower the loss.

    Parameters
    ----------
    run
        A run, or its id.
    of
        `samples`, `training`, or the name of an augmenter.
    check
        Set the samples' scores against real refits.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        `on` ("validation", "test" or a graph's number) and `damping`. With an augmenter also its
        own, `network_damping` and `solver_steps`.

    Returns
    -------
    Influence
        With a `table` and a `figure`.
    """
    store = store or Store.default()
    return score(open_run(run, store), of, check, settings, store, progress)


def influence_grid(runs: Sequence[RunResult], on: On = "test") -> Figure:
    """The densities by data set and backbone, as in the paper's Figure 2. Folds are pooled."""
    if not runs:
        raise BadSetting("There is no run to draw. Give at least one run of gmm.")
    return figures.grid_figure([HeadInfluence(run, InfluenceSettings(on)) for run in runs])


def influence_figure(
    run: RunResult, store: Store, view: Mapping[str, Any], progress: Progress
) -> Figure:
    settings = dict(view)
    if (by := settings.pop("by", None)) is not None:
        by = Setting("class", "", name="by", choices=figures.SPLITS).check(by)
        return figures.influence_figure(
            HeadInfluence(run, InfluenceSettings.from_dict(settings)), by
        )
    return score(run, settings.pop("of", "samples"), False, settings, store, progress).figure


def score(
    run: RunResult,
    of: str,
    check: bool,
    settings: Mapping[str, Any],
    store: Store,
    progress: Progress,
) -> Influence:
    """`influence`, for settings whose names a user has typed."""
    of, known = of.strip().lower(), ["samples", "training", *AUGMENTERS]
    if of not in known:
        raise unknown("thing to score", of, known)
    if check and of != "samples":
        raise BadSetting(f"Only samples are checked against refitting, not {of!r}. Leave one out.")
    if of in AUGMENTERS:
        return _of_augmenter(run, of, settings, store, progress)
    return of_head(HeadInfluence(run, InfluenceSettings.from_dict(settings)), of, check, progress)


def of_head(
    head: HeadInfluence, of: str = "samples", check: bool = False, progress: Progress = silent
) -> Influence:
    """The scores of the `samples` or of the `training` graphs."""
    facts: dict[str, Any] = {"covers": "head", "parameters": head.head.theta.size}
    if of == "training":
        table, figure = head.training, figures.suspects_figure(head)
        facts["suspects"] = table.head(10).to_dict("records")
    elif check:
        refits = head.refits(progress=progress)
        table = head.samples.join(refits[["predicted_change", "real_change"]])
        figure = figures.refits_figure(head, refits)
        facts |= {"refits": len(refits), "rank_correlation": rank_correlation(refits)}
    else:
        table, figure = head.samples, figures.influence_figure(head)
    return Influence(table, _summary(head, of, table) | facts, figure)


def _of_augmenter(
    run: RunResult, name: str, settings: Mapping[str, Any], store: Store, progress: Progress
) -> Influence:
    graphs_of(run, store).need_graphs("An augmenter")
    rest = {n.replace("-", "_").removeprefix(f"{name}."): value for n, value in settings.items()}
    viewing, solving = (
        {n: rest.pop(n) for n in group.declared() if n in rest}
        for group in (InfluenceSettings, SolverSettings)
    )
    head = HeadInfluence(run, InfluenceSettings.from_dict(viewing))
    method, solver = augmenter_of(run, name).updated(rest), SolverSettings.from_dict(solving)
    asked = NetworkInfluence(run, method, head.settings.on, solver)
    return of_network(head, asked, asked.compute(store, progress))


def of_network(head: HeadInfluence, asked: NetworkInfluence, found: GraphScores) -> Influence:
    """The scores of an augmenter's graphs, drawn beside those of the head's samples."""
    solution = found.solution
    facts = {"covers": "network", "parameters": solution.parameters, "steps": solution.steps}
    facts |= {"residual": solution.residual, "converged": solution.converged}
    figure = figures.network_figure(asked, found, head)
    return Influence(found.table, _summary(head, asked.augmenter.name, found.table) | facts, figure)


def augmenter_of(run: RunResult, name: str) -> Augmenter:
    """The named augmenter, with the run's settings if the run was trained with it."""
    kind = AUGMENTERS[name]
    return run.spec.method if isinstance(run.spec.method, kind) else kind()


def _summary(head: HeadInfluence, of: str, table: pd.DataFrame) -> dict[str, Any]:
    scores = table["influence"]
    classes = () if head.run.task.is_regression else scores.groupby(table["label"])
    return {
        "run": head.run.id,
        "of": of,
        "on": head.settings.on,
        "count": len(scores),
        "helping": share_helping(scores),
        "helping_by_class": {label: share_helping(own) for label, own in classes},
        "mean": float(scores.mean()),
        "median": float(scores.median()),
        "notices": list(head.run.notices),
    }
