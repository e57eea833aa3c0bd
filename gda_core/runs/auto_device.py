"""The device that `auto` means for given work. Small steps are quicker on the CPU."""

from collections.abc import Iterable

from gda_core.data.graphset import GraphSet
from gda_core.models.backbones import BACKBONES
from gda_core.runs.spec import RunSpec
from gda_core.training.device import choose_device

LEAST_GPU_WORK = 400_000
"""Nodes in a batch, times depth, times width. MUTAG's default step has 220,000, and was quicker on
the CPU. A set like PROTEINS has 650,000, and was quicker on the GPU."""
ARC_BY_ARC = 5
"""How much longer the CPU takes for layers such as attention."""


def device_for(name: str, graphs: GraphSet, specs: Iterable[RunSpec]) -> str:
    """One device for all of these runs. Their methods do not count, so controls share it."""
    if name != "auto":
        return name
    is_large = not graphs.is_vectors and any(_work(graphs, one) >= LEAST_GPU_WORK for one in specs)
    return str(choose_device()) if is_large else "cpu"


def _work(graphs: GraphSet, spec: RunSpec) -> float:
    model = spec.architecture
    nodes = graphs.topology.n_nodes * min(spec.training.batch_size / len(graphs), 1)
    factor = ARC_BY_ARC if model.is_foreign or BACKBONES[model.backbone].needs_arcs else 1
    return nodes * model.depth * model.width * factor
