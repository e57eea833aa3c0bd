"""The fall of the score, and the repair, over a comparison's folds."""

import math
from collections.abc import Sequence

import numpy as np

from gda_core.runs.result import RunResult
from gda_core.studies.compare import Comparison
from gda_core.studies.compare.findings import Estimate, standard_error
from gda_core.studies.corruption.results import difference_text, repair_sentence
from gda_core.studies.corruption.settings import rate_text
from gda_core.studies.corruption.trials import Trial
from gda_core.training.scores import metric_name


def fall_over_folds(comparison: Comparison, run: RunResult, rate: float) -> str:
    """What the rate costs the run's method, or nothing until both ends have scores."""
    own = [row for row in comparison.rows if row.entry.name == run.spec.encoder.method_name]
    clean, corrupted = (
        next(row for row in own if row.spec.corruption.corrupt == one) for one in (0, rate)
    )
    if not (rate and clean.measured and corrupted.measured):
        return ""
    change = comparison.design.difference([(corrupted.measured, clean.measured)])
    return (
        f"At {rate_text(rate)}, {metric_name(clean.metric.name)} goes from "
        f"{clean.metric.text(clean.mean)} to {clean.metric.text(corrupted.mean)}: "
        f"{difference_text(run, change)}."
    )


def repair_over_folds(trial: Trial, runs: Sequence[RunResult], rate: float) -> str:
    """`runs` are the trial's network, trained on each fold or, on a fixed split, with each seed."""
    scores = []
    for run in runs:
        own = Trial.of(run, trial.settings, trial.mixture, trial.store)
        repair = own.repair(rate)
        outcomes = repair.repaired, repair.clean, own.outcome(rate), repair.control, own.outcome(0)
        scores.append([outcome.score for outcome in outcomes])
    repaired, clean, before, control, clean_before = np.array(scores, dtype=np.float64).T
    split = runs[0].split
    overlap = len(split.test) / len(split.train) if trial.run.spec.split.has_folds else 0.0
    step = 0.0 if trial.run.task.is_regression else 1 / len(split.test)

    def change(differences: np.ndarray) -> str:
        if not (known := differences[np.isfinite(differences)].tolist()):
            return difference_text(trial.run, None)
        error = standard_error(known, overlap, step)
        estimate = Estimate(float(np.mean(known)), error, len(known) - 1, (-math.inf, math.inf))
        return difference_text(trial.run, estimate)

    changes = repaired - before, repaired - control, clean - clean_before
    return repair_sentence(*map(change, changes))
