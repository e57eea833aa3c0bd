"""Several GCNs or GINs of one shape, computed as one. Every tensor starts with the member.

A step on small graphs costs its number of operations and not their size, so ten members take
little longer than one. Members are padded with zeros to one size, and no sum reads the padding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor
from torch.nn.functional import pad

from gda_core.models.batch import Batch, MatrixHop
from gda_core.models.network import Network
from gda_core.models.sparse import SparseMatrix


def _stacked(tensors: Sequence[Tensor], like: Tensor) -> Tensor:
    rows, columns = (max(one.shape[axis] for one in tensors) for axis in (0, 1))
    padded = [pad(one, (0, columns - one.shape[1], 0, rows - len(one))) for one in tensors]
    return torch.stack(padded).to(like)


@dataclass(frozen=True)
class Batches:
    """One merged batch of each member."""

    x: Tensor
    hops: Sequence[SparseMatrix]
    sums: SparseMatrix
    sizes: Tensor
    shares: Tensor
    unbiased: Tensor
    """What turns the variance of a member's nodes into an estimate."""
    y: Tensor
    """On the scale of the outputs."""
    weights: Tensor
    """(members, graphs): each graph's share of its member's loss."""
    counts: Sequence[int]

    @classmethod
    def of(cls, batches: Sequence[Batch], networks: Sequence[Network], like: Tensor) -> "Batches":
        """From batches and networks on the CPU."""

        def joined(blocks: Sequence[SparseMatrix]) -> SparseMatrix:
            rows, columns = (max(one.matrix.shape[axis] for one in blocks) for axis in (0, 1))
            return SparseMatrix.along_diagonal(blocks, (rows, columns), like)

        levels = zip(*(batch.hops for batch in batches), strict=True)
        pools, counts = [batch.pool for batch in batches], list(map(len, batches))
        nodes = _stacked([pool.sizes.sum(dim=0, keepdim=True) for pool in pools], like)
        return cls(
            _stacked([batch.x for batch in batches], like),
            [joined([cast(MatrixHop, hop).matrix for hop in level]) for level in levels],
            joined([pool.sums for pool in pools]),
            _stacked([pool.sizes for pool in pools], like).clamp_min(1),
            _stacked([pool.shares[None] for pool in pools], like),
            nodes / (nodes - 1).clamp_min(1),
            _stacked([net.wanted(b.y) for net, b in zip(networks, batches, strict=True)], like),
            _stacked([torch.full((1, count), 1 / count) for count in counts], like)[:, 0],
            counts,
        )


class SideBySide:
    def __init__(self, networks: Sequence[Network], like: Tensor) -> None:
        first, states = networks[0], [network.state_dict() for network in networks]
        self.readout, self.norm = first.readout, getattr(first.backbone, "norm", None)
        self.tensors = {
            name: _stacked([torch.atleast_2d(state[name]) for state in states], like)
            for name, tensor in states[0].items()
            if tensor.is_floating_point()
        }
        self.parameters = [self.tensors[n].requires_grad_() for n, _ in first.named_parameters()]

    def outputs(self, batches: Batches, kept: Tensor | None = None) -> Tensor:
        """In training if `kept`, dropout's factor for each embedding, is given."""
        own, states = self.tensors, batches.x
        for level, hop in enumerate(batches.hops):
            layer = f"backbone.layers.{level}."
            if self.norm is None:
                states = _times(hop, states @ own[f"{layer}linear.weight"].mT) + own[f"{layer}bias"]
            else:
                hidden = _times(hop, states @ own[f"{layer}first.weight"].mT)
                states = self._linear(
                    f"{layer}second", (hidden + own[f"{layer}first.bias"]).relu_()
                )
            states = states.relu_()
        if self.norm is not None:
            states = self._normalised(states, batches, kept is not None)
        embeddings = _times(batches.sums, states)
        embeddings = embeddings if self.readout == "sum" else embeddings / batches.sizes
        return self._linear("head", embeddings if kept is None else embeddings * kept)

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        return self.tensors[f"{name}.bias"].baddbmm(inputs, self.tensors[f"{name}.weight"].mT)

    def _normalised(self, states: Tensor, batches: Batches, training: bool) -> Tensor:
        assert self.norm is not None
        names = ("running_mean", "running_var", "weight", "bias")
        usual, variance, weight, bias = (self.tensors[f"backbone.norm.{name}"] for name in names)
        mean = batches.shares @ states if training else usual
        centred = states - mean
        if training:
            running, variance = variance, batches.shares @ (centred * centred)
            usual.lerp_(mean.detach(), self.norm.momentum)
            running.lerp_(variance.detach() * batches.unbiased, self.norm.momentum)
        return torch.addcmul(bias, centred, weight * (variance + self.norm.eps).rsqrt())


def hand_back(tensors: dict[str, Tensor], member: int, network: Network) -> None:
    """Give a network its own part of stacked weights."""
    for name, tensor in network.state_dict().items():
        if name in tensors:
            rows, columns = torch.atleast_2d(tensor).shape
            tensor.copy_(tensors[name][member, :rows, :columns].reshape(tensor.shape))


def risks(outputs: Tensor, batches: Batches) -> Tensor:
    """(members,): each one's mean loss."""
    if outputs.shape[2] == 1:
        return ((outputs - batches.y)[..., 0].square() * batches.weights).sum(dim=1) / 2
    # A softmax over a few classes is quick only where they are not the last axis.
    losses = (outputs.mT.contiguous().log_softmax(dim=1) * batches.y.mT).sum(dim=1)
    return -(losses * batches.weights).sum(dim=1)


def _times(matrix: SparseMatrix, states: Tensor) -> Tensor:
    return (matrix @ states.flatten(0, 1)).unflatten(0, (len(states), -1))
