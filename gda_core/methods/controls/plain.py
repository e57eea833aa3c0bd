"""Ordinary training."""

from dataclasses import dataclass

from gda_core.data import TASKS
from gda_core.methods.base import NetworkMethod


@dataclass(frozen=True)
class NoAugmentation(NetworkMethod):
    name = "none"
    title = "No augmentation"
    summary = (
        "The backbone is trained on the training graphs as they are. "
        "The best epoch on the validation graphs is kept. "
        "It is the control for every method that changes the graphs or the training."
    )
    control, tasks = True, TASKS
