"""What AIA's parts do: `python -m benchmarks.aia adversary`, `ablation` or `defaults`.

Under the quick preset, `adversary` shows that it makes new graphs on Motif base, and `ablation`
takes AIA apart on Motif size. `defaults` shows how well the adversary keeps to its targets without
a preset, by training and validation graphs alone.
"""

import argparse
from itertools import pairwise, product
from statistics import fmean
from typing import Any

import gda_core as gda
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.api import on_data
from gda_core.runs.prepared import graphs_of
from gda_core.runs.presets import BENCHMARKS
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare import Comparison, Plan, Protocol, amount, ours_text
from gda_core.studies.shift import FOR_AUGMENTERS, RunMasks, ShiftStudy

STEPS = {
    "A stable mask": {"adversary": False, "masked_readout": False},
    "and the masked readout": {"adversary": False},
    "and the adversary: AIA": {},
}
WITHOUT_PRESET = (
    ("MUTAG", "gcn", 100),
    ("MUTAG", "gin", 100),
    ("MUTAG", "gin-bn", 60),
    ("PROTEINS", "gin", 15),
    ("ChEMBL", "gin", 15),
)
"""Data sets, backbones and epochs."""


def preset(benchmark: str, store: Store) -> RunSpec:
    spec = BENCHMARKS[benchmark].spec("aia")
    return on_data(spec, gda.load(spec.data.name), store)


def masks(spec: RunSpec, store: Store) -> RunMasks:
    run = execute(spec, store)
    return RunMasks(run, graphs_of(run, store))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def adversary(store: Store, seeds: int) -> None:
    print_row("Seed", "Edges", "Deviation in a graph", "Nodes", "GCS", "Without shift")
    print_row(*["--:"] * 6)
    for seed in range(seeds):
        spec = preset("motif-base", store).updated({"seed": seed})
        found = masks(spec, store).adversary
        shift = ShiftStudy(spec, FOR_AUGMENTERS).compute(store).shift
        assert found is not None
        numbers = found.edges, found.edge_deviation, found.nodes, shift.gcs, shift.gcs_without_shift
        print_row(seed, *(f"{number:.2f}" for number in numbers))


def ablation(store: Store, seeds: int) -> None:
    specs = [preset("motif-size", store).updated(changes) for changes in STEPS.values()]
    plan = Plan.of(specs, Protocol(seeds=seeds))
    for spec in plan.specs():
        execute(spec, store)
    comparison = Comparison.of(plan, Sweep(store, plan.specs()))
    plain = comparison.rows[0]
    print_row("", "Accuracy (%)", "Against plain training", "Against the row above", "Mask's AUC")
    print_row("---", "--:", "---", "---", "--:")
    print_row("Plain training", ours_text(plain), "", "", "")
    for title, (above, row) in zip(STEPS, pairwise(comparison.rows), strict=True):
        findings = (comparison.finding(row.spec, other.spec) for other in (plain, above))
        every = (masks(row.spec.updated({"seed": seed}), store) for seed in range(seeds))
        auc = fmean(one.auc()["stable"]["nodes"] for one in every)
        gaps = [f"{amount(finding)}: {finding.label}" for finding in findings if finding]
        print_row(title, ours_text(row), *gaps, f"{auc:.2f}")


def defaults(store: Store, seeds: int) -> None:
    print_row("Data", "Backbone", "Weight", "Edges", "Nodes", "Deviation in a graph", "Validation")
    print_row(*["---"] * 7)
    for (data, backbone, epochs), weight in product(WITHOUT_PRESET, (0.5, "exact")):
        settings: dict[str, Any] = {"backbone": backbone, "epochs": epochs}
        settings |= {"adversary_weight": weight}
        runs = [gda.run(data, "aia", seed=s, store=store, **settings) for s in range(seeds)]
        found = [masks(run.spec, store).adversary for run in runs]
        numbers = [(one.edges, one.nodes, one.edge_deviation) for one in found if one]
        spans = (f"{min(each):.2f} to {max(each):.2f}" for each in zip(*numbers, strict=True))
        print_row(data, backbone, weight, *spans, f"{fmean(r.validation or 0 for r in runs):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("adversary", "ablation", "defaults"))
    parser.add_argument("--seeds", type=int, help="By default 5, 10 and 3.")
    asked = parser.parse_args()
    if asked.table == "adversary":
        adversary(Store.default(), asked.seeds or 5)
    elif asked.table == "defaults":
        defaults(Store.default(), asked.seeds or 3)
    else:
        ablation(Store.default(), asked.seeds or 10)


if __name__ == "__main__":
    main()
