"""The score, and the share outside the mixtures, against the rate."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gda_core.plotting.description import Axis, Layer, Line, Panel, Points, Rule
from gda_core.studies.corruption.outcome import Corrupted
from gda_core.studies.corruption.results import Results
from gda_core.studies.corruption.settings import RATES

_SHARES = (-0.04, 1.06)


def score_panel(results: Results, rate: float) -> Panel:
    """The dashed rule is the score of always naming the largest class, or the mean."""
    run = results.run
    layers = list(_curves(results, rate, lambda outcome: outcome.scores, every_model=True))
    if (trivial := run.trivial("test").value(run.metric)) is not None:
        layers.insert(0, Rule("y", trivial, colour="faint"))
    title = run.task.metric_title(run.metric)
    y = Axis(title) if run.task.is_regression else Axis(title, "percent", range=_SHARES)
    return Panel(layers, x=_rate_axis(results), y=y)


def outside_panel(results: Results, rate: float) -> Panel:
    layers = _curves(results, rate, lambda outcome: outcome.outside.mean(axis=1), False)
    y = Axis("Outside the mixtures", "percent", range=_SHARES)
    return Panel(list(layers), x=_rate_axis(results), y=y)


def _rate_axis(results: Results) -> Axis:
    top = max(RATES[-1], *results.rates)
    return Axis("Corruption rate", "percent", range=(-0.04 * top, 1.04 * top))


def _curves(
    results: Results, rate: float, of_draws: Callable[[Corrupted], np.ndarray], every_model: bool
) -> Iterator[Layer]:
    """Each model's mean over the draws, their range as a band, and a dot at `rate`."""
    by_rate = [results.models(one) for one in results.rates]
    for number, now in enumerate(results.models(rate)):
        if not (every_model or now.has_mixtures):
            continue
        draws = [of_draws(models[number].corrupted) for models in by_rate]
        low, mean, high = ([of(own) for own in draws] for of in (np.min, np.mean, np.max))
        line = Line(results.rates, mean, colour=now.colour, label=now.title)
        if now.name != "repaired_control":
            yield replace(line, band=(low, high), markers=results.settings.trains)
            here = [rate], [of_draws(now.corrupted).mean()]
            yield Points(*here, colour=now.colour, size=11, keys=line.legend(), glides=True)
        else:
            yield replace(line, dashed=True, width=1.5)
