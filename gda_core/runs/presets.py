"""The seven shifts of AIA's table, and the two sizes at which they can be run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gda_core.runs.baseline import STRONG_BASELINE
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.settings import unknown

PRESETS = ("quick", "paper")
STRONG = "strong"
"""The preset that is the strong baseline, on any data."""
PAPER_GRAPHS = 30_000
"""Of Motif. The quick preset has a tenth."""
HELD_IN = 0.1

_SHARED = {
    "backbone": "gin-bn",
    "depth": 4,
    "dropout": 0.0,
    "weight_decay": 5e-6,
    "select": "score",
    "aia.adversary_weight": 0.5,
}
_QUICK = {
    "width": 32,
    "epochs": 60,
    "batch_size": 128,
    "waiting": 0.5,
    "learning_rate": 0.003,
    "schedule": "cosine",
}
_PAPER = {"node_dropout": 0.5, "epochs": 100, "batch_size": 32, "learning_rate": 0.001}

_GOOD_NAMES = (
    "irm.penalty",
    "groupdro.tilt",
    "vrex.penalty",
    "dir.causal_share",
    "dir.penalty",
    "gsat.prior",
    "gsat.interval",
    "ciga.causal_share",
    "ciga.contrast",
    "ciga.remainder",
)
_GOOD = {
    "motif-base": (1, 0.001, 100, 0.7, 0.01, 0.5, 20, 0.8, 1, 2),
    "motif-size": (0.1, 0.1, 1, 0.8, 0.01, 0.7, 20, 0.3, 0.5, 1),
    "cmnist": (0.1, 0.1, 10, 0.6, 0.1, 0.7, 10, 0.6, 1, 0.5),
    "scaffold": (0.1, 0.1, 1000, 0.8, 0.01, 0.5, 20, 0.8, 4, 1),
    "size": (0.1, 0.01, 1, 0.4, 0.01, 0.5, 10, 0.8, 32, 2),
}
"""What the GOOD benchmark tuned. It lacks BBBP, which takes HIV's values."""

_MOLECULES = {"aia.edge_target": 1.0, "aia.stable_weight": 0.5}
_METHODS = {
    "Motif": {},
    "CMNIST": {},
    "BBBP": _MOLECULES | {"aia.gamma": 0.5, "aia.adversary_rate": 0.001},
    "HIV": _MOLECULES | {"aia.gamma": 1.5, "aia.adversary_rate": 0.01, "aia.stable_share": 0.1},
}
_METHODS["BBBP"] |= {"grea.rationale_share": 0.2}
_METHODS["HIV"] |= {"grea.rationale_share": 0.1}
_SHORT_VREX = {"vrex.penalty": 1}
"""The best power of ten on validation graphs. Under GOOD's, a short run cannot fit its data."""
_SHORT_AIA = {
    "aia.stable_share": 0.25,
    "aia.mask_layers": 3,
    "aia.masked_readout": True,
    "aia.adversary_weight": 5.0,
    "aia.adversary_rate": 0.001,
}
"""Chosen on validation graphs: the stable mask finds the motif, and the attack keeps its size."""
_SIZES: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {
        "Motif": _SHORT_VREX | _SHORT_AIA,
        "CMNIST": {"epochs": 24},
        "BBBP": _SHORT_VREX | {"epochs": 40},
        "HIV": {"epochs": 24, "label_share": 0.15},
    },
    "paper": {
        "Motif": {"width": 300, "schedule": "cosine", "waiting": 0.7},
        "CMNIST": {"width": 300, "schedule": "constant", "waiting": 0.1},
        "BBBP": {"width": 64, "schedule": "cosine"},
        "HIV": {"width": 128, "schedule": "constant", "learning_rate": 0.01},
    },
}


