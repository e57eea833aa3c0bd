"""M-Mixup: pairs of graph embeddings, and their labels, are mixed before the head."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gda_core.data import TASKS
from gda_core.methods.base import NetworkMethod
from gda_core.methods.graph.mixing import beta_setting
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.training.context import Context
from gda_core.training.loop import Learner


def mixed_loss(network: Classifier, batch: Batch, partners: Tensor, share: float) -> Tensor:
    """The loss when each graph is mixed with a `share` of its partner."""
    embeddings, y = (rows.lerp(rows[partners], share) for rows in (network.embed(batch), batch.y))
    return network.risk(network.classify(embeddings), y)


@dataclass(frozen=True)
class ManifoldMixup(NetworkMethod):
    name = "m-mixup"
    title = "M-Mixup"
    summary = (
        "Graphs of different sizes cannot be averaged, but their embeddings can. "
        "In training, each embedding is mixed with another from its batch, and the labels too. "
        "The head learns from the mixes, and the encoder learns through both graphs."
    )
    citation = "Wang et al., 2021."
    departures = "The authors' code covers node classification only; this is GOOD's graph version."
    tasks = TASKS

    alpha: float = beta_setting(1.0)

    def learner(self, network: Classifier, run: Context) -> Learner:
        rng, uniform = run.rng("augment"), run.uniform("partners")

        def loss(network: Classifier, batch: Batch) -> Tensor:
            if batch.y.is_cpu:
                partners = torch.from_numpy(rng.permutation(len(batch)))
            else:
                partners = uniform(len(batch)).argsort()
            return mixed_loss(network, batch, partners, rng.beta(self.alpha, self.alpha))

        return Learner(network, run, loss)
