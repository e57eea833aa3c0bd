"""torch's fused Adam, called directly.

`torch.optim.Adam` gives the same weights, but its first use imports torch's compiler for seconds,
and its bookkeeping is a tenth of a step on small graphs.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor


class Adam:
    def __init__(
        self,
        parameters: Iterable[Tensor],
        rate: float,
        weight_decay: float = 0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self.rate, self.weight_decay, self.betas = rate, weight_decay, betas
        parameters = list(parameters)
        self._steps = torch.zeros(len(parameters), dtype=torch.float32, device=parameters[0].device)
        self.state = [
            (p, torch.zeros_like(p), torch.zeros_like(p), steps)
            for p, steps in zip(parameters, self._steps, strict=True)
        ]
        """For each parameter: itself, its two moments, and its number of steps."""

    def zero_grad(self) -> None:
        for parameter, *_ in self.state:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        """Update the parameters that have a gradient."""
        rows = [(p, p.grad, *rest) for p, *rest in self.state if p.grad is not None]
        parameters, gradients, firsts, seconds, steps = zip(*rows, strict=True)
        torch._foreach_add_(steps, 1)
        self._update(parameters, gradients, firsts, seconds, (), steps)

    def apply(self, gradients: Sequence[Tensor]) -> None:
        """Update all parameters by contiguous gradients in their order. Autograd must be off."""
        parameters, firsts, seconds, steps = zip(*self.state, strict=True)
        self._steps += 1
        self._update(parameters, tuple(gradients), firsts, seconds, (), steps)

    def _update(self, *tensors: tuple[Tensor, ...]) -> None:
        torch._fused_adam_(
            *tensors,
            amsgrad=False,
            maximize=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            eps=1e-8,
            lr=self.rate,
            weight_decay=self.weight_decay,
        )
