"""Random data sets of a chosen shape, for measuring without a download."""

import numpy as np

from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.task import Classification
from gda_core.data.topology import Topology


def sparse_set(count: int, nodes: int, degree: float = 4, tags: int = 8) -> GraphSet:
    """Paths of about that many nodes, with random edges on top. Class b has more of the tag 0."""
    rng, shapes = np.random.default_rng(0), []
    for size in rng.integers(nodes * 3 // 4, nodes * 5 // 4 + 1, count):
        path = np.column_stack([np.arange(size - 1), np.arange(1, size)])
        drawn = np.sort(rng.integers(size, size=(round(size * (degree / 2 - 1)), 2)), axis=1)
        edges = np.unique(np.vstack([path, drawn[drawn[:, 0] < drawn[:, 1]]]), axis=0)
        shapes.append(Topology(np.array([size]), edges))
    shape, labels = Topology.join(shapes), np.arange(count) % 2
    codes = rng.integers(tags, size=shape.n_nodes, dtype=np.int32)
    codes[rng.random(shape.n_nodes) < 0.4 * labels[shape.graph_of_node]] = 0
    node_tags = {"tag": Tags(tuple(map(str, range(tags))), codes)}
    return GraphSet(f"{count:,} × {nodes:,}", shape, labels, Classification(("a", "b")), node_tags)


def dense_set(count: int, nodes: int) -> GraphSet:
    """Complete weighted graphs, as in a connectome study. Class b has the heavier edges."""
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    edges = np.column_stack(np.triu_indices(nodes, 1))
    weights = (rng.uniform(0.01, 0.9 + 0.1 * label, len(edges)) for label in labels)
    shapes = [Topology(np.array([nodes]), edges, own.astype(np.float32)) for own in weights]
    return GraphSet(
        f"{count:,} × {nodes:,}, dense", Topology.join(shapes), labels, Classification(("a", "b"))
    )
