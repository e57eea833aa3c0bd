"""Processor time and peak memory of each stage, on ten and a hundred times the usual data.

    python -m benchmarks.scale [--data 12000 120000 HIV dense] [--epochs 5] [--umap]
    python -m benchmarks.scale --browser 50000

A number stands for that many generated Motif graphs, read from TU files, and `dense` for 500
complete weighted graphs of 200 nodes. Each stage runs on one thread, in a process of its own that
is forked after the imports. SubMix is timed last, on ever larger graphs. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import gda_core as gda
from benchmarks.generated import dense_set, sparse_set
from gda_core.data import motif
from gda_core.data.recipe import FeatureRecipe
from gda_core.methods.graph.submix import SubMix
from gda_core.plotting.plotly_renderer import to_json
from gda_core.runs.store import Store
from gda_core.studies.map.projection import warm_umap

MOST_MEGABYTES = 4096


def generate(count: int, folder: Path) -> str:
    graphs = motif.training_set(count)
    shape = graphs.topology
    files = {"A": shape.edges + 1, "graph_indicator": shape.graph_of_node + 1}
    folder.mkdir()
    for name, numbers in (files | {"graph_labels": graphs.labels}).items():
        pd.DataFrame(numbers).to_csv(folder / f"Motif_{name}.txt", header=False, index=False)
    return str(folder)


def generate_dense(store: Store) -> str:
    graphs = dense_set(500, 200)
    store.data.put(graphs)
    return graphs.fingerprint


def load(source: str, store: Store) -> str:
    return str(gda.inspect(gda.load(source, store=store))["fingerprint"])


def train(data: str, store: Store, epochs: int) -> str:
    return str(gda.run(data, "none", backbone="gin", epochs=epochs, device="cpu", store=store).id)


def mixture(run: str, store: Store) -> str:
    return str(gda.save(gda.tune(gda.open_run(run, store), "gmm"), store))


def influence(run: str, store: Store) -> str:
    for of in ("samples", "training"):
        to_json(gda.influence(run, of, store=store).figure)
    return run


def draw_map(run: str, store: Store, projection: str) -> str:
    to_json(gda.figure(run, "map", projection=projection, store=store))
    return run


def measured(stage: Callable[..., str], *arguments: object) -> tuple[str, float, float]:
    """The stage's result, its processor seconds and its peak megabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_measure, stage, *arguments).result()


def _measure(stage: Callable[..., str], *arguments: object) -> tuple[str, float, float]:
    start, result = time.process_time(), stage(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, time.process_time() - start, peak / 1024 ** (1 + (sys.platform == "darwin"))


def stages(data: str, epochs: int, umap: bool) -> dict[str, tuple[float, float]]:
    work: dict[str, tuple[Callable[..., str], list[object]]] = {
        "Loading": (load, []),
        f"Training, {epochs} epochs": (train, [epochs]),
        "Mixture": (mixture, []),
        "Influence": (influence, []),
        "Map, PCA": (draw_map, ["pca"]),
    }
    work |= {"Map, UMAP": (draw_map, ["umap"])} if umap else {}
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        store, given = Store(Path(folder, "store")), data
        if data.isdigit():
            given = measured(generate, int(data), Path(folder, "files"))[0]
        elif data == "dense":
            given = measured(generate_dense, store)[0]
        for name, (stage, more) in work.items():
            given, seconds, megabytes = measured(stage, given, store, *more)
            found[name] = seconds, megabytes
            print(f"{data}: {name}: {seconds:.2f} s, {megabytes:.0f} MB", file=sys.stderr)
        distinct = len(np.unique(gda.open_run(given, store).embeddings, axis=0))
        print(f"{data}: {distinct:,} distinct embeddings", file=sys.stderr)
    return found


def table(found: dict[str, dict[str, tuple[float, float]]]) -> str:
    counts = sorted((data for data in found if data.isdigit()), key=int)
    header = ["Stage", *(f"{int(data):,}" if data in counts else data for data in found)]
    header += [f"Growth at {int(counts[-1]) / int(counts[0]):g}×"] if len(counts) > 1 else []
    rows = [header, ["---", *["--:"] * (len(header) - 1)]]
    for stage in next(iter(found.values())):
        rows.append(
            [stage, *("{:.2f} s, {:,.0f} MB".format(*one[stage]) for one in found.values())]
        )
        if len(counts) > 1:
            rows[-1].append(f"{found[counts[-1]][stage][0] / found[counts[0]][stage][0]:.1f}×")
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def submix_seconds(nodes: int) -> float:
    """One round on ten random graphs with a mean degree of 6, all preparation included."""
    graphs = sparse_set(10, nodes, degree=6)
    encoded = FeatureRecipe.fit(graphs, np.arange(len(graphs))).encode(graphs)
    start = time.process_time()
    SubMix().augment(encoded, np.random.default_rng(0))
    return time.process_time() - start


def in_browser(count: int, epochs: int) -> None:
    """Wall seconds of what a visitor does with the map of that many graphs."""
    from playwright.sync_api import sync_playwright

    from tests.browser.driver import QUIET, App, find_chromium, serving

    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"))
        data = load(generate(count, Path(folder, "files")), store)
        run = mixture(train(data, store, epochs), store)
        with serving(store.root) as address, sync_playwright() as playwright:
            app = App(
                playwright.chromium.launch(executable_path=find_chromium(), args=QUIET), address
            )
            app.open(f"train?run={run}").figure("training")

            def timed(name: str, action: Callable[[], object]) -> None:
                start = time.perf_counter()
                action()
                app.page.evaluate("new Promise(drawn => requestAnimationFrame(drawn))")
                print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)

            def move_k() -> None:
                with app.repainting("map"):
                    app.nudge("Components K")

            timed("Opening", lambda: app.open(f"mixture?run={run}&projection=pca").figure("map"))
            print(app.page.get_by_text(re.compile("Showing [0-9]")).first.inner_text())
            timed("A move of K", move_k)
            app.settle()
            timed("Dragging to zoom", lambda: app.drag("map", (0.3, 0.3), (0.7, 0.7)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", nargs="+", default=["12000", "120000", "HIV", "dense"])
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--umap", action="store_true", help="Fit UMAP too; it takes minutes.")
    parser.add_argument("--browser", type=int, metavar="GRAPHS", help="Time the map in Chromium.")
    options = parser.parse_args()
    if options.browser:
        in_browser(options.browser, options.epochs)
        return 0
    os.environ |= {"NUMBA_NUM_THREADS": "1", "NUMBA_THREADING_LAYER": "workqueue"}  # Safe to fork.
    for module in ("gda_core.studies.sharing.named_figures", "sklearn.cluster"):
        import_module(module)
    threadpool_limits(1)
    if options.umap:
        warm_umap()
    found = {data: stages(data, options.epochs, options.umap) for data in options.data}
    print(table(found))
    submix_seconds(10)  # Loads SciPy's solvers.
    for nodes in (1_000, 10_000, 100_000):
        print(f"SubMix on graphs of {nodes:,} nodes: {submix_seconds(nodes):.2f} s")
    peak = max(megabytes for one in found.values() for _, megabytes in one.values())
    print(f"The limit of 4 GB is {'met' if peak <= MOST_MEGABYTES else 'MISSED'}: {peak:,.0f} MB.")
    return int(peak > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
