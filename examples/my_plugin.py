"""A new augmenter and a PyG model, for the app and the commands.

gda compare MUTAG --plugin my_plugin.py --methods add-edges,dropedge --backbone my-gin
gda app --plugin my_plugin.py
"""

import torch
from torch_geometric.data import Data
from torch_geometric.nn import GIN
from torch_geometric.utils import to_undirected

import gda_core as gda


@gda.register
def add_edges(data: Data, share: float = 0.1) -> Data:
    """Join random pairs of nodes."""
    new = torch.randint(data.num_nodes, (2, round(share * data.num_edges / 2)))
    data.edge_index = to_undirected(torch.cat([data.edge_index, new], dim=1))
    return data


gda.register(lambda inputs, width: GIN(inputs, width, num_layers=2), name="my-gin")
