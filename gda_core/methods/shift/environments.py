"""The base of the methods that compare the risks of the training environments."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gda_core.data.domains import in_blocks
from gda_core.methods.shift.base import OwnLoss
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.models.stack import group_means
from gda_core.training.context import Context, TrainingData
from gda_core.training.loop import Epochs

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
    present, groups = torch.unique(batch.environments, return_inverse=True)
    return group_means(values, groups, len(present))[0]
