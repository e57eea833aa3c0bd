"""`gda fit` on the fixed parts of public data, beside the peers' scores in `docs/predicting.md`.

    python -m benchmarks.fit [NAME ...]

It needs `GDA_DATA`, with `molecules/peers/`. Each search takes up to three minutes.
"""

import math
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import gda_core as gda
from gda_core.data import subsets
from gda_core.progress import silent
from gda_core.studies.fit import asked_for
from gda_core.studies.fit.search import NETWORKS
from gda_core.studies.predict.features import ModelInputs
from gda_core.training.device import computing
from gda_core.training.scores import scores_of

PARTS = ("split0", "split1", "split2")
MOLECULES = dict.fromkeys(("BACE", "BBBP", "ESOL", "FreeSolv"), PARTS)
ASSAYS = dict.fromkeys(("CHEMBL1862", "CHEMBL2034", "CHEMBL262"), ("split",))


def searched(graphs: Any, store: Any, **settings: Any) -> dict[str, float]:
    """Its sizes follow from the default minutes. It has no deadline, and is timed in processor
    time, so a busy machine gives the same scores."""
    asked, start = asked_for(graphs, settings, "cpu", store), time.process_time()
    with computing(1):
        model, search = asked.searched(graphs, silent, deadline=math.inf)
    found = {"estimate": model.search["estimate"], "seconds": time.process_time() - start}
    print(" ", model.search["winner"], *model.search["notices"], flush=True)
    if column := settings.get("split_column"):
        rows = np.flatnonzero(np.array(graphs.columns[column]) == "test")
        test, found["networks alone"] = subsets.take(graphs, rows), np.nan
        if NETWORKS in search.outputs:
            inputs, networks = ModelInputs(test), search.members(NETWORKS)
            alone = np.sum([share * net.predict(inputs, graphs.task) for share, net in networks], 0)
            scores = scores_of(graphs.task, alone, test.y, graphs.y)
            found["networks alone"] = scores.value(search.folds.metric) or np.nan
        if graphs.task.is_regression:
            answers = model.answer(test)
            found["held"] = (np.abs(answers.outputs[:, 0] - test.y) <= answers.half_width).mean()
    return found


def main(names: list[str]) -> None:
    folder = Path(os.environ["GDA_DATA"], "molecules", "peers")
    store = gda.Store(Path(tempfile.mkdtemp()))
    for name in names or [*MOLECULES, *ASSAYS, "PROTEINS", "DD"]:
        if columns := (MOLECULES | ASSAYS).get(name):
            path = next(
                one for one in folder.iterdir() if one.name.lower().startswith(name.lower())
            )
            graphs = gda.load(path, label_column="y", store=store)
            runs = [searched(graphs, store, split="column", split_column=c) for c in columns]
        else:
            runs = [searched(gda.load(name, store=store), store, split="random", folds=10)]
        means = (f"{key} {fmean(run[key] for run in runs):.3f}" for key in runs[0])
        print(f"{name}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
