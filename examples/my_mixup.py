"""A mixup: a function from a list of graphs to a list of new ones.

gda compare MUTAG --plugin my_mixup.py --methods bridge-mixup,submix
"""

import random

import torch
from torch_geometric.data import Batch, Data

import gda_core as gda


@gda.register
def bridge_mixup(graphs: list[Data], amount: float = 0.5) -> list[Data]:
    """Join two graphs by one edge, and mix their labels by their sizes."""
    made = []
    for _ in range(round(amount * len(graphs))):
        first, second = random.choices(graphs, k=2)
        both = Batch.from_data_list([first, second])
        u, v = random.randrange(first.num_nodes), random.randrange(first.num_nodes, both.num_nodes)
        bridge = torch.tensor([[u, v], [v, u]])
        share = first.num_nodes / both.num_nodes
        new = Data(
            x=both.x,
            edge_index=torch.cat([both.edge_index, bridge], dim=1),
            edge_weight=torch.cat([both.edge_weight, torch.ones(2)]),
            y=share * first.y + (1 - share) * second.y,
        )
        if both.edge_attr is not None:  # The bridge is a bond of no known kind.
            new.edge_attr = torch.nn.functional.pad(both.edge_attr, (0, 0, 0, 2))
        made.append(new)
    return made
