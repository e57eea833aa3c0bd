"""How long each augmenter takes on one fold: `python -m benchmarks.augmenters`."""

import argparse
import time

import numpy as np

from gda_core.data.loading import load
from gda_core.methods.graph.base import Once
from gda_core.methods.registry import AUGMENTERS
from gda_core.runs.prepared import prepare
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.device import computing


def main() -> None:
    once = [name for name, kind in AUGMENTERS.items() if issubclass(kind, Once)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=["MUTAG", "IMDB-BINARY"])
    parser.add_argument("--methods", nargs="+", choices=AUGMENTERS, default=once)
    options = parser.parse_args()
    with computing(threads=1):
        for name in options.data:
            graphs = load(name, cache=Store.default().data)
            train = prepare(graphs, RunSpec(DataRef.of(graphs))).training_data.train
            for method in (AUGMENTERS[method]() for method in options.methods):
                start = time.process_time()
                made = method.augment(train, np.random.default_rng(0))
                print(
                    f"{name}, {method.title}: {len(made)} graphs from {len(train)} in "
                    f"{time.process_time() - start:.2f} s of processor time",
                    flush=True,
                )


if __name__ == "__main__":
    main()
