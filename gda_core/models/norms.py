"""Batch normalisation and dropout, in the forms that graphs need."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from gda_core.models.batch import Pooling


class NodeNorm(nn.BatchNorm1d):
    """Batch normalisation over nodes, where one state may stand for many nodes."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def over(self, states: Tensor, pool: Pooling) -> Tensor:
        if not self.training or (pool.per_node and len(states) > 1):
            return self(states)
        mean = pool.shares @ states
        centred = states - mean
        return self._scaled(centred, mean, pool.shares @ (centred * centred), pool)

    def of_means(self, states: Tensor, pool: Pooling) -> Tensor:
        """The mean of `over` in each graph, in training, without a normalised copy of each node."""
        totals, squares = _SumsAndSquares.apply(pool, states)
        mean = totals.sum(dim=0) / len(pool.state_of_node)
        variance = (squares - mean * mean).clamp_min(0)
        return self._scaled(totals / pool.sizes - mean, mean, variance, pool)

    def record(self, mean: Tensor, variance: Tensor, nodes: int) -> None:
        """Move the running statistics towards those of a batch."""
        # Through `data`, as torch's own pass does, so that earlier passes keep their gradients.
        self.running_mean.data.lerp_(mean, self.momentum)
        self.running_var.data.lerp_(variance * (nodes / max(nodes - 1, 1)), self.momentum)

    def _scaled(self, centred: Tensor, mean: Tensor, variance: Tensor, pool: Pooling) -> Tensor:
        self.record(mean.detach(), variance.detach(), len(pool.state_of_node))
        return torch.addcmul(self.bias, centred, self.weight * (variance + self.eps).rsqrt())


class _SumsAndSquares(torch.autograd.Function):
    """Each graph's sum of states, and the nodes' mean square, with one array for both gradients."""

    @staticmethod
    def forward(context: Any, pool: Pooling, states: Tensor) -> tuple[Tensor, Tensor]:
        context.pool = pool
        context.save_for_backward(states)
        return pool.sums @ states, pool.shares @ (states * states)

    @staticmethod
    def backward(context: Any, of_sums: Tensor, of_squares: Tensor) -> tuple[None, Tensor]:
        pool, (states,) = context.pool, context.saved_tensors
        if pool.per_node:
            of_states = of_sums.index_select(0, pool.graph_of_node)
            return None, of_states.addcmul_(states, of_squares * (2 / len(states)))
        of_states = pool.sums.transposed() @ of_sums
        return None, of_states.addcmul_(states, torch.outer(pool.shares, 2 * of_squares))


class RowNorm(nn.BatchNorm1d):
    """Batch normalisation over graphs. A batch of one is normalised as in evaluation."""

    def forward(self, rows: Tensor) -> Tensor:
        if len(rows) > 1:
            return super().forward(rows)
        return batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias)


@contextmanager
def statistics_kept(module: nn.Module) -> Iterator[None]:
    """Passes in here leave the running statistics alone.

    Prediction uses those statistics, so a pass that prediction never makes must not move them.
    """
    momenta = {m: m.momentum for m in module.modules() if isinstance(m, nn.BatchNorm1d)}
    for norm in momenta:
        norm.momentum = 0.0
    try:
        yield
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum


def dropped(states: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout. On the CPU, uniform draws take a fraction of the time of torch's Bernoulli ones."""
    if not (rate and training):
        return states
    return states * torch.rand_like(states).ge_(rate).div_(1 - rate)
