"""The figures that the two papers report, and when one may stand beside ours."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gda_core.runs.presets import benchmark_of
from gda_core.runs.spec import GROUPS, RunSpec

CREDIT = (
    "Published figures are from Abbahaddou, Malliaros, Lutzeyer, Aboussalah and Vazirgiannis, "
    "“Gaussian Mixture Models Based Augmentation Enhances GNN Generalization”."
)
AIA_CREDIT = (
    "Published figures are from Sui et al., 2023, on Adversarial Invariant Augmentation (AIA). "
    "They are means of ten runs at full size, so quick runs stand beside them only as a guide."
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
    """A score, as a fraction."""

    mean: float
    deviation: float
    table: int


def published_metric(spec: RunSpec) -> str:
    """The metric of the papers' tables on this data."""
    shifted = benchmark_of(spec)
    return "roc_auc" if shifted and shifted.family in ("BBBP", "HIV") else "accuracy"


def published_score(spec: RunSpec, metric: str = "auto") -> Published | None:
    """A paper's score, if the data, model, training and corruption are those of that paper.

    The method's own settings may differ, since the papers tune them and state few.
    """
    if metric not in ("auto", published_metric(spec)):
        return None
    if (shifted := benchmark_of(spec)) is not None:
        return _aia_scores().get((shifted.family, shifted.shift, spec.method_name))
    changed = {name for group in GROUPS for name in getattr(spec, group).changed()}
    if changed - {"backbone", "corrupt", "split", "fold", "seed", "split_seed"}:
        return None
    if spec.split.split not in SPLITS or spec.data.origin != {"source": spec.data.name}:
        return None
    key = spec.data.name, spec.architecture.backbone, spec.method_name, spec.corruption.corrupt
    return _scores().get(key)


def credit(spec: RunSpec) -> str:
    return CREDIT if benchmark_of(spec) is None else AIA_CREDIT


def authors(spec: RunSpec) -> str:
    """The short form of `credit`."""
    return "Abbahaddou et al." if benchmark_of(spec) is None else "Sui et al."


def published_seconds(spec: RunSpec) -> tuple[float | None, float | None]:
    """The paper's times for augmenting and for training."""
    if spec.method_name not in _SECONDS or spec.data.name not in _TIMED:
        return None, None
    return _SECONDS[spec.method_name][_TIMED.index(spec.data.name)]


@cache
def _scores() -> dict[tuple[str, str, str, float], Published]:
    found: dict[tuple[str, str, str, float], Published] = {}
    for row, score in _rows("published.csv"):
        key = row["dataset"], row["backbone"], row["method"], float(row["corruption"])
        found.setdefault(key, score)
    return found


@cache
def _aia_scores() -> dict[tuple[str, str, str], Published]:
    rows = _rows("published_aia.csv")
    return {(row["dataset"], row["shift"], row["method"]): score for row, score in rows}


def _rows(name: str) -> Iterator[tuple[dict[str, str], Published]]:
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        mean, deviation = (round(float(row[n]) / 100, 4) for n in ("mean_percent", "std_percent"))
        yield row, Published(mean, deviation, int(row.get("table", 1)))
