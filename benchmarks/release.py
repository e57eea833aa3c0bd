"""Training on the CPU beside another checkout: `python -m benchmarks.release FOLDER`.

Make the other with `git worktree add FOLDER COMMIT`. Both stay loaded and take turns, on the same
random folds. A time is the least processor time of several rounds.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

EPOCHS = {"MUTAG": 300, "PROTEINS": 60, "IMDB-BINARY": 100, "DD": 8, "BBBP": 12}
ROUNDS = 4
TRAINER = """
import sys, time
from contextlib import suppress
import gda_core as gda
from gda_core.runs.prepared import context, prepare
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.training.device import computing
with suppress(ImportError):  # As commands and workers do. Release 0.1 did it in `computing`.
    from gda_core.allocator import keep_freed_memory
    keep_freed_memory()
for line in sys.stdin:
    name, backbone, method, epochs = line.split()
    graphs = gda.load(name)
    settings = {"backbone": backbone, "epochs": epochs, "split": "random"}
    spec = RunSpec(DataRef.of(graphs)).using(method).updated(settings)
    data = prepare(graphs, spec).training_data
    with computing(1):
        start = time.process_time()
        spec.method.fit(spec.architecture, data, context(spec))
    print(time.process_time() - start, flush=True)
"""


def trainer(folder: Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-c", TRAINER],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def seconds(process: subprocess.Popen[str], request: str) -> float:
    assert process.stdout is not None
    print(request, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(other: Path) -> None:
    print("This checkout's time, as a multiple of the other's.\n")
    print("| |", " | ".join(EPOCHS), "| Geometric mean |\n|---|" + "--:|" * (len(EPOCHS) + 1))
    with trainer(Path(__file__).parents[1]) as ours, trainer(other) as theirs:
        for model in ("gcn none", "gin none", "gin dropedge"):
            ratios = []
            for name, epochs in EPOCHS.items():
                request = f"{name} {model} {epochs // (2 if 'drop' in model else 1)}"
                rounds = [[seconds(one, request) for one in (ours, theirs)] for _ in range(ROUNDS)]
                own, others = map(min, zip(*rounds, strict=True))
                ratios.append(own / others)
            cells = (f"{ratio:.2f}" for ratio in (*ratios, statistics.geometric_mean(ratios)))
            print(f"| {model} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
