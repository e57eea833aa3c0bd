"""One run against its control, on the test graphs of its one split."""

from dataclasses import dataclass, replace

import numpy as np

from gda_core.data.task import Regression, censored_errors, values_and_bounds
from gda_core.runs.derived import with_refit
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare.findings import FEWEST_PAIRS, Estimate, Finding, find
from gda_core.studies.compare.paired import accuracy_gain, area_gain, balanced_gain, rmse_gain
from gda_core.studies.compare.plan import control_of, weighted_control
from gda_core.studies.compare.sentences import finding_sentence
from gda_core.studies.compare.wording import in_a_sentence
from gda_core.training.device import device_names
from gda_core.training.scores import UNDEFINED_AUC

ONE_RUN = (
    "The interval covers only the choice of test graphs. It leaves out the luck of training and "
    "of the split, and any settings that were chosen after a look at the test score."
)


@dataclass(frozen=True, eq=False)
class Gain:
    run: RunResult
    control: RunResult

    @property
    def _estimate(self) -> Estimate | None:
        """None where the metric is undefined."""
        test = self.run.split.test
        ours, theirs = self.run.probabilities[test], self.control.probabilities[test]
        if isinstance(task := self.run.task, Regression):
            values, bounds = values_and_bounds(self.run.y[test])
            first, second = (censored_errors(p[:, 0] - values, bounds) for p in (ours, theirs))
            return rmse_gain(first, second, task.unit)
        labels = self.run.labels[test]
        hits = ours.argmax(axis=1) == labels, theirs.argmax(axis=1) == labels
        if self.run.metric == "accuracy":
            return accuracy_gain(*hits)
        if self.run.metric == "balanced_accuracy":
            return balanced_gain(*hits, labels)
        if len(np.unique(labels)) < 2:
            return None
        # As in `Scores`, the mean over both classes: saturated probabilities tie at 1, not at 0.
        one, other = (area_gain(ours[:, c], theirs[:, c], labels == c) for c in (0, 1))
        error = max(one.error, other.error) if one.error and other.error else None
        return Estimate((one.mean + other.mean) / 2, error, one.freedom)

    @property
    def finding(self) -> Finding | None:
        """None where the metric is undefined."""
        return None if (estimate := self._estimate) is None else find(estimate)

    @property
    def sentence(self) -> str:
        ours, theirs = self.run.spec.method_title, self.control.spec.method_title
        if (finding := self.finding) is None:
            return f"{ours} against {theirs} is inconclusive. {UNDEFINED_AUC}"
        metric, graphs = self.run.task.metric_title(self.run.metric), len(self.run.split.test)
        text = finding_sentence(finding, ours, theirs)
        if finding.word == "open":
            text += " More test graphs, or a comparison over folds, could settle it."
        else:
            text = f"In this one run, {text}"
        text += f" The score is {in_a_sentence(metric)} on {graphs:,} test graphs."
        if finding.interval is None:
            each = "" if self.run.metric in ("accuracy", "rmse") else " of each class"
            text += f" An interval needs at least {FEWEST_PAIRS}{each}."
        return text


def missing_control(run: RunResult, store: Store) -> RunSpec | None:
    """The control, if it needs training of its own and is not in the store."""
    control = _control(run, store)
    return control if control and not control.refit and not store.has(control.id) else None


def gains(run: RunResult, store: Store) -> list[Gain]:
    """Against each control that is at hand. Nothing is trained but a head."""
    found = []
    for spec in filter(None, (_control(run, store), weighted_control(run.spec))):
        if spec.refit is not None:
            found.append(Gain(run, with_refit(run, spec.refit)))
        elif store.has(spec.id):
            control = open_run(spec.id, store)
            if np.array_equal(control.split.test, run.split.test):
                found.append(Gain(run, control))
    return found


def _control(run: RunResult, store: Store) -> RunSpec | None:
    """That of a run from a GPU that is not here is trained on the CPU."""
    control = control_of(run.spec)
    if control is None or control.device in device_names() or store.has(control.id):
        return control
    return replace(control, device="cpu")
