"""Influence through every weight of a network, which is what augmented graphs need.

A trained network is not at an optimum and its Hessian is indefinite, so the damped Gauss-Newton
matrix takes its place. Conjugate gradients solve once for v = (G + damping·I)⁻¹·ḡ. A graph's score
is then the derivative of its loss along v, which one pass gives for a whole batch.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, cg
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from gda_core.data.graphs import Graphs
from gda_core.models.batch import Batch
from gda_core.models.network import Classifier
from gda_core.progress import Progress, Step, silent
from gda_core.settings import Settings, setting
from gda_core.training.fitted import NODES_PER_BATCH

TOLERANCE = 1e-4


@dataclass(frozen=True)
class SolverSettings(Settings):
    network_damping: float = setting(
        0.01,
        low=1e-4,
        high=10.0,
        log=True,
        help="Added to the whole network's curvature. More of it converges in fewer steps.",
    )
    solver_steps: int = setting(
        500, low=1, high=10_000, cap=1000, help="The most steps that conjugate gradients may take."
    )


@dataclass(frozen=True, eq=False)
class Solution:
    scores: np.ndarray
    """(graphs,); positive means that adding the graph lowers the evaluated loss."""
    parameters: int
    steps: int
    residual: float
    """‖(G + damping·I)·v − ḡ‖ / ‖ḡ‖, computed anew after the last step."""

    @property
    def converged(self) -> bool:
        return self.residual <= TOLERANCE


def network_influence(
    network: Classifier,
    train: Graphs,
    on: Graphs,
    scored: Graphs,
    settings: SolverSettings,
    progress: Progress = silent,
) -> Solution:
    """The influence of each of `scored`, whose labels may be soft, on the mean loss of `on`."""
    network = copy.deepcopy(network).double().eval().requires_grad_()
    evaluated = (_Linearised(network, batch) for batch in _batches(network, on))
    gradient = np.sum([part.pull(part.errors) for part in evaluated], axis=0) / len(on)
    curvature = _GaussNewton(network, _batches(network, train), settings.network_damping)
    counter = count(1)

    def report(_: np.ndarray) -> None:
        progress(Step("Solving by conjugate gradients", next(counter), settings.solver_steps))

    operator = LinearOperator((len(gradient),) * 2, curvature.times, dtype=np.float64)
    direction, _ = cg(
        operator, gradient, rtol=TOLERANCE, maxiter=settings.solver_steps, callback=report
    )
    error = np.linalg.norm(curvature.times(direction) - gradient)
    progress(Step("Scoring the graphs"))
    parts = (_Linearised(network, batch) for batch in _batches(network, scored))
    scores = torch.cat([(part.errors * part.push(direction)).sum(dim=1) for part in parts])
    residual = float(error / (np.linalg.norm(gradient) or 1.0))
    return Solution(scores.cpu().numpy(), len(gradient), next(counter) - 1, residual)


class _Linearised:
    """One batch's logits as a linear function of the weights, with Jacobian J."""

    def __init__(self, network: Classifier, batch: Batch) -> None:
        with sdpa_kernel(SDPBackend.MATH):  # Fused attention has no second derivative.
            self._weights, self._logits = list(network.parameters()), network(batch)
        self._task, outputs = network.task, self._logits.detach()
        self.p = outputs if self._task.is_regression else outputs.softmax(dim=1)
        self.errors = network.output_gradients(outputs, batch.y)
        # Jᵀ·probe is linear in the probe, so differentiating it once more gives products with J.
        self._probe = torch.zeros_like(self._logits, requires_grad=True)
        self._pulled = self._backward(self._probe)

    def push(self, direction: np.ndarray) -> Tensor:
        """J·direction: (graphs, classes)."""
        along = torch.from_numpy(direction).to(self.p)
        return torch.autograd.grad(self._pulled, self._probe, along, retain_graph=True)[0]

    def bend(self, moved: Tensor) -> Tensor:
        """The loss's Hessian in the outputs, times `moved`."""
        if self._task.is_regression:  # Beyond a bound the loss is flat.
            return moved * (self.errors != 0) if self._task.censored else moved
        return self.p * (moved - (self.p * moved).sum(dim=1, keepdim=True))

    def pull(self, of_logits: Tensor) -> np.ndarray:
        """Jᵀ·of_logits: (parameters,)."""
        return self._backward(of_logits).cpu().numpy()

    def _backward(self, of_logits: Tensor) -> Tensor:
        parts = torch.autograd.grad(
            self._logits,
            self._weights,
            of_logits,
            retain_graph=True,
            create_graph=of_logits.requires_grad,
            materialize_grads=True,
        )
        return torch.cat([part.reshape(-1) for part in parts])


class _GaussNewton:
    """The mean of Jᵀ·(diag(p) − ppᵀ)·J over the training graphs, plus damping·I."""

    def __init__(self, network: Classifier, batches: Sequence[Batch], damping: float) -> None:
        self._network, self._batches, self._damping = network, batches, damping
        # Keeping a batch's passes halves the work, but only one batch's are sure to fit in memory.
        self._kept = _Linearised(network, batches[0])

    def times(self, vector: np.ndarray) -> np.ndarray:
        total = np.zeros_like(vector)
        for number, batch in enumerate(self._batches):
            part = _Linearised(self._network, batch) if number else self._kept
            total += part.pull(part.bend(part.push(vector)))
        return total / sum(map(len, self._batches)) + self._damping * vector


def _batches(network: Classifier, graphs: Graphs) -> list[Batch]:
    packer, of_graph = network.packer(), graphs.topology.node_starts[:-1] // NODES_PER_BATCH
    return [packer.pack(graphs.take(np.flatnonzero(of_graph == n))) for n in np.unique(of_graph)]