@dataclass(frozen=True)
class Benchmark:
    """A data set with a shift."""

    family: str
    shift: str
    """As the paper names it."""
    split: Mapping[str, Any]
    subsample: str = ""
    """What the quick preset trains on, where that is not all."""
    published: bool = field(default=True, kw_only=True)

    @property
    def name(self) -> str:
        return f"{self.family}-{self.shift}".lower()

    @property
    def title(self) -> str:
        return f"{self.family} {self.shift}"

    def source(self, preset: str) -> dict[str, str]:
        """How its data is loaded. The quick preset does without CMNIST's large download."""
        if self.family == "Motif":
            size = {"graphs": str(PAPER_GRAPHS)} if preset == "paper" else {}
            return {"source": f"Motif-{self.shift}"} | size
        stand_in = self.family == "CMNIST" and preset == "quick"
        return {"source": "CMNIST-stand-in" if stand_in else self.family}

    def settings(self, preset: str) -> dict[str, Any]:
        """Those of the split, the network and the training, and of every method as METHOD.NAME."""
        if preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        tuned = _GOOD.get(self.name) or _GOOD.get(self.family.lower()) or _GOOD.get(self.shift)
        return {
            **self.split,
            **_SHARED,
            **(_QUICK if preset == "quick" else _PAPER),
            **dict(zip(_GOOD_NAMES, tuned or _GOOD["motif-base"], strict=True)),
            **_METHODS[self.family],
            **_SIZES[preset][self.family],
        }

    def spec(self, method: str, preset: str = "quick") -> RunSpec:
        """With the data set named, but not loaded."""
        origin = self.source(preset)
        spec = RunSpec(DataRef(origin["source"], origin["source"], origin)).using(method)
        return spec.updated(accepted([spec], self.settings(preset)))


_GOOD_RULE = {"split_rule": "good", "held_in": HELD_IN}
BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        Benchmark("Motif", "base", {"split": "base"}, "10%"),
        Benchmark("Motif", "size", {"split": "size"}, "10%"),
        Benchmark("Motif", "correlation", {"split": "correlation"}, published=False),
        Benchmark("CMNIST", "color", {"split": "color"}, "stand-in"),
        Benchmark("BBBP", "scaffold", {"split": "scaffold"}),
        Benchmark("BBBP", "size", {"split": "size-reversed", "split_rule": "pooled"}),
        Benchmark("HIV", "scaffold", {"split": "scaffold"} | _GOOD_RULE, "15%"),
        Benchmark("HIV", "size", {"split": "size-reversed"} | _GOOD_RULE, "15%"),
    )
}


def accepted(specs: Iterable[RunSpec], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that at least one of the runs has."""
    runs = list(specs)
    return {key: value for key, value in settings.items() if any(r.accepts(key) for r in runs)}


def benchmark_for(data: DataRef, split: str) -> Benchmark | None:
    family = data.origin.get("source", "").partition("-")[0]
    found = (b for b in BENCHMARKS.values() if (b.family, b.split["split"]) == (family, split))
    return next(found, None)


def benchmark_of(spec: RunSpec) -> Benchmark | None:
    """The benchmark that a run follows in its data, its split and its way of choosing the epoch."""
    found = benchmark_for(spec.data, spec.split.split)
    if found is None or (spec.architecture.backbone, spec.training.select) != ("gin-bn", "score"):
        return None
    same_rule = found.split.get("split_rule", "usual") == spec.split.split_rule
    return found if same_rule and not spec.corruption.corrupt else None


def data_title(spec: RunSpec) -> str:
    """The data set's name or, for a benchmark, its title with any subsample."""
    if (found := benchmark_of(spec)) is None:
        return spec.data.name
    quick = spec.data.origin == found.source("quick") and found.subsample
    if found.family == "HIV":
        quick = spec.split.label_share < 1 and f"{spec.split.label_share:.0%}"
    return f"{found.title} ({quick})" if quick else found.title


def preset_settings(preset: str, data: DataRef, split: str, molecules: bool) -> dict[str, Any]:
    """A benchmark's settings or, for other data, those of the most alike one less its split."""
    if preset == STRONG:
        return dict(STRONG_BASELINE)
    if preset not in PRESETS:
        raise unknown("preset", preset, [STRONG, *PRESETS])
    if (found := benchmark_for(data, split)) is not None:
        return found.settings(preset)
    alike = BENCHMARKS["bbbp-scaffold" if molecules else "motif-base"]
    return {key: value for key, value in alike.settings(preset).items() if key not in alike.split}
