"""A batch in the general layout, from tensors that are on the device already."""

from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor

from gda_core.models.batch import ArcHop, Batch, EdgeIndex, Pooling
from gda_core.models.packing import Packer
from gda_core.models.sparse import Pattern


@dataclass(frozen=True)
class _GroupSums:
    """Does what `SparseMatrix.summing` does, by index. Its transpose copies each group's row."""

    groups: Tensor
    count: int
    is_transposed: bool = False

    def transposed(self) -> "_GroupSums":
        return _GroupSums(self.groups, self.count, not self.is_transposed)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self.is_transposed:
            return dense.index_select(0, self.groups)
        return dense.new_zeros(self.count, dense.shape[1]).index_add(0, self.groups, dense)


def batch_from_tensors(
    packer: Packer,
    x: Tensor,
    edge_index: Tensor,
    graph_of_node: Tensor,
    graphs: int,
    edge_weight: Tensor | None = None,
    edge_attr: Tensor | None = None,
) -> Batch:
    """An unlabelled batch from PyG's tensors, in which each edge stands in both directions."""
    (source, target), nodes, device = edge_index, len(x), x.device
    pairs = torch.minimum(source, target) * nodes + torch.maximum(source, target)
    loops = x.new_zeros(nodes).index_add(0, source, (source == target).to(x.dtype))
    arcs = EdgeIndex(
        source,
        target,
        x.new_ones(len(source)) if edge_weight is None else edge_weight.to(x.dtype),
        nodes,
        pairs.unique(return_inverse=True)[1],
        Pattern(target, source, nodes),
        1 - loops.clamp_max(1),
        None if edge_attr is None else torch.arange(len(source), device=device),
    )
    sums = _GroupSums(graph_of_node, graphs)
    pool = Pooling(
        cast(Any, sums),
        sums @ x.new_ones(nodes, 1),
        x.new_full((nodes,), 1 / max(nodes, 1)),
        graph_of_node,
        torch.arange(nodes, device=device),
        per_node=True,
    )
    hops = [ArcHop(arcs, packer.coefficients)] * packer.hops
    return Batch("general", x, edge_attr, hops, pool, x.new_empty(graphs, 0), None)
