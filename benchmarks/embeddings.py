"""Time and peak memory on 50,000 vectors of width 768: `python -m benchmarks.embeddings`."""

import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gda_core as gda

COUNT, WIDTH, CLASSES = 50_000, 768, 4


def measured(stage: str, work: Callable[[], Any]) -> Any:
    start, result = time.process_time(), work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    print(f"{stage}: {time.process_time() - start:.0f} s, peak so far {peak:.2f} GB", flush=True)
    return result


def main() -> None:
    rng = np.random.default_rng(0)
    labels, centres = rng.integers(CLASSES, size=COUNT), rng.normal(0, 0.1, (CLASSES, WIDTH))
    points = rng.standard_normal((COUNT, WIDTH), np.float32) + centres.astype(np.float32)[labels]
    with tempfile.TemporaryDirectory() as home:
        store = gda.Store(Path(home))
        run = measured("Run", lambda: gda.from_embeddings(points, labels, store=store))
        measured("Map", lambda: gda.figure(run, projection="pca", store=store))
        measured("Influence", lambda: gda.influence(run, store=store))


if __name__ == "__main__":
    main()
