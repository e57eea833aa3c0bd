"""Is the estimate of `gda fit` flattered by its choice? `python -m benchmarks.fit_bias [SEARCHES]`.

The labels are random, so every model's true accuracy is 50%. They are exactly balanced, or naming
the larger class would beat that. All ten candidates run.
"""

import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np

import gda_core as gda
from gda_core.progress import silent
from gda_core.studies.fit import asked_for
from gda_core.studies.fit.budget import Budget
from gda_core.training.device import computing

GRAPHS = 60


def searched(seed: int, store: gda.Store) -> tuple[float, float, float]:
    """The nested estimate, the plain one, and the winner's own score."""
    rng = np.random.default_rng(seed)
    shapes = [
        nx.gnp_random_graph(int(rng.integers(6, 14)), rng.uniform(0.2, 0.7), rng)
        for _ in range(GRAPHS)
    ]
    labels = rng.permutation(GRAPHS) % 2
    graphs = gda.load(shapes, labels=labels.tolist(), store=store)
    asked = asked_for(graphs, {"minutes": 0.1, "seed": seed}, "cpu", store)
    budget = replace(Budget.of(graphs, asked.settings), nested=True)
    model, search = asked.searched(graphs, silent, math.inf, budget)
    folds, found = search.folds, model.search
    assert (len(found["candidates"]), found["metric"]) == (10, "accuracy")
    plain = [
        folds.measure(search.outputs[folds.best(search.outputs, without=fold)]).scores[fold]
        for fold in range(len(folds.splits))
    ]
    return found["estimate"], float(np.mean(np.array(plain))), found["candidates"][0]["score"]


def main(searches: int) -> None:
    with tempfile.TemporaryDirectory() as folder, computing(1):
        scores = np.array([searched(seed, gda.Store(Path(folder))) for seed in range(searches)])
    for name, column in zip(
        ("Nested", "Not nested", "The winner's own score"), scores.T, strict=True
    ):
        half = 1.96 * column.std(ddof=1) / searches**0.5
        print(f"{name}: {column.mean():.1%} (95% interval ± {half:.1%}) over {searches} searches")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
