"""How close a sample's graph gets, and how long it takes: `python -m benchmarks.decode`.

Each row is a default run of GMM-GDA. The ratios are the median distance to the sample over the
median distance of the nearest real graph: a training graph of its class, or any graph at all.
"""

import argparse
import time

import numpy as np

import gda_core as gda
from gda_core.studies.decode import Editor, decode_sample

TARGETS = {"MUTAG": 0.7, "PROTEINS": 0.7, "BBBP": 0.85}


def measure(data: str, backbone: str, count: int) -> list[str]:
    run = gda.run(data, "gmm", backbone=backbone)
    editor, rows = Editor(run, gda.load(data)), []
    for sample in np.linspace(0, len(run.samples) - 1, count).astype(int).tolist():
        start = time.process_time()
        found = decode_sample(editor, sample)
        seconds = time.process_time() - start
        any_real = np.linalg.norm(run.embeddings - run.samples.points[sample], axis=1).min()
        edits = len(found.graph.changes())
        rows.append((found.distance, found.nearest_distance, any_real, edits, seconds))
    distance, nearest, any_real, edits, seconds = np.median(rows, axis=0)
    ratios = [f"{distance / nearest:.2f}", f"{distance / any_real:.2f}", str(TARGETS.get(data, ""))]
    return [*ratios, f"{edits:g}", f"{seconds:.2f}", f"{max(row[-1] for row in rows):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=list(TARGETS))
    parser.add_argument("--count", type=int, default=50)
    given = parser.parse_args()
    print("| Data | Backbone | Ratio | To any graph | Target | Edits | Seconds | Slowest |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for data in given.data:
        for backbone in ("gcn", "gin"):
            cells = [data, backbone.upper(), *measure(data, backbone, given.count)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
