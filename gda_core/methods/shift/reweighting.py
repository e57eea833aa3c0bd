"""Weights for a batch's graphs that make parts of their embeddings independent."""

from collections.abc import Callable

import torch
from torch import Tensor

Update = Callable[[Tensor, int], None]
"""Moves the logits, given in the first argument with their gradient, in the numbered step."""


def fitted_logits(
    logits: Tensor, dependence: Callable[[Tensor], Tensor], update: Update, steps: int
) -> Tensor:
    """Lower the dependence under softmax(logits), plus the sum of the squared weights."""
    logits.requires_grad_()
    for step in range(steps):
        (logits.grad,) = torch.autograd.grad(objective(logits, dependence), logits)
        with torch.no_grad():
            update(logits, step)
    return logits.detach()


def objective(logits: Tensor, dependence: Callable[[Tensor], Tensor]) -> Tensor:
    return dependence(logits) + logits.softmax(dim=0).square().sum()
