"""The plain loss of a GCN or a GIN and its gradients, written out without autograd.

On small graphs autograd's bookkeeping costs more than the arithmetic. On large ones, this gains
by overwriting arrays that autograd would have to keep. Call it in inference mode, on merged or
packed batches. The training setting gradients="autograd" turns it off.
"""

from typing import Any, NamedTuple, TypeGuard, cast

import torch
from torch import Tensor

from gda_core.models.backbones.gcn import GCN
from gda_core.models.backbones.gin import GIN
from gda_core.models.batch import Batch, BlockHop, ExpandingHop, MatrixHop, Pooling
from gda_core.models.network import Classifier, Network
from gda_core.models.norms import NodeNorm
from gda_core.models.tall import across, times


def is_written_out(network: Classifier) -> TypeGuard[Network]:
    """Whether `Backprop` knows this network: on the CPU, with no bonds or node dropout."""
    return (
        type(network) is Network
        and type(network.backbone) in (GCN, GIN)
        and network.head.weight.device.type == "cpu"
        and network.atoms is None
        and network.readout == "mean"
        and not network.backbone.dropout
    )


class _Pass(NamedTuple):
    inputs: Tensor
    hidden: Tensor
    """After the hop. In a GCN these are the outputs too."""
    outputs: Tensor


class Backprop:
    def __init__(self, network: Network) -> None:
        backbone: Any = network.backbone
        self.network, self.dropout = network, network.dropout.p
        self.norm: NodeNorm | None = getattr(backbone, "norm", None)
        self.head = [network.head.weight, network.head.bias]
        weights: list[list[Tensor]] = [
            [layer.linear.weight, layer.bias] if self.norm is None else list(layer.parameters())
            for layer in backbone.layers
        ]
        self.layers = [[tensor.detach() for tensor in own] for own in weights]
        scales = [] if self.norm is None else [self.norm.weight, self.norm.bias]
        self.parameters = [*self.head, *scales, *(p for own in weights[::-1] for p in own)]
        """In the order of their gradients."""

    def outputs(self, batch: Batch) -> Tensor:
        """As the network gives them in evaluation mode."""
        means = (batch.pool.sums @ self._forward(batch)[-1].outputs).div_(batch.pool.sizes)
        if (norm := self.norm) is not None:
            scale = (norm.running_var + norm.eps).rsqrt_().mul_(norm.weight)
            means = torch.addcmul(norm.bias, means.sub_(norm.running_mean), scale)
        return torch.addmm(self.head[1], means, self.head[0].T)

    def gradients(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """The loss in training mode, and its gradient for each of `parameters`."""
        passes, pool = self._forward(batch), batch.pool
        if self.norm is None:
            means = (pool.sums @ passes[-1].outputs).div_(pool.sizes)
            loss, of_means, found = self._through_head(means, batch.y)
            gradient = pool.sums.transposed() @ of_means.div_(pool.sizes)
        else:
            loss, gradient, found = self._through_norm(passes[-1].outputs, pool, batch.y)

        for level in reversed(range(len(passes))):
            # Each array is let go at once, so that the next takes its place in the cache.
            (inputs, hidden, outputs), (first, _, *second) = passes.pop(), self.layers[level]
            gradient, of_second = _through_relu(gradient, outputs), []
            del outputs
            if second:
                of_second = [across(gradient, hidden), gradient.sum(0)]
                gradient = _through_relu(times(gradient, second[0]), hidden)
            del hidden
            hop = cast(MatrixHop | BlockHop | ExpandingHop, batch.hops[level])
            of_bias, gradient = gradient.sum(0), hop.propagate_back(gradient)
            found += [across(gradient, inputs), of_bias, *of_second]
            if level:
                gradient = times(gradient, first)
        return loss, found

    def _forward(self, batch: Batch) -> list[_Pass]:
        passes, inputs = [], batch.x
        for (first, bias, *second), hop in zip(self.layers, batch.hops, strict=True):
            hidden = outputs = hop.propagate(times(inputs, first.T)).add_(bias).relu_()
            if second:
                outputs = times(hidden, second[0].T).add_(second[1]).relu_()
            passes.append(_Pass(inputs, hidden, outputs))
            inputs = outputs
        return passes

    def _through_head(self, embeddings: Tensor, y: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The loss, and its gradients for the embeddings and for the head's parameters."""
        (weight, bias), count = self.head, len(y)
        # In half the time of `torch.dropout`, and with the same draws unless torch has MKL.
        kept = torch.rand(embeddings.shape, dtype=torch.float64).lt_(1 - self.dropout)
        kept = kept.to(embeddings.dtype).div_(1 - self.dropout)
        # With a row for each class, since torch is slow along a short last axis.
        outputs = torch.addmm(bias[:, None], weight, embeddings.mul_(kept).T)
        if self.network.task.is_regression:
            errors = self.network.output_gradients(outputs.T, y).T
            loss = errors.square().sum() / (2 * count)
        else:
            logs, labels = outputs.log_softmax(0), y.T
            loss = (logs * labels).sum() / -count
            errors = logs.exp_().mul_(labels.sum(0)).sub_(labels)
        errors /= count
        return loss, (errors.T @ weight).mul_(kept), [errors @ embeddings, errors.sum(1)]

    def _through_norm(
        self, states: Tensor, pool: Pooling, y: Tensor
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """`NodeNorm.of_means` and the head. The second result is the gradient for the states."""
        norm, nodes = cast(NodeNorm, self.norm), len(pool.state_of_node)
        weighted, share = states, 1 / nodes
        if not pool.per_node:
            weighted, share = states * pool.shares[:, None], 1.0
        totals = pool.sums @ states
        mean = totals.sum(0).div_(nodes)
        squares = (weighted * states).sum(0).mul_(share)
        variance = squares.addcmul_(mean, mean, value=-1).clamp_min_(0)
        norm.record(mean, variance, nodes)
        inverse = variance.add_(norm.eps).rsqrt_()
        scores, gain = totals.div_(pool.sizes).sub_(mean).mul_(inverse), norm.weight

        loss, of_embeddings, found = self._through_head(torch.addcmul(norm.bias, scores, gain), y)

        of_gain, of_bias, scale = (
            scores.mul_(of_embeddings).sum(0),
            of_embeddings.sum(0),
            gain * inverse,
        )
        shrinking = (of_gain * scale).mul_(inverse)  # Minus twice the gradient for the variance.
        of_mean = (shrinking * mean).addcmul_(of_bias, scale, value=-1)
        of_totals = of_embeddings.mul_(scale).div_(pool.sizes).add_(of_mean, alpha=1 / nodes)
        of_states = (pool.sums.transposed() @ of_totals).addcmul_(weighted, shrinking, value=-share)
        return loss, of_states, [*found, of_gain, of_bias]


def _through_relu(gradient: Tensor, outputs: Tensor) -> Tensor:
    return gradient.mul_(outputs.sign())
