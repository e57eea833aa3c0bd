"""The experiments of the two papers, as lists of runs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from gda_core.errors import BadSetting
from gda_core.runs.presets import BENCHMARKS
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.settings import unknown
from gda_core.studies.compare.claims import Claim, TimeClaim
from gda_core.studies.compare.published import DATA, PAPER_K, SPLITS

_AUGMENTERS = ("none", "dropedge", "dropnode", "submix", "g-mixup", "geomix", "gmm")
_AGAINST_SHIFT: tuple[str, ...] = ("none", "irm", "groupdro", "vrex", "dir", "cal", "gsat")
_AGAINST_SHIFT += ("ood-gnn", "stablegnn", "ciga", "disc")
_SHIFT_AUGMENTERS = ("dropedge", "grea", "flag", "m-mixup", "g-mixup")
_DENSITIES = ("gmm", "vbgmm", "kde", "copula", "gan")

_RIVALS = _AUGMENTERS[1:-1]
_AUGMENTER_CLAIMS = (
    Claim("GMM-GDA improves on plain training.", "gmm"),
    Claim("Its samples help, beyond the refit of the head.", "gmm", ("head-refit",)),
    Claim("It beats the other augmenters.", "gmm", _RIVALS),
)
_CORRUPTION_CLAIMS = (
    Claim("GMM-GDA makes training robust to corrupted graphs.", "gmm"),
    Claim("It is more robust than the other augmenters.", "gmm", (*_RIVALS, "noisygnn")),
)
_DENSITY_CLAIMS = (
    Claim("A mixture fitted by EM beats the other densities.", "gmm", _DENSITIES[1:]),
)


@dataclass(frozen=True)
class Experiment:
    title: str
    backbones: tuple[str, ...]
    methods: tuple[str, ...]
    data: tuple[str, ...] = DATA
    budgets: tuple[float, ...] = (0.0,)
    shows: Literal["accuracy", "times", "influence"] = "accuracy"
    claims: tuple[Claim, ...] = ()
    subject: ClassVar[str] = "gmm"
    """The file of `shipped/` that holds its scores."""

    def specs(
        self,
        data: Sequence[str] = (),
        methods: Sequence[str] = (),
        split: str = "random",
        preset: str = "quick",
    ) -> list[RunSpec]:
        """Its cells, or some of them, with the paper's K. Data sets are named but not loaded."""
        if preset != "quick":
            raise BadSetting("Only aia-1 has presets. This table always runs at its full size.")
        if split not in SPLITS:
            raise BadSetting(
                f"The paper uses the split 'random' in its code and 'size' in its text, not "
                f"{split!r}. `gda compare` takes any split."
            )
        chosen = self._methods(methods)
        cells = itertools.product(
            limited("data set", self.data, data), self.backbones, self.budgets, chosen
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

    def repeats(self, preset: str) -> dict[str, Any]:
        """Its metric, folds and seeds, where they are not those of any comparison."""
        once = {"folds": 1, "seeds": 1} if self.shows == "influence" else {}
        return {"metric": "accuracy", **once}

    def source_of(self, column: str, preset: str) -> str:
        """The built-in data set behind one of `data`."""
        return column

    def _methods(self, methods: Sequence[str]) -> list[str]:
        wanted = [name for name in methods if name.strip().lower() not in ("none", "head-refit")]
        return limited("method", self.methods, wanted) if wanted or not methods else ["none"]


@dataclass(frozen=True)
class ShiftExperiment(Experiment):
    """Its `data` are benchmarks. A data set's name stands for all of its shifts."""

    subject = "aia"
    quick_seeds: int = 3

    def specs(
        self,
        data: Sequence[str] = (),
        methods: Sequence[str] = (),
        split: str = "random",
        preset: str = "quick",
    ) -> list[RunSpec]:
        if split != "random":
            raise BadSetting(
                f"Each column of aia-1 has its own split. Choose columns with --data: "
                f"{', '.join(self.data)}."
            )
        named = [
            column
            for name in data
            for column in [c for c in self.data if c.startswith(f"{name.lower()}-")] or [name]
        ]
        cells = itertools.product(limited("column", self.data, named), self._methods(methods))
        return [BENCHMARKS[column].spec(method, preset) for column, method in cells]

    def repeats(self, preset: str) -> dict[str, int]:
        return {"seeds": self.quick_seeds if preset == "quick" else 10}

    def source_of(self, column: str, preset: str) -> str:
        return BENCHMARKS[column].source(preset)["source"]


EXPERIMENTS = {
    "gmm-1": Experiment(
        "Table 1: augmenters on GCN", ("gcn",), _AUGMENTERS, claims=_AUGMENTER_CLAIMS
    ),
    "gmm-2": Experiment(
        "Table 2: augmenters on GIN", ("gin",), _AUGMENTERS, claims=_AUGMENTER_CLAIMS
    ),
    "gmm-3": Experiment(
        "Table 3: corrupted training graphs, on GCN",
        ("gcn",),
        (*_AUGMENTERS[:-1], "noisygnn", "gmm"),
        ("IMDB-BINARY", "IMDB-MULTI", "PROTEINS", "DD"),
        budgets=(0.1, 0.2),
        claims=_CORRUPTION_CLAIMS,
    ),
    "gmm-4": Experiment(
        "Table 4: the configuration model",
        ("gcn", "gin"),
        ("configuration",),
        claims=(Claim("The configuration model improves on plain training.", "configuration"),),
    ),
    "gmm-5": Experiment(
        "Table 5: other densities on GCN", ("gcn",), _DENSITIES, claims=_DENSITY_CLAIMS
    ),
    "gmm-6": Experiment(
        "Table 6: other densities on GIN", ("gin",), _DENSITIES, claims=_DENSITY_CLAIMS
    ),
    "gmm-7": Experiment(
        "Table 7: times, on GCN",
        ("gcn",),
        _AUGMENTERS,
        ("IMDB-BINARY", "MUTAG", "DD"),
        shows="times",
        claims=(TimeClaim("GMM-GDA takes less time than the other augmenters.", "gmm", _RIVALS),),
    ),
    "gmm-figure-2": Experiment(
        "Figure 2: influence of the samples", ("gcn", "gin"), ("gmm",), shows="influence"
    ),
    "aia-1": ShiftExperiment(
        "AIA's table: covariate shift",
        ("gin-bn",),
        (
            *_AGAINST_SHIFT,
            *_SHIFT_AUGMENTERS,
            "aia",
            "gmm",
            "aia+gmm",
        ),
        tuple(name for name, benchmark in BENCHMARKS.items() if benchmark.published),
        claims=(
            Claim("AIA improves on plain training under a shift.", "aia"),
            Claim("It beats the other methods.", "aia", (*_AGAINST_SHIFT[1:], *_SHIFT_AUGMENTERS)),
        ),
    ),
    "aia-ten-seeds": ShiftExperiment(
        "AIA's table: four methods on Motif, with ten seeds",
        ("gin-bn",),
        ("none", "dropedge", "m-mixup", "aia", "gmm"),
        ("motif-base", "motif-size"),
        claims=(
            Claim("AIA improves on plain training under a shift.", "aia"),
            Claim("It beats DropEdge and M-Mixup.", "aia", ("dropedge", "m-mixup")),
        ),
        quick_seeds=10,
    ),
}


def limited(kind: str, offered: Sequence[str], wanted: Sequence[str]) -> list[str]:
    known = {name.lower(): name for name in offered}
    for name in wanted:
        if name.strip().lower() not in known:
            raise unknown(f"{kind} for this table:", name, offered)
    asked = {name.strip().lower() for name in wanted}
    return [name for key, name in known.items() if key in asked or not asked]
