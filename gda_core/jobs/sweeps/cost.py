"""A rough estimate of a sweep's time, without the seconds that workers take to start.

An epoch costs a fixed time for each batch and a time for each node, times a factor for the
backbone and one for the method. A set that is made once costs a time for each graph, and a refit
a fixed time. The constants are for one CPU core.
"""

import math
from collections.abc import Sequence

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.jobs.sweeps.executors import Executor, Local
from gda_core.jobs.sweeps.sweep import Sweep, grouped
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.graph.base import Augmenter, EveryEpoch, Once
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.user_code import ORIGINS

PER_BATCH = 1.2e-3
PER_NODE = 2e-7
"""At two layers of width 32."""
GCN, OTHER_BACKBONES = 1.0, 2.0
WRITTEN_OUT = 0.4
"""The factor for training that needs no autograd."""
UNMERGED = 3.0
"""The factor for a method that packs new batches in every epoch, or cannot merge nodes."""
WITH_NEW_GRAPHS = 2.0
PER_NEW_GRAPH = {"geomix": 0.02, "s-mixup": 0.03, "fgw-mixup": 0.1}
QUICK_NEW_GRAPH = 0.001
REFIT, SLOW_REFIT = 0.15, 4.0
FOREST_PER_GRAPH = 0.004
TRAINING_SHARE = 0.8
WORKER_START = 6.0


def estimate(store: Store, specs: Sequence[RunSpec], workers: int = 1) -> float:
    """Seconds on the clock for these runs, with the encoders that are in the store."""
    costs = []
    for group in grouped(specs):
        graphs = stored_graphs(store, group[0].data.fingerprint)
        encoders = {spec.encoder for spec in group}
        untrained = [one for one in encoders if not store.encoder_folder(one.id).is_dir()]
        cost = sum(_training(graphs, spec) for spec in untrained)
        if untrained and isinstance(method := group[0].method, Once):
            cost += PER_NEW_GRAPH.get(method.name, QUICK_NEW_GRAPH) * _share(group[0]) * len(graphs)
        cost += sum(SLOW_REFIT if spec.refit.slow else REFIT for spec in group if spec.refit)
        costs.append(cost)
    return max([sum(costs) / workers, *costs])


def quickest(executor: Executor, sweep: Sweep) -> Executor:
    """This process, if workers that nobody asked for would take longer to start than they save.

    It is also the only one that knows an object which was defined in a notebook.
    """
    if only_here := {one for spec in sweep.specs for one in spec.plugins} - ORIGINS.keys():
        if isinstance(executor, Local):
            return Local(None, executor.threads)
        raise BadSetting(
            f"The cluster cannot get {min(only_here).partition('@')[0]!r} from this process. "
            "Register it in a file, and name that with gda.use_plugins or --plugin."
        )
    if not (isinstance(executor, Local) and executor.optional):
        return executor
    missing = sweep.missing()
    alone, together = (estimate(sweep.store, missing, n) for n in (1, executor.workers))
    return Local(None, executor.threads) if alone <= together + WORKER_START else executor


def _share(spec: RunSpec) -> float:
    return TRAINING_SHARE * spec.split.label_share


def _training(graphs: GraphSet, spec: RunSpec) -> float:
    method, model, share = spec.method, spec.architecture, _share(spec)
    if not isinstance(method, NetworkMethod):
        return FOREST_PER_GRAPH * len(graphs)
    batches = math.ceil(share * len(graphs) / spec.training.batch_size)
    nodes = share * graphs.topology.n_nodes * model.depth * model.width / 64
    factor = GCN if model.backbone == "gcn" else OTHER_BACKBONES
    factor *= method.cost
    is_plain = isinstance(method, NoAugmentation | Augmenter) and graphs.smiles is None
    is_plain &= spec.training.gradients == "auto"
    factor *= WRITTEN_OUT if is_plain and model.backbone in ("gcn", "gin") else 1
    if isinstance(method, Once):
        factor *= WITH_NEW_GRAPHS
    elif isinstance(method, EveryEpoch) or method.layout != "merged":
        factor *= UNMERGED
    making = method.seconds_per_graph * share * len(graphs) if isinstance(method, EveryEpoch) else 0
    return spec.training.epochs * (making + factor * (PER_BATCH * batches + PER_NODE * nodes))
