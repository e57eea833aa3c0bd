"""Whether AIA's adversary makes new graphs at all."""

from dataclasses import dataclass

import numpy as np

from gda_core.data.motif import motif_nodes
from gda_core.data.topology import Topology
from gda_core.studies.shift.masks import Mask

UNTOUCHED = 0.98
"""A mask whose mean is above this removes next to nothing."""
UNIFORM = 0.01
"""A mask that varies less than this only scales a graph, which a batch norm undoes."""


@dataclass(frozen=True)
class Adversary:
    """Its mask on some graphs. 1 leaves a node or an edge as it is, and 0 removes it."""

    nodes: float
    """The mean over nodes."""
    edges: float
    node_deviation: float
    """The standard deviation within a graph, averaged over the graphs."""
    edge_deviation: float

    @classmethod
    def of(cls, mask: Mask, shape: Topology) -> "Adversary":
        assert mask.nodes is not None
        assert mask.edges is not None
        owners = shape.graph_of_node
        nodes, node_deviation = _mean_and_deviation(mask.nodes, owners)
        edges, edge_deviation = _mean_and_deviation(mask.edges, owners[shape.edges[:, 0]])
        return cls(nodes, edges, node_deviation, edge_deviation)

    @property
    def collapsed(self) -> bool:
        parts = (self.nodes, self.node_deviation), (self.edges, self.edge_deviation)
        return all(mean > UNTOUCHED or deviation < UNIFORM for mean, deviation in parts)

    @property
    def sentence(self) -> str:
        kept = f"{self.edges:.0%} of the edges and {self.nodes:.0%} of the nodes"
        if not self.collapsed:
            return f"AIA's adversary keeps {kept}, by weight."
        return (
            f"AIA's adversary has collapsed: it keeps {kept}, much the same all over a graph. "
            "It makes no new graphs, so any gain comes from the stable mask. "
            "Lower its edge target, or raise its adversary weight."
        )


def _mean_and_deviation(values: np.ndarray, graphs: np.ndarray) -> tuple[float, float]:
    """`graphs` is sorted. Graphs without any edge lose none."""
    if not len(values):
        return 1.0, 0.0
    each = np.split(values.astype(np.float64), np.flatnonzero(np.diff(graphs)) + 1)
    return float(values.mean()), float(np.mean([one.std() for one in each]))


def removed_weight(mask: Mask, shape: Topology) -> np.ndarray:
    """On Motif graphs: the share that a mask takes from the motif's edges, and from the base's."""
    assert mask.edges is not None
    inside = motif_nodes(shape)[shape.edges].all(axis=1)
    return 1 - np.array([mask.edges[inside].mean(), mask.edges[~inside].mean()])


def aim_sentence(attack: np.ndarray, shielded: np.ndarray) -> str:
    """From `removed_weight` of the adversary's mask, and of the combined one."""
    return (
        f"The attack takes {attack[0]:.0%} of the motif's edges and {attack[1]:.0%} of the "
        f"base's. With the shield, that is {shielded[0]:.0%} and {shielded[1]:.0%}."
    )
