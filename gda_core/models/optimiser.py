"""torch's fused Adam, through its functional form.

`torch.optim.Adam` gives the same weights, but its first use imports torch's compiler for seconds,
and its bookkeeping is a tenth of a step on small graphs.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(
        self,
        parameters: Iterable[Tensor],
        rate: float,
        weight_decay: float = 0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self.rate, self.weight_decay, self.betas = rate, weight_decay, betas
        # The fused kernel reads the number of steps as float32, whatever the default type.
        self.state = [
            (p, torch.zeros_like(p), torch.zeros_like(p), p.new_zeros((), dtype=torch.float32))
            for p in parameters
        ]
        """For each parameter: itself, its two moments, and its number of steps."""

    def zero_grad(self) -> None:
        for parameter, *_ in self.state:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        """Update the parameters that have a gradient."""
        self.apply([parameter.grad for parameter, *_ in self.state])

    def apply(self, gradients: Sequence[Tensor | None]) -> None:
        """Update the parameters by contiguous gradients in their order. Autograd must be off."""
        rows = [(g, *own) for g, own in zip(gradients, self.state, strict=True) if g is not None]
        given, parameters, firsts, seconds, steps = map(list, zip(*rows, strict=True))
        adam(
            parameters,
            given,
            firsts,
            seconds,
            [],
            steps,
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            eps=1e-8,
            lr=self.rate,
            weight_decay=self.weight_decay,
        )
