"""Invariant risk minimisation."""

from dataclasses import dataclass

from torch import Tensor

from gda_core.methods.shift.base import Epoch, losses
from gda_core.methods.shift.environments import WITHOUT_LABELS, OnEnvironments, by_environment
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.settings import setting


def irm_penalty(logits: Tensor, batch: Batch) -> Tensor:
    """The mean squared derivative of each environment's risk by a factor on the logits."""
    slopes = ((logits.softmax(dim=1) - batch.y) * logits).sum(dim=1)
    return by_environment(slopes, batch).square().mean()


@dataclass(frozen=True)
class IRM(OnEnvironments):
    name = "irm"
    title = "IRM"
    summary = (
        "One head should be the best in every training environment at once. "
        "An environment whose loss would fall if the logits were rescaled is penalised. "
        "Features that help in only some environments should thereby lose their weight."
    )
    citation = "Arjovsky et al., 2019."
    departures = f"As in GOOD, the penalty is a mean and has no warm-up. {WITHOUT_LABELS}"

    penalty: float = setting(
        1.0, low=0.0, high=1e4, search=(0.1, 1.0, 10.0), help="Weight of the invariance penalty."
    )

    def loss(self, network: Classifier, batch: Batch, epoch: Epoch) -> Tensor:
        logits = network(batch)
        return losses(logits, batch.y).mean() + self.penalty * irm_penalty(logits, batch)
