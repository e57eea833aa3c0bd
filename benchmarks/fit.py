"""`gda fit` on the fixed parts of public data, beside the peers' scores in `docs/predicting.md`.

    python -m benchmarks.fit [NAME ...]

It needs `GDA_DATA`, with `molecules/peers/`. Each search takes up to three minutes.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import gda_core as gda
from gda_core.progress import silent
from gda_core.studies.fit import asked_for
from gda_core.studies.fit.judging import score
from gda_core.studies.fit.search import NETWORKS
from gda_core.studies.predict.descriptors import describe
from gda_core.studies.predict.members import Seen
from gda_core.training.device import computing

PARTS = ("split0", "split1", "split2")
MOLECULES = dict.fromkeys(("BACE", "BBBP", "ESOL", "FreeSolv"), PARTS)
ASSAYS = dict.fromkeys(("CHEMBL1862", "CHEMBL2034", "CHEMBL262"), ("split",))


def searched(graphs: Any, store: Any, **settings: Any) -> dict[str, float]:
    marks: dict[str, float] = {}
    asked, start = asked_for(graphs, settings, "cpu", store), time.perf_counter()
    with computing(1):
        model, search = asked.searched(
            graphs, lambda step: marks.__setitem__(step.stage, time.perf_counter())
        )
    found = {"estimate": model.search["estimate"], "seconds": time.perf_counter() - start}
    found["networks' seconds"] = marks[NETWORKS] - marks["Kernel model"]
    print(" ", model.search["winner"], *model.search["notices"], flush=True)
    if column := settings.get("split_column"):
        test = model.recipe.encode(graphs).take(
            np.flatnonzero(np.array(graphs.columns[column]) == "test")
        )
        seen = Seen(test, describe(test, ()))
        found["networks alone"] = np.nan
        if NETWORKS in search.held_out:
            alone = [share * net.predict(seen) for share, net in search.members(NETWORKS)]
            found["networks alone"] = score(np.sum(alone, 0), test.y, search.folds.metric)
        if model.is_number:
            answers = model.answer(test, silent)
            found["held"] = (np.abs(answers.outputs - test.y)[:, 0] <= answers.reach).mean()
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
