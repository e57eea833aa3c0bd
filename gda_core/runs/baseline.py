"""Two networks that several features share, as settings of a run."""

from typing import Any

STRONG_BASELINE: dict[str, Any] = {
    "backbone": "graphconv",
    "depth": 3,
    "width": 64,
    "dropout": 0.0,
    "epochs": 60,
    "learning_rate": 0.003,
    "batch_size": 64,
    "weight_decay": 0.0,
    "schedule": "cosine",
    "waiting": 0.95,  # The rate has nearly reached zero by then, so one of the last epochs is kept.
}
"""The network that `gda fit` trains."""

DEMO: dict[str, Any] = {"backbone": "gin", "learning_rate": 0.001, "schedule": "cosine"}
"""The run that Start opens. Of eight schedules, it had the steadiest validation curve on MUTAG."""
