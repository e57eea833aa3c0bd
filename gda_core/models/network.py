"""A graph classifier in stages: input, backbone, readout and a linear head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gda_core.data.graphs import Graphs
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.task import Task, censored_errors
from gda_core.models.backbones import BACKBONES, backbone_title, parse_backbone
from gda_core.models.backbones.base import Backbone, Change, glorot
from gda_core.models.backbones.foreign import Foreign, brings_weights
from gda_core.models.backbones.vectors import AsGiven
from gda_core.models.batch import ArcHop, Batch, Hop, Layout
from gda_core.models.packing import Packer
from gda_core.settings import Settings, setting


@dataclass(frozen=True)
class Architecture(Settings):
    backbone: str = setting(
        "gcn", choices=tuple(BACKBONES), parse=parse_backbone, help="The message-passing layer."
    )
    depth: int = setting(2, low=1, high=8, cap=5, help="Rounds of message passing.")
    width: int = setting(
        32, low=2, high=512, cap=64, help="Size of the node states and the embedding."
    )
    readout: str = setting(
        "mean", choices=("mean", "sum", "max"), help="How node states become one graph embedding."
    )
    dropout: float = setting(0.5, low=0.0, high=0.9, help="Dropout before the head.")
    node_dropout: float = setting(
        0.0, low=0.0, high=0.9, advanced=True, help="Dropout on the node states after each layer."
    )
    freeze: bool = setting(
        False, advanced=True, help="Train only the head, on a pretrained model of your own."
    )

    @property
    def title(self) -> str:
        return backbone_title(self.backbone)

    @property
    def is_foreign(self) -> bool:
        """Whether the backbone is a model of the user's."""
        return "@" in self.backbone

    @property
    def is_pretrained(self) -> bool:
        """Whether that model comes with weights, and so expects its inputs unchanged."""
        return self.is_foreign and (self.freeze or brings_weights(self.backbone))

    def layers(self, inputs: int, depth: int, bond_inputs: int) -> Backbone:
        sizes = inputs, self.width, depth, bond_inputs
        if self.is_foreign:
            layers: Backbone = Foreign.of(self.backbone, *sizes, freeze=self.freeze)
        else:
            layers = BACKBONES.get(self.backbone, AsGiven)(*sizes)
        layers.dropout = self.node_dropout
        return layers


@dataclass(frozen=True)
class Dimensions:
    """What the data dictates of a network."""

    inputs: int
    bond_inputs: int
    task: Task

    @property
    def outputs(self) -> int:
        return self.task.outputs

    @classmethod
    def of(cls, graphs: Graphs) -> "Dimensions":
        bond_inputs = 0 if graphs.bonds is None else graphs.bonds.width
        return cls(graphs.nodes.width, bond_inputs, graphs.task)


def weights_suffice(
    recipe: FeatureRecipe, architecture: Architecture, weights: Mapping[str, np.ndarray]
) -> bool:
    """Whether a file's network is small, or no larger than its weights. Ask before building it."""
    inputs, stored = recipe.width + recipe.bond_width, sum(one.size for one in weights.values())
    width = architecture.width if architecture.backbone in BACKBONES else 1
    return 0 < inputs * width <= max(stored, 100_000)


@dataclass(frozen=True)
class Intervention:
    """What a method may do inside one forward pass. None of it works on a merged batch."""

    on_input: Change | None = None
    """Changes the node features or, for molecules, the atom embeddings."""
    on_hidden: Change | None = None
    """Changes the first layer's output, before its activation."""
    node_mask: Tensor | None = None
    """(nodes,): scales the input of each node."""
    arc_mask: Tensor | None = None
    """(arcs,): scales the weight of each arc. It needs the general layout."""


