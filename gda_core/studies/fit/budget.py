"""What a search tries, and how much of it fits in the time.

Sizes follow from the data and the budget, and not from a clock, so a search can be repeated.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.methods.base import NetworkMethod
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.methods.model.mmixup import ManifoldMixup
from gda_core.notices import Notice, Option
from gda_core.runs.baseline import STRONG_BASELINE
from gda_core.settings import Settings, setting
from gda_core.studies.predict.descriptors import QUICK_DESCRIPTORS, descriptor_names
from gda_core.studies.predict.members import MOST_SUPPORT

_SECONDS = {
    "graph": 2e-4,
    "molecule": 2e-3,
    "atom": 4e-4,
    "tree": 2e-5,
    "batch": 5e-3,
    "node": 3e-6,
}
"""On one core: to deal any graph into folds and describe it quickly, the same for a molecule, to
describe an atom fully, a tree per graph, and an epoch per batch and per node."""
FEWEST_TREES = 10
_SET_UP_EPOCHS = 2
"""Packing a fold, embedding every graph and refitting the head take as long as so many epochs."""


@dataclass(frozen=True)
class FitSettings(Settings):
    minutes: float = setting(
        3.0, low=0.1, high=600.0, cap=3, help="The time that the search may take, on two cores."
    )
    folds: int = setting(
        5, low=3, high=10, advanced=True, help="Of the cross-validation that picks the winner."
    )
    seed: int = setting(0, low=0, high=2**31 - 1, advanced=True, help="Sets every draw.")


@dataclass(frozen=True)
class Budget:
    descriptors: tuple[str, ...]
    trees: int
    support: int
    """The most graphs that the kernel model learns from."""
    network: Mapping[str, Any]
    """The settings of its runs."""
    network_seconds: float
    """About how long one kind of network takes, over all folds."""
    augmenter: NetworkMethod
    nested: bool
    """Whether the time also allows training without each pair of folds."""

    @classmethod
    def of(cls, graphs: GraphSet, settings: FitSettings) -> "Budget":
        seconds, count, nodes = 60 * settings.minutes, len(graphs), graphs.topology.n_nodes
        each = _SECONDS["graph" if graphs.smiles is None else "molecule"]
        least = 1.7 * count * (each + FEWEST_TREES * _SECONDS["tree"] * settings.folds)
        if least > seconds:
            template = "A search on {count:,} graphs needs more time. Give it {minutes} or more."
            minutes = Option("minutes", f"{math.ceil(least / 6) / 10:g}")
            raise BadSetting(Notice("too-few-minutes", template, count=count, minutes=minutes))
        descriptors: tuple[str, ...] = ()
        if graphs.smiles is not None:
            in_time = _SECONDS["atom"] * nodes < 0.3 * seconds
            descriptors = descriptor_names() if in_time else QUICK_DESCRIPTORS
        rounds = settings.folds - 1  # How often each graph is trained on.
        tree = _SECONDS["tree"] * count * (rounds + 1)
        trees = int(np.clip(0.15 * seconds / tree, FEWEST_TREES, 300))
        epoch = _SECONDS["batch"] * count / STRONG_BASELINE["batch_size"] + _SECONDS["node"] * nodes
        epochs = int(np.clip(0.2 * seconds / (rounds * epoch), 2, STRONG_BASELINE["epochs"]))
        network = (epochs + _SET_UP_EPOCHS) * rounds * epoch
        return cls(
            descriptors,
            trees,
            int(np.clip(500 * (seconds / settings.folds) ** 0.5, 500, MOST_SUPPORT)),
            STRONG_BASELINE | {"epochs": epochs, "seed": settings.seed},
            network,
            # A molecule without one of its bonds is another molecule.
            DropEdge(rate=0.1) if graphs.smiles is None else ManifoldMixup(),
            # All pairs take (folds - 2) / 2 times as long as the folds do.
            nested=(trees * tree + 2 * network) * settings.folds / 2 < 0.6 * seconds,
        )
