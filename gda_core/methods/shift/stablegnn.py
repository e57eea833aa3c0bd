"""StableGNN: training graphs are reweighted to make learned clusters independent."""

from dataclasses import dataclass

from torch import Tensor, nn

from gda_core.methods.shift.base import Epoch, OwnLoss, losses
from gda_core.methods.shift.reweighting import fitted_logits
from gda_core.models.batch import Batch
from gda_core.models.network import Architecture, Classifier, Dimensions, Intervention
from gda_core.models.optimiser import Adam
from gda_core.models.stack import Stack, Stacked
from gda_core.settings import setting


class ClusterNetwork(Stacked):
    def __init__(self, architecture: Architecture, sizes: Dimensions, clusters: int) -> None:
        super().__init__(clusters * architecture.width, sizes.task, architecture.dropout)
        self.encoder = Stack(architecture, sizes, architecture.depth - 1)
        self.features = Stack(architecture, sizes, 1, on_states=True)
        self.assigner = Stack(architecture, sizes, 1, on_states=True)
        self.to_clusters = nn.Linear(architecture.width, clusters)

    def assignment(self, batch: Batch, states: Tensor) -> Tensor:
        """(nodes, clusters), each row summing to 1."""
        return self.to_clusters(self.assigner(batch, states)).softmax(dim=1)

    def embed(self, batch: Batch, intervention: Intervention | None = None) -> Tensor:
        states = self.encoder(batch)
        shares = self.assignment(batch, states)[:, :, None] * self.features(batch, states)[:, None]
        return batch.pool.sums @ shares.flatten(1)


def hsic(grams: Tensor, weights: Tensor) -> Tensor:
    """(clusters, clusters), from each cluster's inner products between the batch's graphs."""
    products = grams * (weights[:, None] * weights)
    halves = products.diagonal(dim1=1, dim2=2) / 2
    # Centring removes the 1 of a kernel near it, so it is left out and costs no digits.
    kernels = (products - halves[:, :, None] - halves[:, None]).expm1()
    means = kernels.mean(dim=2)
    offsets = means - means.mean(dim=1, keepdim=True) / 2
    centred = (kernels - offsets[:, :, None] - offsets[:, None]).flatten(1)
    return centred @ centred.T / (len(weights) - 1) ** 2


@dataclass(frozen=True)
class StableGNN(OwnLoss):
    name = "stablegnn"
    title = "StableGNN"
    summary = (
        "Each graph is pooled into a few learned clusters, which act as high-level variables. "
        "In the second half of training, graphs get weights that make those variables "
        "independent. The head then cannot lean on a cluster that only goes along with the cause."
    )
    inside_layers = True
    citation = "Fan et al., 2023."
    departures = (
        "The clusters are concatenated. The network that the authors' script loads sums them, "
        "which leaves nothing to decorrelate."
    )
    layout, cost = "general", 4.0

    clusters: int = setting(7, low=1, high=16, search=(3, 5, 7), help="Clusters in each graph.")
    restraint: float = setting(
        2.0,
        low=0.01,
        high=1e4,
        log=True,
        search=(0.5, 2.0, 8.0),
        help="Divides the dependence. More keeps the weights closer to uniform.",
    )
    inner_steps: int = setting(50, low=0, high=200, help="Steps on the weights for each batch.")

    def build(self, architecture: Architecture, sizes: Dimensions) -> Classifier:
        return ClusterNetwork(architecture, sizes, self.clusters)

    def weights(self, embeddings: Tensor) -> Tensor:
        clusters = embeddings.unflatten(1, (self.clusters, -1)).transpose(0, 1)
        grams, start = clusters @ clusters.mT, embeddings.new_zeros(len(embeddings))
        adam = Adam([start], 1.0)

        def dependence(logits: Tensor) -> Tensor:
            return 1000 / self.restraint * hsic(grams, logits.softmax(dim=0)).triu(1).sum()

        steps = self.inner_steps if len(embeddings) > 1 and self.clusters > 1 else 0
        return fitted_logits(start, dependence, lambda *_: adam.step(), steps).softmax(dim=0)

    def loss(self, network: ClusterNetwork, batch: Batch, epoch: Epoch) -> Tensor:
        embeddings = network.embed(batch)
        each = losses(network.classify(embeddings), batch.y)
        return each @ self.weights(embeddings.detach()) if epoch.in_second_half else each.mean()
