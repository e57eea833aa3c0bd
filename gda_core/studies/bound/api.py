"""The generalisation bound of a run, and the distances that it charges for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from gda_core.errors import BadSetting
from gda_core.models.backbones import VECTORS
from gda_core.plotting.description import Figure
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.settings import unknown
from gda_core.studies.bound import figures
from gda_core.studies.bound.curves import AUGMENTATIONS, Augmentation, Bound, BoundSettings, Curve
from gda_core.studies.bound.distances import GraphMetric
from gda_core.studies.bound.method_distances import Distances
from gda_core.studies.bound.terms import graphs_needed

VIEWS = ("terms", "complexity", "distances")
COMPARED = ("gmm", "dropedge", "dropnode", "submix", "g-mixup")


@dataclass(frozen=True, eq=False)
class BoundResult:
    table: pd.DataFrame = field(repr=False)
    summary: dict[str, Any]
    """What `gda bound --json` prints."""
    figure: Figure = field(repr=False)


def bound(
    run: RunResult | str,
    view: str = "terms",
    *,
    of: str | Sequence[str] = (),
    against: str = "strength",
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> BoundResult:
    """Estimate the generalisation bound of GMM-GDA for a run.

    Parameters
    ----------
    run
        A run, or its id.
    view
        The bound's `terms`, the `complexity` of its second inequality, or `distances`.
    of
        The augmentation, by default the run's own or else `gmm`. Distances take several.
    against
        `graphs`, `delta`, `strength`, or the method's main setting, such as `k`.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        `graphs`, `delta`, `strength` and `signs`; for distances `norm`, `alpha` and `beta`; and the
        methods' own, by their name or as `METHOD.NAME`.

    Returns
    -------
    BoundResult
        With a `table` and a `figure`.
    """
    store = store or Store.default()
    return estimate(open_run(run, store), view, of, against, settings, store, progress)


def estimate(
    run: RunResult,
    view: str,
    of: str | Sequence[str],
    against: str,
    settings: Mapping[str, Any],
    store: Store,
    progress: Progress,
) -> BoundResult:
    """`bound`, for settings whose names a user has typed."""
    if (view := view.strip().lower()) not in VIEWS:
        raise unknown("view", view, VIEWS)
    check_bound(run, store)
    listed = (name.strip().lower() for name in (of.split(",") if isinstance(of, str) else of))
    names = list(dict.fromkeys(filter(None, listed)))
    rest = {name.strip().lower(): value for name, value in settings.items()}
    if view == "distances":
        metric = GraphMetric.from_dict(
            {n: rest.pop(n) for n in GraphMetric.declared() if n in rest}
        )
        methods = _methods(run, names or compared_by_default(run), rest)
        return _distances(run, methods, metric, store, progress)
    if len(names) > 1:
        raise BadSetting(f"The {view} are those of one method, not of {', '.join(names)}.")
    chosen = {name: rest.pop(name) for name in BoundSettings.declared() if name in rest}
    (method,) = _methods(run, names or [own_method(run)], rest)
    asked = Bound(run, method, BoundSettings.from_dict(chosen))
    curve = Curve(asked, against.strip().lower()).compute(store, progress)
    figure = (figures.terms_figure if view == "terms" else figures.complexity_figure)(curve)
    return BoundResult(figure.table, _summary(curve, figure.table), figure)


def check_bound(run: RunResult, store: Store) -> None:
    """A run that suits the bound passes without its data, which a bundle may have left out."""
    if run.task.is_regression or run.spec.architecture.backbone == VECTORS:
        graphs = graphs_of(run, store)
        graphs.need_graphs("The bound")
        graphs.need_classes("The bound")


def own_method(run: RunResult) -> str:
    """The run's last stage that augments, or else `gmm`."""
    stages = [method.name for method in run.spec.methods.values()]
    return next((name for name in reversed(stages) if name in AUGMENTATIONS), "gmm")


def compared_by_default(run: RunResult) -> list[str]:
    return list(dict.fromkeys([own_method(run), *COMPARED]))


def as_in(run: RunResult, name: str) -> Augmentation:
    """The named method, with the run's settings if the run uses it."""
    if name not in AUGMENTATIONS:
        raise unknown("augmentation", name, AUGMENTATIONS)
    kind = AUGMENTATIONS[name]
    own = [m for m in run.spec.methods.values() if m.name == name and isinstance(m, kind)]
    return own[0] if own else kind()


def _methods(
    run: RunResult, names: Sequence[str], settings: Mapping[str, Any]
) -> list[Augmentation]:
    """A plain name sets every method that has such a setting."""
    methods = {name: as_in(run, name) for name in names}
    for key, value in settings.items():
        owner, _, setting = key.rpartition(".")
        setting = setting.replace("-", "_")
        owners = [n for n, m in methods.items() if owner in ("", n) and setting in m.declared()]
        if not owners:
            known = [f"{name}.{one}" for name, m in methods.items() for one in m.declared()]
            raise unknown("setting of this view", key, known)
        methods |= {name: methods[name].updated({setting: value}) for name in owners}
    return list(methods.values())


def _distances(
    run: RunResult,
    methods: Sequence[Augmentation],
    metric: GraphMetric,
    store: Store,
    progress: Progress,
) -> BoundResult:
    measured = [Distances(run, method, metric).compute(store, progress) for method in methods]
    figure = figures.distances_figure(run, measured, metric)
    summary = {"run": run.id, **metric.to_dict(), "rows": _rows(figure.table)}
    return BoundResult(figure.table, summary | {"notices": [figure.footnote]}, figure)


def _summary(curve: Curve, table: pd.DataFrame) -> dict[str, Any]:
    asked, found = curve.bound, curve.estimate
    delta = asked.settings.delta
    return {
        "run": asked.run.id,
        "of": asked.method.name,
        "delta": delta,
        "strength": asked.settings.strength,
        "terms": found.terms(delta),
        "bound": found.total(delta),
        "vacuous": found.vacuous(delta),
        "graphs_needed": graphs_needed(delta),
        **asdict(found),
        "ceiling": found.ceiling,
        "slack": found.slack,
        "against": curve.variable,
        "rows": _rows(table),
        "sentence": "{}. {} {}".format(*figures.verdict(curve), figures.slack_text(curve)),
        "notices": list(figures.NOT_PROVED),
    }


def _rows(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
