"""A model that never sees an edge."""

from dataclasses import dataclass

from torch import Tensor, nn

from gda_core.data import TASKS
from gda_core.methods.base import NetworkMethod
from gda_core.models.backbones.gin import GIN
from gda_core.models.batch import Batch, Layout
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.packing import Packer


class BlindNetwork(Classifier):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        super().__init__(architecture.width, sizes.task, architecture.dropout)
        self.hidden = nn.Linear(sizes.inputs, architecture.width)

    def packer(self, layout: Layout = "merged") -> Packer:
        return Packer(GIN.coefficients, 0, layout, self.head.weight.new_empty(0), symmetric=True)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.hidden(batch.pool.read(batch.x, "sum")).relu()


@dataclass(frozen=True)
class StructureBlind(NetworkMethod):
    name = "structure-blind"
    title = "Structure-blind"
    summary = (
        "The node features of a graph are summed and classified by a small network, with no "
        "edges. A graph network that does no better has learned nothing from the structure. "
        "On data without node features it sees how many nodes have each degree."
    )
    citation = "Errica et al., 2020."
    control, tasks = True, TASKS

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return BlindNetwork(architecture, sizes)
