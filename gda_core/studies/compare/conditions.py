"""The grid of "When does it help?". It was fixed before any of it was run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gda_core.runs.spec import DataRef, RunSpec
from gda_core.studies.compare.plan import Protocol, method_specs

METHODS = ("gmm", "dropedge", "dropnode", "subgraph", "submix", "m-mixup")
SHARED = {"backbone": "gin", "epochs": 100}
PROTOCOL = Protocol(metric="balanced_accuracy")

_FOLDED = dict.fromkeys(("MUTAG", "PROTEINS", "IMDB-BINARY", "ChEMBL"), "random")
_SHIFTED = {"Motif-base": "base", "PROTEINS": "size", "IMDB-BINARY": "size", "ChEMBL": "scaffold"}
_ON_TEST = {"corrupt": 0.2, "corrupt_target": "test"}


@dataclass(frozen=True)
class Condition:
    title: str
    description: str
    settings: Mapping[str, Any]
    splits: Mapping[str, str] = field(default_factory=lambda: _FOLDED)
    """Its data sets, each with its split."""

    def specs(self) -> list[RunSpec]:
        """With the data sets named, but not loaded."""
        return [
            spec
            for name, split in self.splits.items()
            for spec in method_specs(
                RunSpec(DataRef(name, name, {"source": name})),
                METHODS,
                {**SHARED, "split": split, **self.settings},
            )
        ]


CONDITIONS = {
    "clean": Condition("Clean", "The data as it is.", {}),
    "few": Condition("Few labels", "A tenth of the training graphs.", {"label_share": 0.1}),
    "rare": Condition(
        "A rare class",
        "The smaller class is thinned to a tenth of the larger, except in the test part. GMM-GDA "
        "draws samples until the classes balance.",
        {"rare": 0.1, "gmm.balance": True},
    ),
    "train-damaged": Condition(
        "Training graphs damaged",
        "In each training graph, as many edges as a fifth of its own are removed or added.",
        {"corrupt": 0.2},
    ),
    "test-removed": Condition(
        "Test edges removed",
        "Each test graph loses a fifth of its edges.",
        _ON_TEST | {"corrupt_mode": "remove"},
    ),
    "test-added": Condition(
        "Test edges added",
        "Each test graph gains a fifth more edges.",
        _ON_TEST | {"corrupt_mode": "add"},
    ),
    "shift": Condition(
        "A shift",
        "The test graphs have new bases (Motif), more nodes (PROTEINS, IMDB-BINARY) or new "
        "scaffolds (ChEMBL).",
        {},
        _SHIFTED,
    ),
}
