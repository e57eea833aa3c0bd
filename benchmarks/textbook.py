"""The baseline: the same model, trained the way that PyG's tutorials do it."""

import copy
import itertools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, GINConv, global_mean_pool

from gda_core.data.graphs import Graphs
from gda_core.models.network import Architecture
from gda_core.training.context import TrainingSettings


def to_pyg(graphs: Graphs) -> list[Data]:
    converted = []
    for graph in graphs:
        edges = torch.from_numpy(graph.edges).T
        both_ways = torch.cat([edges, edges.flip(0)], dim=1)
        label = torch.tensor([graph.y.argmax()])
        converted.append(Data(x=torch.from_numpy(graph.x), edge_index=both_ways, y=label))
    return converted


class TextbookNetwork(nn.Module):
    def __init__(
        self, architecture: Architecture, inputs: int, classes: int, normalise: bool = True
    ) -> None:
        super().__init__()
        width, gin = architecture.width, architecture.backbone == "gin"
        self.layers = nn.ModuleList(
            GINConv(nn.Sequential(nn.Linear(a, b), nn.ReLU(), nn.Linear(b, b)))
            if gin
            else GCNConv(a, b, normalize=normalise)
            for a, b in itertools.pairwise([inputs] + [width] * architecture.depth)
        )
        self.norm = nn.BatchNorm1d(width) if gin else nn.Identity()
        self.head = nn.Sequential(nn.Dropout(architecture.dropout), nn.Linear(width, classes))

    def forward(self, batch: Data) -> Tensor:
        states, edges = batch.x, batch.adj_t if "adj_t" in batch else batch.edge_index
        for layer in self.layers:
            states = layer(states, edges).relu()
        return self.head(global_mean_pool(self.norm(states), batch.batch, len(batch.y)))


def train_textbook(
    architecture: Architecture,
    settings: TrainingSettings,
    train: Sequence[Data],
    validation: Sequence[Data],
    classes: int,
    device: torch.device,
    transform: Callable[[Data], Data] | None = None,
) -> TextbookNetwork:
    network = TextbookNetwork(architecture, train[0].num_features, classes).to(device)
    optimiser = torch.optim.Adam(
        network.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, settings.halving, 0.5)
    loader = DataLoader(train, settings.batch_size, shuffle=True)
    best_loss, best = torch.inf, network.state_dict()
    for _ in range(settings.epochs):
        network.train()
        for batch in loader:
            batch = transform(batch.to(device)) if transform else batch.to(device)
            optimiser.zero_grad()
            cross_entropy(network(batch), batch.y).backward()
            optimiser.step()
        schedule.step()
        if (loss := evaluate(network, validation, device)[0]) < best_loss:
            best_loss, best = loss, copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    return network


@torch.no_grad()
def evaluate(
    network: nn.Module, graphs: Sequence[Data], device: torch.device
) -> tuple[float, float]:
    """The mean loss and the accuracy."""
    network.eval()
    batches = [batch.to(device) for batch in DataLoader(graphs, 256)]
    logits, y = torch.cat([network(b) for b in batches]), torch.cat([b.y for b in batches])
    return cross_entropy(logits, y).item(), (logits.argmax(dim=1) == y).float().mean().item()
