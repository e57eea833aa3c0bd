"""Runs that share another's trained network: another mixture, a control, damaged test graphs."""

from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.files import digest
from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.controls.head_refit import RefitsHead, unless_wrecked
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.plugins.registering import names_of
from gda_core.methods.registry import method_named
from gda_core.progress import Progress, Step, silent
from gda_core.runs.prepared import context, prepared_for
from gda_core.runs.result import RunResult, now
from gda_core.runs.spec import RunSpec


def with_refit(
    run: RunResult, method: EmbeddingMethod | None, progress: Progress = silent, live: bool = False
) -> RunResult:
    """The run that shares this one's encoder and has another second stage, or none. In memory.

    With `live`, recent densities are kept, so that other samples need no new fit.
    """
    given, spec = run, replace(run.spec, refit=method)
    run = replace(run, spec=spec, id=_derived_id(run, spec), created=now(), cached=False)
    if method is None and run.refit is None:
        return run
    work, refit = context(spec, progress), None
    import_module("sklearn.cluster")  # Or the first mixture's time would include that second.
    start = work.clock()
    if method is not None:
        method.check_task(run.task)
        method.check(run.task)
        progress(Step(f"Fitting {method.title}"))
        if live and isinstance(method, DensityMethod):
            density, fitting = kept_density(given, method.for_fitting())
            start = work.clock() - fitting
            refit = method.refit_from(density, run.trained.head, run.embedded_data, work)
        else:
            refit = method.refit(run.trained.head, run.embedded_data, work)
        if spec == spec.unedited:  # The harm of an edit by hand is there to be seen.
            refit = unless_wrecked(refit, run.trained.head, run.embedded_data)
    run = replace(run, refit=refit)
    seconds = dict(run.seconds)
    seconds["augment"] -= seconds.pop("refit", 0.0)
    if method is not None:
        seconds["refit"] = work.clock() - start
        seconds["augment"] += seconds["refit"]
    return replace(run, probabilities=run.head.probabilities(run.embeddings), seconds=seconds)


@lru_cache(maxsize=64)
def kept_density(run: RunResult, method: DensityMethod) -> tuple[Density, float]:
    """The density, and the seconds that it took."""
    work = context(replace(run.spec, refit=method))
    start = work.clock()
    return method.density(run.embedded_data, work), work.clock() - start


def with_corrupted_test(run: RunResult, graphs: GraphSet, spec: RunSpec) -> RunResult:
    """`run`, unchanged in its weights, meeting test graphs damaged as `spec` says. In memory."""
    spec = replace(run.spec, corruption=spec.corruption)
    test, embeddings = run.split.test, run.embeddings.copy()
    damaged = prepared_for(run, graphs, spec).graphs.take(test)
    embeddings[test] = run.network().embed(damaged)
    return replace(
        run,
        spec=spec,
        id=_derived_id(run, spec),
        encoder=replace(run.trained, embeddings=embeddings),
        probabilities=run.head.probabilities(embeddings),
    )


def _derived_id(run: RunResult, spec: RunSpec) -> str:
    """A run from an earlier revision must not lend its encoder to today's id."""
    return spec.id if run.id == run.spec.id else digest(run.id, spec.id)[:12]


def tune(run: RunResult, method: Any = None, **settings: Any) -> RunResult:
    """Fit another mixture to a run's embeddings, without training again.

    Parameters
    ----------
    run
        A run.
    method
        An embedding method. Without it the run's own is changed, or else `gmm` is used.
    **settings
        The method's own, such as `k=3` or `samples=2`. For `gmm`, `edits` lists changes by hand,
        which apply in order after the fit: `("move", label, component, mean)`, `("scale", label,
        component, factor)`, `("weight", label, component, weight)`, `("add", label, mean)`,
        `("split", label, component)`, `("merge", label, component, other)`, `("delete", label,
        component)`, `("em", label, steps)` and `("restart", label, seed)`. A label and a component
        are positions, and a mean is an embedding.

    Returns
    -------
    RunResult
        It is in memory only, until you `save` it.
    """
    stage = run.spec.refit if method is None else method_named(names_of([method])[0])()
    stage = stage or GaussianMixtures()
    if not isinstance(stage, EmbeddingMethod):
        raise BadSetting(f"{stage.name} trains a network of its own, so it needs `run`.")
    return with_refit(run, stage.updated(settings))


def controls(run: RunResult) -> dict[str, RunResult]:
    """Give what a refitted run must be read beside.

    Parameters
    ----------
    run
        A run.

    Returns
    -------
    dict of RunResult
        The model as `trained`, and its `head-refit` without samples.
    """
    method = run.spec.refit
    if not isinstance(method, RefitsHead):
        return {}
    found = {"trained": with_refit(run, None)}
    if method != method.as_control():
        found["head-refit"] = with_refit(run, method.as_control())
    return found
