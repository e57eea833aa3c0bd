"""The base of the methods that compare the risks of the training environments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from gda_core.data.domains import in_blocks
from gda_core.methods.shift.base import OwnLoss
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.models.stack import group_means
from gda_core.training.batching import Epochs
from gda_core.training.context import Context, TrainingData

WITHOUT_LABELS = (
    "Where neither the data nor the split names environments, they are ten blocks of graph size."
)


@dataclass(frozen=True)
class OnEnvironments(OwnLoss):
    def epochs(self, network: Classifier, data: TrainingData, run: Context) -> Epochs:
        if data.train.environments is None:
            by_size = in_blocks(data.train.topology.node_counts)
            data = replace(data, train=replace(data.train, environments=by_size))
        return super().epochs(network, data, run)


def by_environment(values: Tensor, batch: Batch) -> Tensor:
    """The mean of one value per graph in each environment that the batch holds."""
    assert batch.environments is not None
    present = present_in(batch)
    occurs = batch.environments.new_zeros(present[-1] + 1).index_fill_(0, batch.environments, 1)
    return group_means(values, (occurs.cumsum(0) - 1)[batch.environments], len(present))[0]


def present_in(batch: Batch) -> Sequence[int]:
    assert batch.environments is not None
    return batch.present or batch.environments.unique().tolist()
