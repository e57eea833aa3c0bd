"""What AIA's mask needs to find the motif: `python -m benchmarks.aia`.

Each variant changes one thing, in the paper's design or in our quick preset. The table scores
in-distribution validation graphs. Only the preset is then scored on in-distribution test graphs.
"""

import argparse
from statistics import fmean
from typing import Any

import gda_core as gda
from gda_core.runs.prepared import stored_graphs
from gda_core.studies.shift.snapshots import RunMasks

PAPER = {"stable_share": 0.5, "mask_layers": 2, "masked_readout": False}
VARIANTS: dict[str, dict[str, Any]] = {
    "The paper's design": PAPER,
    "with width 64": PAPER | {"width": 64},
    "with 120 epochs": PAPER | {"epochs": 120},
    "with a stable share of 0.25": PAPER | {"stable_share": 0.25},
    "with no unmasked layers": PAPER | {"unmasked_layers": 0},
    "with one batch norm only (`gin`)": PAPER | {"backbone": "gin"},
    "The quick preset": {},
    "with an unmasked readout": {"masked_readout": False},
    "with a stable share of 0.5": {"stable_share": 0.5},
    "with two mask layers": {"mask_layers": 2},
}


def measure(settings: dict[str, Any], seed: int, part: str) -> tuple[float, float, float, float]:
    """The accuracy, the stable mask's AUC on nodes and on edges, and the seconds of training."""
    run = gda.run("Motif-base", "aia", split="base", preset="quick", seed=seed, **settings)
    graphs = stored_graphs(gda.Store.default(), run.spec.data.fingerprint)
    auc = RunMasks(run, graphs).auc(part=part)["stable"]
    return run.scores(part).accuracy, auc["nodes"], auc["edges"], run.seconds["train"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    print("| | Accuracy | AUC, nodes | AUC, edges | Seconds |\n|---|--:|--:|--:|--:|")
    rows = [(name, settings, "id_validation") for name, settings in VARIANTS.items()]
    for name, settings, part in [*rows, ("The quick preset, on test graphs", {}, "id_test")]:
        found = [measure(settings, seed, part) for seed in seeds]
        accuracy, *areas, seconds = zip(*found, strict=True)
        cells = [f"{fmean(auc):.2f} ({min(auc):.2f} to {max(auc):.2f})" for auc in areas]
        row = [name, f"{fmean(accuracy):.1%}", *cells, f"{fmean(seconds):.0f}"]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
