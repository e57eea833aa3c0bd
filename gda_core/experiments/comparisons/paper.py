"""The experiments of the GMM-GDA paper, as lists of runs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gda_core.errors import BadSetting
from gda_core.experiments.comparisons.published import DATA, PAPER_K, SPLITS
from gda_core.experiments.spec import DataRef, RunSpec
from gda_core.settings import unknown

_AUGMENTERS = ("none", "dropedge", "dropnode", "submix", "g-mixup", "geomix", "gmm")
_DENSITIES = ("gmm", "vbgmm", "kde", "copula", "gan")


@dataclass(frozen=True)
class Experiment:
    title: str
    backbones: tuple[str, ...]
    methods: tuple[str, ...]
    data: tuple[str, ...] = DATA
    budgets: tuple[float, ...] = (0.0,)
    shows: Literal["accuracy", "times", "influence"] = "accuracy"

    def specs(
        self, data: Sequence[str] = (), methods: Sequence[str] = (), split: str = "random"
    ) -> list[RunSpec]:
        """Its cells, or some of them, with the paper's K. Data sets are named but not loaded."""
        if split not in SPLITS:
            raise BadSetting(
                f"The paper uses the split 'random' in its code and 'size' in its text, not "
                f"{split!r}. `gda compare` takes any split."
            )
        wanted = [name for name in methods if name.strip().lower() not in ("none", "head-refit")]
        chosen = _limited("method", self.methods, wanted) if wanted or not methods else ["none"]
        cells = itertools.product(
            _limited("data set", self.data, data), self.backbones, self.budgets, chosen
        )
        found = []
        for name, backbone, budget, method in cells:
            spec = RunSpec(DataRef(name, name, {"source": name})).using(method)
            own = {"k": PAPER_K[backbone][name]} if method in ("gmm", "vbgmm") else {}
            if method == "geomix" and name in ("PROTEINS", "DD"):
                own = {"rank": 40}  # Its authors' value for PROTEINS; they give none for DD.
            found.append(
                spec.updated({"backbone": backbone, "corrupt": budget, "split": split} | own)
            )
        return found


EXPERIMENTS = {
    "gmm-1": Experiment("Table 1: augmenters on GCN", ("gcn",), _AUGMENTERS),
    "gmm-2": Experiment("Table 2: augmenters on GIN", ("gin",), _AUGMENTERS),
    "gmm-3": Experiment(
        "Table 3: corrupted training graphs, on GCN",
        ("gcn",),
        (*_AUGMENTERS[:-1], "noisygnn", "gmm"),
        ("IMDB-BINARY", "IMDB-MULTI", "PROTEINS", "DD"),
        budgets=(0.1, 0.2),
    ),
    "gmm-4": Experiment("Table 4: the configuration model", ("gcn", "gin"), ("configuration",)),
    "gmm-5": Experiment("Table 5: other densities on GCN", ("gcn",), _DENSITIES),
    "gmm-6": Experiment("Table 6: other densities on GIN", ("gin",), _DENSITIES),
    "gmm-7": Experiment(
        "Table 7: times, on GCN",
        ("gcn",),
        _AUGMENTERS,
        ("IMDB-BINARY", "MUTAG", "DD"),
        shows="times",
    ),
    "gmm-figure-2": Experiment(
        "Figure 2: influence of the samples", ("gcn", "gin"), ("gmm",), shows="influence"
    ),
}


def experiment_named(name: str) -> Experiment:
    if (experiment := EXPERIMENTS.get(name.strip().lower())) is None:
        raise unknown("table", name, EXPERIMENTS)
    return experiment


def _limited(kind: str, offered: Sequence[str], wanted: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in offered}
    for name in wanted:
        if name.strip().lower() not in known:
            raise unknown(f"{kind} for this table:", name, offered)
    asked = {name.strip().lower() for name in wanted}
    return [name for key, name in known.items() if key in asked or not asked]
