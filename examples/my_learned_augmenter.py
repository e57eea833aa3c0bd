"""A learned augmenter: a module that weakens the edges that the network relies on most.

gda compare MUTAG --plugin my_learned_augmenter.py --methods edge-adversary,dropedge
"""

from torch import Tensor, nn
from torch_geometric.data import Batch

import gda_core as gda


@gda.register
class EdgeAdversary(gda.LossMethod):
    name, title = "edge-adversary", "Edge adversary"
    share: float = gda.setting(0.8, low=0.1, high=1.0, help="The mean edge weight to aim for.")

    def modules(self, inputs: int, width: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Linear(16, 1), nn.Sigmoid())

    def loss(self, model: gda.BatchModel, batch: Batch, modules: nn.Module) -> Tensor:
        source, target = batch.edge_index
        mask = modules(batch.x[source] + batch.x[target])[:, 0]
        # The same values with the gradient reversed: the adversary raises what the network lowers.
        reversed_mask = 2 * mask.detach() - mask
        weakened = batch.clone()
        weakened.edge_weight = batch.edge_weight * reversed_mask
        task_loss = model.loss(model(batch), batch.y) + model.loss(model(weakened), batch.y)
        return task_loss / 2 + 10 * (mask.mean() - self.share) ** 2
