"""The CUDA tests, and then the time of an epoch on the CPU and the GPU: `python -m benchmarks.gpu`.

The data is generated. It needs only torch, torch-geometric, NumPy, SciPy, pandas, scikit-learn and
pytest, and the project need not be installed.
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.generated import sparse_set
from benchmarks.training import LOOPS, TRANSFORMS, epoch_times
from gda_core.errors import BadSetting
from gda_core.runs.prepared import prepare
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.training.device import choose_device, computing, describe_device

TESTS = ["-m", "pytest", "-q", "--noconftest", "tests/training/test_cuda.py"]
"""The other tests' shared fixtures need more packages."""
SMALL, MIDDLING, LARGE = (188, 18), (1100, 40), (1200, 280)
"""Graphs and nodes, about as in MUTAG, PROTEINS and DD."""
DEEP = {"backbone": "gin-bn", "depth": 3, "width": 128}
CASES: list[tuple[tuple[int, int], str, dict[str, Any]]] = [
    (SMALL, "none", {"backbone": "gcn"}),
    (SMALL, "none", {"backbone": "gin"}),
    (MIDDLING, "none", {"backbone": "gcn"}),
    (MIDDLING, "none", {"backbone": "gin"}),
    (LARGE, "none", {"backbone": "gcn"}),
    (LARGE, "none", {"backbone": "gin"}),
    (MIDDLING, "dropedge", {"backbone": "gin"}),
    (MIDDLING, "none", {"backbone": "gat"}),
    (SMALL, "aia", DEEP),
]
COLUMNS = ["Graphs × nodes", "Model", "Method", "CPU", "GPU", "GPU, textbook", "GPU, expert"]


def row(
    size: tuple[int, int], method: str, settings: dict[str, Any], device: str, seconds: float
) -> list[str]:
    graphs = sparse_set(*size)
    spec = RunSpec(DataRef.of(graphs), device=device).using(method).updated(settings)
    data, model = prepare(graphs, spec).training_data, spec.architecture
    in_pyg = model.backbone in ("gcn", "gin") and method in ("none", *TRANSFORMS)
    times = epoch_times(spec, data, seconds, LOOPS if in_pyg else ["ours"])
    times["cpu"] = epoch_times(replace(spec, device="cpu"), data, seconds, ["ours"])["ours"]
    order = ("cpu", "ours", "textbook", "expert")
    cells = [f"{times[name] * 1e3:.1f}" if name in times else "" for name in order]
    return [graphs.name, f"{model.title} {model.depth} × {model.width}", spec.method_title, *cells]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=0.7, help="Rough time of each round.")
    options, start = parser.parse_args(), time.perf_counter()
    try:
        device = choose_device("cuda")
    except BadSetting as error:
        sys.exit(str(error).removesuffix(" Or choose cpu."))
    print(f"{describe_device(device)}, torch {torch.__version__}", flush=True)
    tests = subprocess.run([sys.executable, *TESTS], cwd=Path(__file__).parents[1])
    print("Milliseconds per epoch, in whole runs with their set-up. The CPU has one thread.\n")
    print("|", " | ".join(COLUMNS), "|\n|---|---|---|--:|--:|--:|--:|")
    with computing(threads=1):
        for case in CASES:
            print("|", " | ".join(row(*case, str(device), options.seconds)), "|", flush=True)
    outcome = "FAILED" if tests.returncode else "passed"
    print(f"\nThe tests {outcome}. All of this took {time.perf_counter() - start:.0f} s.")
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main())
