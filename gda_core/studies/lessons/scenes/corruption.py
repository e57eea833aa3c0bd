"""Lesson 8: corrupted test graphs leave the mixtures, and a repair goes to meet them."""

from functools import lru_cache

from gda_core.studies.corruption import (
    FIRST_RATE,
    CorruptionSettings,
    CorruptionView,
    Results,
    Trial,
    mixture_of,
    rate_text,
)
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.scenes.scene import Scene
from gda_core.training.scores import score_text


@lru_cache(maxsize=8)
def corruption_scene(course: Course, mode: str, repaired: bool) -> Scene:
    trial, run = _trial(course, mode), course.run
    results = Results([trial], trial.settings.rates, repaired)
    clean, corrupted = trial.outcome(0.0), trial.outcome(FIRST_RATE)
    before, after = (score_text(outcome.score, run.metric) for outcome in (clean, corrupted))
    repair = "Switch on Repair, which fits them to corrupted training graphs too."
    if repaired:
        fixed = trial.repair(FIRST_RATE)
        repair = (
            f"Repaired, the score is {score_text(fixed.repaired.score, run.metric)}. The copies "
            f"without any samples give {score_text(fixed.control.score, run.metric)}."
        )
    notices = {
        "The labels stay, the points do not": f"With {rate_text(FIRST_RATE)} of the "
        f"{trial.settings.title}, the score goes from {before} to {after}.",
        "The mixtures notice, without labels": f"{corrupted.outside.mean():.0%} of those graphs "
        f"lie outside them, against {clean.outside.mean():.0%} of the clean ones.",
        "Mixtures cover only what they saw": repair,
    }
    return Scene(CorruptionView(results, results.rates, brief=True).animation(0.0), notices)


@lru_cache(maxsize=4)
def _trial(course: Course, mode: str) -> Trial:
    return Trial.of(course.run, CorruptionSettings(mode=mode), mixture_of(course.run), course.store)
