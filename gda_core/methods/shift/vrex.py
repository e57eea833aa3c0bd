"""Risk extrapolation by the variance of the environments' risks."""

from dataclasses import dataclass

from torch import Tensor

from gda_core.methods.shift.base import Epoch, losses, variance
from gda_core.methods.shift.environments import WITHOUT_LABELS, OnEnvironments, by_environment
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.settings import setting


@dataclass(frozen=True)
class VREx(OnEnvironments):
    name = "vrex"
    title = "VREx"
    summary = (
        "A model that uses only stable features should do equally well in every environment. "
        "The variance of the environments' losses is therefore added to the loss. "
        "Equal risks in training are meant to carry over to environments beyond it."
    )
    citation = "Krueger et al., 2021."
    departures = f"As in GOOD, the penalty has no warm-up. {WITHOUT_LABELS}"

    penalty: float = setting(
        10.0, low=0.0, high=1e4, search=(1.0, 10.0, 100.0), help="Weight of the risks' variance."
    )

    def loss(self, network: Classifier, batch: Batch, epoch: Epoch) -> Tensor:
        each = losses(network(batch), batch.y)
        return each.mean() + self.penalty * variance(by_environment(each, batch))
