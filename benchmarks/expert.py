"""The harder baseline: the textbook model, in the loop that someone who knows PyG well writes.

Batches are made once and stay on the device. Each has a sparse adjacency matrix, normalised in
advance for GCN, and Adam is fused. An augmenter changes the edges in every step, so its training
batches keep their edge lists.
"""

import copy
import random
from collections.abc import Callable, Sequence

import torch
from torch.nn.functional import cross_entropy
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks.textbook import TextbookNetwork
from gda_core.models.network import Architecture
from gda_core.training.context import TrainingSettings


def with_matrix(batch: Data, normalised: bool) -> Data:
    edges, weights = batch.edge_index, None
    if normalised:
        edges, weights = gcn_norm(edges, num_nodes=batch.num_nodes)
    batch.adj_t = to_torch_csr_tensor(edges, weights, batch.num_nodes)
    return batch


def train_expert(
    architecture: Architecture,
    settings: TrainingSettings,
    train: Sequence[Data],
    validation: Sequence[Data],
    classes: int,
    device: torch.device,
    transform: Callable[[Data], Data] | None = None,
) -> TextbookNetwork:
    inputs, gcn = train[0].num_features, architecture.backbone == "gcn"
    network = TextbookNetwork(architecture, inputs, classes, transform is not None).to(device)
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, settings.halving, 0.5)
    batches = [batch.to(device) for batch in DataLoader(train, settings.batch_size, shuffle=True)]
    held_out = [batch.to(device) for batch in DataLoader(validation, 256)]
    if transform is None:
        batches, held_out = ([with_matrix(b, gcn) for b in part] for part in (batches, held_out))
    labels = torch.cat([batch.y for batch in held_out])
    best_loss, best = torch.inf, network.state_dict()
    for _ in range(settings.epochs):
        network.train()
        for batch in random.sample(batches, len(batches)):
            batch = transform(copy.copy(batch)) if transform else batch
            optimiser.zero_grad()
            cross_entropy(network(batch), batch.y).backward()
            optimiser.step()
        schedule.step()
        network.eval()
        with torch.no_grad():
            loss = cross_entropy(torch.cat([network(batch) for batch in held_out]), labels).item()
        if loss < best_loss:
            best_loss, best = loss, {n: t.clone() for n, t in network.state_dict().items()}
    network.load_state_dict(best)
    return network
