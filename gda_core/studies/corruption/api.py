"""How a run's test graphs fare under rising corruption, and what a repair gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from gda_core.errors import BadSetting
from gda_core.methods.base import NetworkMethod
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import one_thread
from gda_core.methods.plugins.registering import names_of
from gda_core.notebook import summary_html
from gda_core.plotting.description import Figure
from gda_core.progress import Progress, Step, silent
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store, is_id
from gda_core.studies.corruption.frames import CorruptionView
from gda_core.studies.corruption.graphs import graph_figure
from gda_core.studies.corruption.results import ONE_SPLIT, Results
from gda_core.studies.corruption.settings import FIRST_RATE, CorruptionSettings, parse_rates
from gda_core.studies.corruption.trials import Trial
from gda_core.training.device import computing


@dataclass(frozen=True, eq=False, repr=False)
class Robustness:
    """A run's scores at each rate of corruption, as trained and repaired."""

    results: Results
    rate: float
    """The one that `figure` and `conclusion` describe."""
    repair: bool
    """Whether `figure` shows the repair."""

    def __repr__(self) -> str:
        return f"<Run {self.results.run.id} with {self.results.settings.title}>"

    def _repr_html_(self) -> str:
        return summary_html(self.results.run.spec.title, self.table, [self.conclusion])

    @cached_property
    def rates(self) -> list[dict[str, Any]]:
        return [self.results.record(rate) for rate in self.results.rates]

    @property
    def table(self) -> pd.DataFrame:
        return self.results.table

    @property
    def conclusion(self) -> str:
        results = self.results
        return " ".join([results.headline(self.rate), *results.gains(self.rate), ONE_SPLIT])

    @property
    def summary(self) -> dict[str, Any]:
        """What `gda corruption --json` prints."""
        run, *others = (trial.run for trial in self.results.trials)
        about = {"run": run.id, "beside": others[0].id if others else None, "metric": run.metric}
        about |= self.results.settings.to_dict()
        return about | {"conclusion": self.conclusion, "rates": self.rates}

    @property
    def figure(self) -> Figure:
        results = replace(self.results, repaired=self.repair)
        return CorruptionView(results, sorted({*results.rates, self.rate})).figure(self.rate)

    def graph(self, number: int) -> Figure:
        """One of the corrupted part's graphs, by its number in the data set, before and after."""
        trial = self.results.trials[0]
        if number not in (part := trial.run.split.parts[trial.settings.target]):
            raise BadSetting(f"Graph {number} is not in the corrupted part. Graph {part[0]} is.")
        return graph_figure(trial, number, self.rate)


def corruption(
    run: RunResult | str,
    *,
    rates: str | Iterable[float] | None = None,
    rate: float | None = None,
    beside: Any = None,
    repair: bool = False,
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Robustness:
    """Score a run at rising rates of corruption, as it was trained and after a repair.

    Parameters
    ----------
    run
        A run, or its id.
    rates
        By default 0 to 0.5, in steps of 0.05, or of 0.1 where each rate trains a network.
    rate
        The one that the figure's map shows. By default it is the nearest to 0.2.
    beside
        A second network: a run, its id, or a method that is trained with this run's settings.
    repair
        Whether the figure shows the repair. The table always has it.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        `kind` (`edges`, `features`, `labels`), `mode` (`remove`, `add`, `both`), `target` (`test`,
        `train`) and `draws`. Any others are the mixture's, such as `k`.

    Returns
    -------
    Robustness
        With `rates`, `table`, `summary`, `conclusion`, `figure`, and `graph(number)`.
    """
    return measure(run, rates, rate, beside, repair, settings, store or Store.default(), progress)


def measure(
    run: RunResult | str,
    rates: str | Iterable[float] | None,
    rate: float | None,
    beside: Any,
    repair: bool,
    settings: Mapping[str, Any],
    store: Store,
    progress: Progress,
) -> Robustness:
    """`corruption`, for settings whose names a user has typed."""
    run, settings = open_run(run, store), dict(settings)
    if "edits" in settings:
        raise BadSetting("Edits belong to one run. Make them with tune, and corrupt its result.")
    own = {name: settings.pop(name) for name in CorruptionSettings.declared() if name in settings}
    chosen, mixture = CorruptionSettings.from_dict(own), mixture_of(run).updated(settings)
    mixture.check(run.task)
    asked = chosen.rates if rates is None else parse_rates(rates)
    shown = min(asked, key=lambda one: abs(one - FIRST_RATE))
    shown = shown if rate is None else parse_rates([rate])[0]
    trials = [Trial.of(run, chosen, mixture, store, progress)]
    if beside is not None:
        other = _second_run(run, beside, store, progress)
        trials.append(Trial.of(other, chosen, mixture, store, progress))
    results = Results(trials, asked, repaired=True)
    with computing(1), one_thread():
        for done, one in enumerate(asked):
            progress(Step("Corrupting and repairing", done, len(asked)))
            results.models(one)
    return Robustness(results, shown, repair)


def mixture_of(run: RunResult) -> GaussianMixtures:
    """The run's own, or else the default one."""
    return run.spec.refit if isinstance(run.spec.refit, GaussianMixtures) else GaussianMixtures()


def spec_beside(run: RunResult, method: str) -> RunSpec:
    """The run's data, split, backbone and training, with another method."""
    spec = replace(run.spec.unedited, corruption=run.spec.encoder.corruption).using(method)
    if not isinstance(spec.method, NetworkMethod):
        raise BadSetting(f"{spec.method.title} has no embeddings to draw. Choose another method.")
    return spec


def _second_run(run: RunResult, beside: Any, store: Store, progress: Progress) -> RunResult:
    if not (isinstance(beside, RunResult) or (isinstance(beside, str) and is_id(beside))):
        return execute(spec_beside(run, names_of([beside])[0]), store, progress)
    other = open_run(beside, store)
    if (other.spec.data, other.spec.split) != (run.spec.data, run.spec.split):
        raise BadSetting(
            f"Run {other.id} has other data or another split than run {run.id}, so their scores "
            "cannot be set side by side. Name a method instead, such as dropedge."
        )
    return other
