"""The models that are set side by side at each rate, and their numbers in a table and in words."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from gda_core.plotting.palette import Category, Colour
from gda_core.runs.result import RunResult
from gda_core.studies.compare.findings import Estimate
from gda_core.studies.corruption.outcome import Corrupted
from gda_core.studies.corruption.settings import CorruptionSettings, rate_text
from gda_core.studies.corruption.trials import Trial
from gda_core.text import value_text
from gda_core.training.scores import metric_name, score_text

ONE_SPLIT = "The 95% intervals cover only the choice of test graphs, not the luck of training."


class ModelScores(NamedTuple):
    """One line of the table and of the curves, at one rate."""

    name: str
    """Its column in a table."""
    title: str
    colour: Colour
    clean: Corrupted
    corrupted: Corrupted
    has_mixtures: bool = True
    """Whether it has mixtures of its own, for graphs to lie outside."""


@dataclass(frozen=True, eq=False)
class Results:
    trials: Sequence[Trial]
    """The network, and perhaps a second one beside it."""
    rates: Sequence[float]
    """Those that the curves and the table cover."""
    repaired: bool = False
    """Whether the first network is also repaired."""

    @property
    def run(self) -> RunResult:
        return self.trials[0].run

    @property
    def settings(self) -> CorruptionSettings:
        return self.trials[0].settings

    @property
    def titles(self) -> list[str]:
        """A few words for each network that tell it from the other."""
        specs = [trial.run.spec for trial in self.trials]
        if len(specs) == 1:
            return ["As trained"]
        methods = [spec.method_title for spec in specs]
        backbones = [spec.architecture.title for spec in specs]
        ids = [f"Run {trial.run.id[:6]}" for trial in self.trials]
        return next((names for names in (methods, backbones) if len(set(names)) > 1), ids)

    def computed(self, seconds: float) -> "Results":
        """With only the rates that are known after about that much more work, and at least one."""
        deadline, rates = time.monotonic() + seconds, list[float]()
        for rate in self.rates:
            first, *others = self.trials
            known = first.is_computed(rate, self.repaired)
            if not (known and all(other.is_computed(rate, False) for other in others)):
                if rates and time.monotonic() >= deadline:
                    break
                self.models(rate)
            rates.append(rate)
        return replace(self, rates=rates)

    def models(self, rate: float) -> list[ModelScores]:
        looks: list[tuple[str, Colour]] = [("score", "accent"), ("beside", Category(2))]
        models = [
            ModelScores(name, title, colour, trial.outcome(0.0), trial.outcome(rate))
            for trial, title, (name, colour) in zip(self.trials, self.titles, looks, strict=False)
        ]
        if not self.repaired:
            return models
        repair, trains = self.trials[0].repair(rate), self.settings.trains
        at_zero = self.trials[0].repair(0.0) if trains else repair
        control, title = ("Head refit", "GMM-GDA") if trains else ("Copies alone", "Repaired")
        return [
            *models,
            ModelScores(
                "repaired_control", control, "neutral", at_zero.clean_control, repair.control, False
            ),
            ModelScores("repaired", title, "good", at_zero.clean, repair.repaired, not trains),
        ]

    def record(self, rate: float) -> dict[str, Any]:
        """One rate's numbers, as in the JSON of `gda corruption`."""
        models = {model.name: model for model in self.models(rate)}
        record: dict[str, Any] = {"rate": rate}
        for name, model in models.items():
            record[name] = model.corrupted.score
            if model.has_mixtures:
                key = "outside" if name == "score" else f"{name}_outside"
                record[key] = float(model.corrupted.outside.mean())
            if name.startswith("repaired"):
                record[f"{name}_clean"] = model.clean.score
        for name, control in (("beside", "score"), ("repaired", "repaired_control")):
            if name in models:
                difference = models[name].corrupted.difference(models[control].corrupted)
                interval = difference and difference.interval
                record[f"{name}_interval_95"] = interval and list(interval)
        return record

    @property
    def table(self) -> pd.DataFrame:
        """A row for each rate. An interval has two columns."""
        table = pd.DataFrame([self.record(rate) for rate in self.rates])
        for column in table.filter(like="_interval_95"):
            name = str(column).removesuffix("_interval_95")
            ends = [interval or (None, None) for interval in table.pop(column)]
            table[[f"{name}_low", f"{name}_high"]] = ends
        return table

    def headline(self, rate: float) -> str:
        model, run = self.models(rate)[0], self.run
        before, after = model.clean, model.corrupted
        score = f"{metric_name(run.metric)} on {len(run.split.test):,} test graphs"
        if not rate:
            return (
                f"Without corruption, {score} is {run.task.score_text(after.score, run.metric)}, "
                f"and {after.outside.mean():.0%} lie outside the mixtures."
            )
        return (
            f"With {rate_text(rate)} of the {self.settings.title}, {score} goes from "
            f"{score_text(before.score, run.metric)} to "
            f"{run.task.score_text(after.score, run.metric)}, and the share outside the mixtures "
            f"from {before.outside.mean():.0%} to {after.outside.mean():.0%}."
        )

    def gains(self, rate: float) -> list[str]:
        """Each further model against its control, with the interval."""
        models, sentences = {model.name: model for model in self.models(rate)}, []
        first = models["score"]
        if beside := models.get("beside"):
            change = self.change(beside.corrupted, first.corrupted)
            sentences.append(f"{beside.title} against the first network: {change}.")
        if repaired := models.get("repaired"):
            samples = self.change(repaired.corrupted, models["repaired_control"].corrupted)
            if self.settings.trains:
                sentences.append(f"The samples add {samples} to the head refit.")
            else:
                gain = self.change(repaired.corrupted, first.corrupted)
                cost = self.change(repaired.clean, first.clean)
                sentences.append(repair_sentence(gain, samples, cost))
            sentences += self.trials[0].repair(rate).notices
        return sentences

    def change(self, outcome: Corrupted, control: Corrupted) -> str:
        return difference_text(self.run, outcome.difference(control))


def repair_sentence(gain: str, of_samples: str, on_clean: str) -> str:
    return (
        f"The repair gives {gain}, of which the samples give {of_samples}. On clean graphs it "
        f"gives {on_clean}."
    )


def difference_text(run: RunResult, difference: Estimate | None) -> str:
    """With its 95% interval, as in "+4.2 points (−1.0 to +9.4)"."""
    if difference is None:
        return "an undefined difference"
    mean, interval = difference.mean, difference.interval

    def signed(value: float) -> str:
        if run.task.is_regression:
            return ("+" if value >= 0 else "") + value_text(value, 2)
        return f"{round(100 * value, 1) + 0.0:+.1f}".replace("-", "−")

    unit = f"in {metric_name(run.metric)}" if run.task.is_regression else "points"
    ends = f" ({signed(interval[0])} to {signed(interval[1])})" if interval else ""
    return f"{signed(mean)} {unit}{ends}"
