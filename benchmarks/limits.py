"""Inputs that are large in one direction: `python -m benchmarks.limits [CASE ...]`.

Each case runs in a process of its own, and is held to a limit. The molecules are HIV's, so it needs
that data set. Needs Linux.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import gda_core as gda

PEPTIDE = "N" + "[C@@H](Cc1ccccc1)C(=O)N[C@@H](CCCCN)C(=O)N[C@@H](CC(C)C)C(=O)N" * 50
Reading = tuple[str, float, float]
"""What was measured, its value, and its limit."""


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def molecules(folder: Path, count: int) -> Path:
    """A table of so many of HIV's molecules, which repeat beyond its 41,120."""
    graphs = gda.load("HIV")
    chosen = np.resize(np.random.default_rng(0).permutation(len(graphs)), count)
    table = pd.DataFrame({"smiles": np.array(graphs.smiles)[chosen], "y": graphs.labels[chosen]})
    table.to_csv(path := folder / f"{count}.csv", index=False)
    return path


def prepare(folder: Path) -> list[Reading]:
    """A model with all descriptors, and one with the quick ones."""
    store = gda.Store(folder / "store")
    for name, count, minutes in (("all", 300, 0.3), ("quick", 1000, 0.3)):
        gda.export_model(
            gda.fit(molecules(folder, count), minutes=minutes, store=store), folder / name
        )
    molecules(folder, 10_000), molecules(folder, 200_000)
    return []


def large_molecules(folder: Path) -> list[Reading]:
    model, readings = gda.load_model(folder / "all"), []
    gda.predict(model, "CCO")
    cases = {"1,000 carbons": "C" * 1000, "9,990 carbons": "C" * 9990, "150 residues": PEPTIDE}
    for name, smiles in cases.items():
        start = time.process_time()
        gda.predict(model, [smiles])
        readings.append((f"Predicting {name}, seconds", time.process_time() - start, 2.0))
    return [*readings, ("Predicting those, MB", peak_megabytes(), 1024)]


def many_molecules(folder: Path) -> list[Reading]:
    gda.predict(folder / "quick", folder / "200000.csv", store=gda.Store(folder / "store"))
    return [("Predicting 200,000 molecules, MB", peak_megabytes(), 1024)]


def wide_vectors(folder: Path) -> list[Reading]:
    rng, store = np.random.default_rng(0), gda.Store(folder / "vectors")
    labels = np.arange(5000) % 100
    points = (rng.normal(size=(5000, 768)) + rng.normal(size=(100, 768))[labels]).astype("f4")
    run = gda.from_embeddings(points, labels, store=store)
    size = sum(file.stat().st_size for file in store.run_folder(run.id).iterdir())
    gda.export_model(run, folder / "vectors.safetensors", store)
    return [
        ("A run on 15 MB of vectors in 100 classes, times its input", size / points.nbytes, 5.0),
        ("That run and its export, MB", peak_megabytes(), 2048),
    ]


def minutes(folder: Path) -> list[Reading]:
    store = gda.Store(folder / "store")
    graphs, start = gda.load(folder / "10000.csv", store=store), time.monotonic()
    search = gda.fit(graphs, minutes=1, store=store).search
    print(*search["notices"], sep="\n", file=sys.stderr)
    return [("One minute's search on 10,000 molecules, seconds", time.monotonic() - start, 60.0)]


CASES = {case.__name__: case for case in (large_molecules, many_molecules, wide_vectors, minutes)}


def in_a_process(case: Callable[[Path], list[Reading]], folder: Path) -> list[Reading]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(case, folder).result()


def main(names: list[str]) -> int:
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        for case in (prepare, *(CASES[name] for name in names or CASES)):
            for what, value, limit in in_a_process(case, Path(folder)):
                missed += value > limit
                verdict = "MISSED" if value > limit else "met"
                print(f"{what}: {value:,.1f}; the limit of {limit:,g} is {verdict}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
