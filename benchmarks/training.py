"""Training beside PyG loops: `python -m benchmarks.training speed|accuracy|memory`."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch_geometric.data import Batch, Data
from torch_geometric.utils import dropout_edge, subgraph

from benchmarks.expert import train_expert
from benchmarks.textbook import evaluate, to_pyg, train_textbook
from gda_core.allocator import keep_freed_memory
from gda_core.data.loading import load
from gda_core.data.splits import FOLDS
from gda_core.runs.command_line import command
from gda_core.runs.prepared import context, prepare
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.batching import PACKINGS
from gda_core.training.context import TrainingData
from gda_core.training.device import choose_device, computing

TU_SETS = ("MUTAG", "PROTEINS", "IMDB-BINARY", "IMDB-MULTI", "DD")
LOOPS = ("textbook", "expert", "ours")
ROUNDS = 3


def drop_edges(batch: Data) -> Data:
    batch.edge_index = dropout_edge(batch.edge_index, 0.2, force_undirected=True)[0]
    return batch


def drop_nodes(batch: Batch) -> Data:
    keep = torch.rand(batch.num_nodes, device=batch.x.device) >= 0.2
    keep[batch.ptr[:-1]] = True  # No graph may vanish.
    edges = subgraph(keep, batch.edge_index, relabel_nodes=True)[0]
    return Data(x=batch.x[keep], edge_index=edges, y=batch.y, batch=batch.batch[keep])


TRANSFORMS: dict[str, Callable[[Data], Data]] = {
    "dropedge": drop_edges,
    "dropnode": drop_nodes,
}


def per_epoch(train: Callable[[RunSpec], object], spec: RunSpec, epochs: int) -> float:
    """Seconds per epoch, with all set-up. On the CPU it is processor time, on one thread."""
    clock = time.process_time if spec.device == "cpu" else time.perf_counter
    start = clock()
    train(spec.updated({"epochs": epochs}))
    return (clock() - start) / epochs


def epoch_times(
    spec: RunSpec,
    data: TrainingData,
    seconds: float,
    loops: Sequence[str] = LOOPS,
) -> dict[str, float]:
    """Seconds per epoch of each loop, which is given about that long in each round."""
    lists, classes = (to_pyg(data.train), to_pyg(data.validation)), data.train.y.shape[1]
    device, transform = torch.device(spec.device), TRANSFORMS.get(spec.method_name)

    def train(loop: str, spec: RunSpec) -> object:
        if loop == "ours":
            return spec.method.fit(spec.architecture, data, context(spec))
        theirs = train_textbook if loop == "textbook" else train_expert
        return theirs(spec.architecture, spec.training, *lists, classes, device, transform)

    lengths = {}
    for loop in loops:
        per_epoch(partial(train, loop), spec, 1)  # Loads what torch imports lazily.
        # As many epochs as fit the time. Fewer than a real run's make packing weigh more.
        pace = per_epoch(partial(train, loop), spec, {"textbook": 1, "expert": 5, "ours": 20}[loop])
        # A GPU's epochs are so short that only whole runs weigh the set-up fairly.
        fewest = spec.training.epochs if device.type == "cuda" and loop != "textbook" else 2
        lengths[loop] = min(max(round(seconds / pace), fewest), spec.training.epochs)
    # They take turns, so that a slow spell of the machine meets all.
    rounds = [
        {loop: per_epoch(partial(train, loop), spec, n) for loop, n in lengths.items()}
        for _ in range(ROUNDS)
    ]
    return {loop: statistics.median(times[loop] for times in rounds) for loop in loops}


def speed(spec: RunSpec, store: Store, seconds: float) -> dict[str, float]:
    """How many times faster ours is than each other loop."""
    data = prepare(store.data.get(spec.data.fingerprint), spec).training_data
    times = epoch_times(spec, data, seconds)
    own = times.pop("ours")
    others = (f"{loop} {time * 1e3:.2f} ms, {time / own:.1f}x" for loop, time in times.items())
    print(f"{spec.title}: ours {own * 1e3:.2f} ms", *others, sep="; ")
    return {loop: time / own for loop, time in times.items()}


def accuracy(spec: RunSpec, store: Store) -> None:
    from gda_core.runs.runner import execute  # The GPU benchmark does without its packages.

    ours, theirs, device = [], [], torch.device(spec.device)
    for fold in range(FOLDS):
        run = execute(spec.updated({"fold": fold, "split": "random"}), store)
        graphs = prepare(store.data.get(spec.data.fingerprint), run.spec).graphs
        train, validation, test = (to_pyg(graphs.take(part)) for part in run.split.parts.values())
        torch.manual_seed(fold)
        fit = partial(train_textbook, spec.architecture, spec.training)
        theirs.append(evaluate(fit(train, validation, len(run.classes), device), test, device)[1])
        ours.append(run.class_scores("test").accuracy)
    means = statistics.mean(theirs), statistics.mean(ours)
    print(f"{spec.title}: textbook {means[0]:.2%}, ours {means[1]:.2%}")


def memory(spec: RunSpec) -> None:
    """The peak of a whole `gda run` on an empty store, with every packing in use. Linux only."""
    words = shlex.split(command(spec.updated({"epochs": 3 * PACKINGS})))[1:]
    with tempfile.TemporaryDirectory() as home:
        child = subprocess.Popen(
            [sys.executable, "-m", "gda_core.cli", *words],
            env=os.environ | {"GDA_HOME": home},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
    print(f"{spec.title}: {'failed' if status else f'{usage.ru_maxrss / 1024:.0f} MB'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["speed", "accuracy", "memory"])
    parser.add_argument("--data", nargs="+", default=TU_SETS)
    parser.add_argument("--backbones", nargs="+", default=["gcn", "gin"])
    parser.add_argument("--method", choices=["none", *TRANSFORMS], default="none")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=3, help="Rough time of each round.")
    options = parser.parse_args()
    keep_freed_memory()
    store, device = Store.default(), str(choose_device(options.device))
    with computing(threads=1):
        for backbone in options.backbones:
            ratios = []
            for name in options.data:
                graphs = load(name, cache=store.data)
                spec = RunSpec(DataRef.of(graphs), device=device)
                spec = spec.using(options.method).updated({"backbone": backbone})
                if options.measure == "speed":
                    ratios.append(speed(spec, store, options.seconds))
                elif options.measure == "accuracy":
                    accuracy(spec, store)
                else:
                    memory(spec)
            for loop in ratios[0] if ratios else ():
                mean = statistics.geometric_mean(ratio[loop] for ratio in ratios)
                print(f"{backbone}: geometric mean against the {loop} loop {mean:.1f}x")


if __name__ == "__main__":
    main()
