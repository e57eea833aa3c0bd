"""FLAG: adversarial perturbation of the node features, at a few sizes in each update."""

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


class Perturbation:
    """What is added to one batch's inputs. It takes its shape from them when first used."""

    def __init__(self, step_size: float) -> None:
        self.step_size = step_size
        self.delta: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        if self.delta is None:
            self.delta = torch.empty_like(inputs).uniform_(-self.step_size, self.step_size)
        elif self.delta.grad is not None:
            self.delta = self.delta.detach() + self.step_size * self.delta.grad.sign()
        return inputs + self.delta.requires_grad_()


class FlagLearner(Learner):
    def __init__(self, network: Classifier, run: Context, method: "FLAG") -> None:
        super().__init__(network, run)
        self.method = method

    def step(self, batch: Batch) -> dict[str, Tensor]:
        self.optimiser.zero_grad()
        attack, losses = Intervention(on_input=Perturbation(self.method.step_size)), []
        for _ in range(self.method.ascents):
            loss = self.network.risk(self.network(batch, attack), batch.y)
            (loss / self.method.ascents).backward()
            losses.append(loss.detach())
        self.optimiser.step()
        return {"train_loss": torch.stack(losses).mean()}


@dataclass(frozen=True)
class FLAG(NetworkMethod):
    name = "flag"
    title = "FLAG"
    summary = (
        "The node features are pushed, in a few small steps, in the direction that raises the "
        "loss. The network's gradients are collected during those same steps. "
        "One update therefore sees perturbations of several sizes."
    )
    citation = "Kong et al., 2022."
    departures = (
        "As in the authors' code, each step follows the sign of the gradient, and in molecules "
        "it moves the atom embeddings."
    )
    layout, tasks = "packed", TASKS

    step_size: float = setting(
        1e-3,
        low=0.0,
        high=1.0,
        search=(1e-3, 5e-3, 1e-2, 5e-2),
        help="How far each feature moves in one step.",
    )
    ascents: int = setting(
        3,
        low=1,
        high=20,
        cap=5,
        search=(2, 3, 5),
        help="Forward and backward passes for each batch.",
    )

    def learner(self, network: Classifier, run: Context) -> Learner:
        return FlagLearner(network, run, self)