class Classifier(nn.Module):
    """Anything that embeds a batch and predicts from the embeddings with one linear layer."""

    unit: Tensor | None
    """For a number: the training targets' mean and standard deviation, which scale its output."""

    keeps_snapshots: ClassVar[bool] = False
    """Whether its weights at a few earlier epochs are worth storing too."""

    def __init__(self, width: int, task: Task, dropout: float) -> None:
        super().__init__()
        self.task = task
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(width, task.outputs)
        unit = torch.tensor([0.0, 1.0], dtype=torch.float64)
        self.register_buffer("unit", unit if task.is_regression else None)

    def fit_target_scaler(self, y: np.ndarray) -> None:
        """From the labels of the training graphs."""
        if self.unit is not None:
            scaled = self.task.fit_target_scaler(y)
            self.unit = self.unit.new_tensor([scaled.mean, scaled.std])

    def output_gradients(self, outputs: Tensor, y: Tensor) -> Tensor:
        """Each graph's gradient of its loss in its outputs. For a number, that is its error."""
        if self.unit is None:
            return outputs.softmax(dim=1) * y.sum(dim=1, keepdim=True) - y
        errors = outputs - ((y[:, :1] - self.unit[0]) / self.unit[1]).to(outputs.dtype)
        return censored_errors(errors, y[:, 1:]) if self.task.censored else errors

    def risk(self, outputs: Tensor, y: Tensor) -> Tensor:
        """The task's mean loss."""
        if self.task.is_regression:
            return self.output_gradients(outputs, y).square().mean() / 2
        return cross_entropy(outputs, y)

    def packer(self, layout: Layout = "merged") -> Packer:
        """The packer whose batches this network takes, on its device and in its number type."""
        raise NotImplementedError

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        raise NotImplementedError

    def classify(self, embeddings: Tensor) -> Tensor:
        return self.head(self.dropout(embeddings))

    def forward(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.classify(self.embed(batch, intervention))


class Network(Classifier):
    def __init__(self, architecture: Architecture, sizes: Dimensions) -> None:
        width = architecture.width
        super().__init__(width, sizes.task, architecture.dropout)
        self.readout = architecture.readout
        embeds_atoms = sizes.bond_inputs and not architecture.is_foreign
        self.atoms = glorot(sizes.inputs, width) if embeds_atoms else None
        inputs = sizes.inputs if self.atoms is None else width
        self.backbone = architecture.layers(inputs, architecture.depth, sizes.bond_inputs)
        if self.backbone.outputs != width:
            self.head = nn.Linear(self.backbone.outputs, sizes.outputs)

    def packer(self, layout: Layout = "merged") -> Packer:
        backbone, like = self.backbone, self.head.weight.new_empty(0)
        if layout == "merged" and backbone.dropout and self.training:
            layout = "packed"
        layout = "general" if backbone.needs_arcs else layout
        work = sum(weights.numel() for weights in backbone.layers[-1:].parameters())
        return Packer(backbone.coefficients, backbone.hops, layout, like, backbone.symmetric, work)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.backbone.read(self._layers(batch, intervention), batch.pool, self.readout)

    def node_states(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        return self.backbone.finish(self._layers(batch, intervention), batch.pool)

    def _layers(self, batch: Batch, intervention: Intervention | None) -> Tensor:
        states = batch.x if self.atoms is None else self.atoms(batch.x)
        if intervention is None:
            return self.backbone(states, batch.hops, batch.bonds, batch.pool)
        if batch.layout == "merged":
            raise ValueError("A merged batch has no state per node. Pack it as 'packed'.")
        if intervention.on_input is not None:
            states = intervention.on_input(states)
        if intervention.node_mask is not None:
            states = states * intervention.node_mask[:, None]
        hops = _masked(batch.hops, intervention.arc_mask)
        return self.backbone(states, hops, batch.bonds, batch.pool, intervention.on_hidden)


def _masked(hops: Sequence[Hop], mask: Tensor | None) -> Sequence[Hop]:
    if mask is None:
        return hops
    if not isinstance(hops[0], ArcHop):
        raise ValueError("An arc mask needs a batch packed as 'general'.")
    return [hops[0].masked(mask)] * len(hops)
