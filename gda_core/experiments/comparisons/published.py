"""The figures that the GMM-GDA paper reports, and when one may stand beside ours."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gda_core.experiments.spec import GROUPS, RunSpec

CREDIT = (
    "Published figures are from Abbahaddou, Malliaros, Lutzeyer, Aboussalah and Vazirgiannis, "
    "“Gaussian Mixture Models Based Augmentation Enhances GNN Generalization”."
)
DATA = ("IMDB-BINARY", "IMDB-MULTI", "MUTAG", "PROTEINS", "DD")
PAPER_K = {
    "gcn": dict(zip(DATA, (40, 50, 10, 10, 2), strict=True)),
    "gin": dict(zip(DATA, (50, 5, 2, 2, 50), strict=True)),
}
SPLITS = ("random", "size")
"""The authors' code uses ten folds, and their text names a size split."""

_TIMED = ("IMDB-BINARY", "MUTAG", "DD")
_SECONDS = {
    "none": ((None, 766), (None, 99), (None, 428)),
    "gmm": ((2.87, 774), (0.51, 102), (3.25, 438)),
    "dropedge": ((0.02, 892), (0.01, 597), (0.01, 3037)),
    "dropnode": ((0.01, 885), (0.02, 804), (0.01, 3325)),
    "g-mixup": ((0.74, 149), (0.11, 28), (4.26, 178)),
    "geomix": ((2344, 89), (74, 102), (1005, 123)),
}
"""Table 7: augmenting and training, on an RTX A6000."""


@dataclass(frozen=True)
class Published:
    """An accuracy, as a fraction."""

    mean: float
    deviation: float
    table: int


def published_score(spec: RunSpec) -> Published | None:
    """The paper's accuracy, if the data, model, training and corruption are those of the paper.

    The method's own settings may differ, since the paper tunes them and states few.
    """
    changed = {name for group in GROUPS for name in getattr(spec, group).changed()}
    if changed - {"backbone", "corrupt", "split", "fold", "seed", "split_seed"}:
        return None
    if spec.split.split not in SPLITS or spec.data.origin != {"source": spec.data.name}:
        return None
    key = spec.data.name, spec.architecture.backbone, spec.method_name, spec.corruption.corrupt
    return _scores().get(key)


def published_seconds(spec: RunSpec) -> tuple[float | None, float | None]:
    """The paper's times for augmenting and for training."""
    if spec.method_name not in _SECONDS or spec.data.name not in _TIMED:
        return None, None
    return _SECONDS[spec.method_name][_TIMED.index(spec.data.name)]


@cache
def _scores() -> dict[tuple[str, str, str, float], Published]:
    found: dict[tuple[str, str, str, float], Published] = {}
    text = files(__package__).joinpath("published.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        key = row["dataset"], row["backbone"], row["method"], float(row["corruption"])
        mean, deviation = (round(float(row[n]) / 100, 4) for n in ("mean_percent", "std_percent"))
        found.setdefault(key, Published(mean, deviation, int(row["table"])))
    return found
