"""The grid of "When does it help?". It was fixed before any of it was run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gda_core.data.splits import DEFAULT_SPLIT
from gda_core.errors import BadSetting
from gda_core.runs.presets import accepted
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.studies.compare.paper import Experiment, limited

GRID = "when-it-helps"
EPOCHS = 100

_DATA = ("MUTAG", "PROTEINS", "IMDB-BINARY", "ChEMBL")
_ON_TEST = {"corrupt": 0.2, "corrupt_target": "test"}


@dataclass(frozen=True, kw_only=True)
class Condition(Experiment):
    """One column of the grid."""

    phrase: str
    """To follow "Augmentation helps"."""
    description: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    splits: tuple[str, ...] = (DEFAULT_SPLIT,) * len(_DATA)
    """One for each data set."""
    backbones: tuple[str, ...] = ("gin",)
    methods: tuple[str, ...] = ("gmm", "dropedge", "dropnode", "subgraph", "submix", "m-mixup")
    data: tuple[str, ...] = _DATA
    subject = "conditions"

    def specs(
        self,
        data: Sequence[str] = (),
        methods: Sequence[str] = (),
        split: str = "random",
        preset: str = "quick",
    ) -> list[RunSpec]:
        if (split, preset) != ("random", "quick"):
            raise BadSetting("This grid is fixed, so it takes no other split and no preset.")
        splits = dict(zip(self.data, self.splits, strict=True))
        found = []
        for name in limited("data set", self.data, data):
            settings = {"backbone": self.backbones[0], "epochs": EPOCHS, "split": splits[name]}
            base = RunSpec(DataRef(name, name, {"source": name})).updated(settings)
            specs = [base.using(method) for method in self._methods(methods)]
            found += [spec.updated(accepted([spec], self.settings)) for spec in specs]
        return found

    def repeats(self, preset: str) -> dict[str, Any]:
        return {"metric": "balanced_accuracy"}


CONDITIONS = {
    "when-clean": Condition("Clean data", phrase="on clean data", description="The data as it is."),
    "when-few": Condition(
        "Few labels",
        phrase="with few labels",
        description="A tenth of the training graphs.",
        settings={"label_share": 0.1},
    ),
    "when-rare": Condition(
        "Rare class",
        phrase="with a rare class",
        description="The smaller class is thinned to a tenth of the larger, except in the test "
        "part. GMM-GDA draws samples until the classes balance.",
        settings={"rare": 0.1, "gmm.balance": True},
    ),
    "when-train-damaged": Condition(
        "Damaged training",
        phrase="with damaged training graphs",
        description="Each training graph has edges removed or added, a fifth of its own in number.",
        settings={"corrupt": 0.2},
    ),
    "when-test-removed": Condition(
        "Test edges removed",
        phrase="when test graphs lose edges",
        description="Each test graph loses a fifth of its edges.",
        settings=_ON_TEST | {"corrupt_mode": "remove"},
    ),
    "when-test-added": Condition(
        "Test edges added",
        phrase="when test graphs gain edges",
        description="Each test graph gains a fifth more edges.",
        settings=_ON_TEST | {"corrupt_mode": "add"},
    ),
    "when-shifted": Condition(
        "Shift",
        phrase="under a shift",
        description="The test graphs have new bases (Motif), more nodes (PROTEINS, IMDB-BINARY) "
        "or new scaffolds (ChEMBL).",
        data=("Motif-base", *_DATA[1:]),
        splits=("base", "size", "size", "scaffold"),
    ),
}
