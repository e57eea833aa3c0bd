"""NoisyGNN: Gaussian noise on the first layer's output."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gda_core.data import TASKS
from gda_core.methods.base import NetworkMethod
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier, Intervention
from gda_core.settings import setting
from gda_core.training.context import Context
from gda_core.training.loop import Learner


@dataclass(frozen=True)
class NoisyGNN(NetworkMethod):
    name = "noisygnn"
    title = "NoisyGNN"
    summary = (
        "In training, Gaussian noise is added to the first layer's output before its activation. "
        "The graphs and the loss stay as they are. "
        "The network becomes less sensitive to perturbed input at almost no cost."
    )
    citation = "Ennadir et al., 2024."
    departures = "No noise is added at evaluation, as in the authors' code."
    layout, tasks, inside_layers = "packed", TASKS, True

    noise: float = setting(
        0.1,
        low=0.0,
        high=2.0,
        search=(0.01, 0.03, 0.06, 0.1, 0.14),
        help="Standard deviation of the noise.",
    )

    def perturb(self, states: Tensor) -> Tensor:
        return states.add(torch.randn_like(states), alpha=self.noise) if self.noise else states

    def loss(self, network: Classifier, batch: Batch) -> Tensor:
        return network.risk(network(batch, Intervention(on_hidden=self.perturb)), batch.y)

    def learner(self, network: Classifier, run: Context) -> Learner:
        return Learner(network, run, self.loss)
