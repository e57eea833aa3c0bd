"""A model's networks as an ordinary PyTorch module."""

import copy
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from gda_core.data.task import Regression
from gda_core.errors import BadSetting
from gda_core.models.from_tensors import batch_from_tensors
from gda_core.studies.predict.calibration import SMOOTHING
from gda_core.studies.predict.members import NetworkMember
from gda_core.studies.predict.model import Model
from gda_core.studies.predict.pyg_features import FeatureEncoder


class GraphNetwork(nn.Module):
    """One network, from a PyG `Batch` to logits or numbers."""

    def __init__(self, member: NetworkMember, uses_weights: bool) -> None:
        super().__init__()
        self.features, self.uses_weights = FeatureEncoder(member.recipe), uses_weights
        self.network = copy.deepcopy(member.fitted.network)
        with torch.no_grad():
            self.network.head.weight.copy_(torch.from_numpy(member.head.weight))
            self.network.head.bias.copy_(torch.from_numpy(member.head.bias))

    def embed(self, batch: Any) -> Tensor:
        x, edge_attr = self.features(batch)
        owners, count = batch.get("batch"), getattr(batch, "num_graphs", 1)
        if owners is None:
            owners = torch.zeros(len(x), dtype=torch.int64, device=x.device)
        weights = batch.get("edge_weight") if self.uses_weights else None
        packer = self.network.packer("general")
        return self.network.embed(
            batch_from_tensors(packer, x, batch.edge_index, owners, count, weights, edge_attr)
        )

    def forward(self, batch: Any) -> Tensor:
        return self.network.classify(self.embed(batch))


class GraphModel(nn.Module):
    """What `gda.to_torch` returns. `classes` names its outputs."""

    offsets: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        if not model.networks:
            raise BadSetting(
                f"The model ({model.title}) has no network: trees and kernel models read "
                "descriptors from RDKit or NumPy, and have no gradient. Use gda.predict for it, or "
                'train a network with gda.run(data, preset="strong").'
            )
        is_whole = len(model.networks) == len(model.members)
        if not is_whole:
            warnings.warn(
                f"The module holds only the networks of {model.title}, so it predicts otherwise "
                "than gda.predict, which also asks the trees and the kernel model.",
                stacklevel=4,
            )
        self.task, self.classes = model.task, model.classes
        weighted = model.weighted is not False
        self.networks = nn.ModuleList(GraphNetwork(one, weighted) for one in model.networks)
        self.slope = model.calibration.slope
        offsets = model.calibration.offsets if is_whole else ()
        self.register_buffer("offsets", torch.tensor(offsets, dtype=torch.float32))

    def embed(self, batch: Any) -> Tensor:
        """(graphs, width). The embeddings of several networks stand side by side."""
        networks: Any = self.networks
        return torch.cat([network.embed(batch) for network in networks], dim=1)

    def forward(self, batch: Any) -> Tensor:
        """(graphs, classes) logits, or (graphs, 1) numbers on the scale of `to_pyg`'s `y`."""
        outputs = torch.stack([network(batch) for network in self.networks])
        if isinstance(self.task, Regression):
            # In training nothing is cut off, or a prediction out of range would have no gradient.
            return (outputs if self.training else outputs.clamp(*self.task.limits)).mean(dim=0)
        if len(self.offsets):
            mean = outputs.softmax(dim=2).mean(dim=0)
            return self.slope * (mean + SMOOTHING).log() + self.offsets
        return outputs[0] if len(outputs) == 1 else outputs.log_softmax(dim=2).logsumexp(dim=0)
