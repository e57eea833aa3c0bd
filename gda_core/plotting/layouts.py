"""Where to put the nodes of a graph. The same graph always gets the same picture."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

_ALL_PAIRS_UP_TO = 250
_PIVOTS = 40


def layout(n_nodes: int, edges: np.ndarray) -> np.ndarray:
    """(nodes, 2) positions at which an edge is about 1 long. Loose parts stand side by side."""
    low, high = np.asarray(edges, dtype=np.int32).reshape(-1, 2).T
    adjacency = coo_array((np.ones(len(low)), (low, high)), shape=(n_nodes, n_nodes)).tocsr()
    adjacency = adjacency + adjacency.T
    _, parts = connected_components(adjacency, directed=False)
    members = np.split(np.argsort(parts, kind="stable"), np.cumsum(np.bincount(parts))[:-1])
    members.sort(key=len, reverse=True)
    shapes = [
        _connected(adjacency[nodes][:, nodes]) if len(nodes) > 2 else np.eye(2, k=-1)[: len(nodes)]
        for nodes in members
    ]
    boxes = np.array([np.ptp(shape, axis=0) + 1 for shape in shapes])
    width = max(boxes[:, 0].max(), 1.2 * np.sqrt(boxes.prod(axis=1).sum()))
    positions = np.zeros((n_nodes, 2))
    left = top = shelf = 0.0
    for nodes, shape, box in zip(members, shapes, boxes, strict=True):
        if left + box[0] > width:
            left, top, shelf = 0.0, top - shelf, 0.0
        positions[nodes] = shape - (shape[:, 0].min(), shape[:, 1].max()) + (left, top)
        left, shelf = left + box[0], max(shelf, box[1])
    return positions


def _connected(adjacency: csr_array) -> np.ndarray:
    """Lower the stress between drawn and path distances, starting from classical scaling.

    A large graph measures only from a few pivots (Brandes and Pich's pivot MDS), and along its
    edges. Points are complex numbers here.
    """
    count = adjacency.shape[0]
    if count <= _ALL_PAIRS_UP_TO:
        pivots, hops = np.arange(count), shortest_path(adjacency, unweighted=True)
    else:
        chosen, rows = [0], [shortest_path(adjacency, unweighted=True, indices=0)]
        while len(chosen) < _PIVOTS:
            chosen.append(int(np.min(rows, axis=0).argmax()))
            rows.append(shortest_path(adjacency, unweighted=True, indices=chosen[-1]))
        pivots, hops = np.array(chosen), np.array(rows).T
    centred = hops**2 - (hops**2).mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(centred, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2]) @ (1, 1j)
    points *= hops.mean() / np.abs(points[:, None] - points[pivots]).mean()
    points += np.random.default_rng(0).normal(0, 0.1, (count, 2)) @ (1, 1j)  # Parts twin nodes.

    # Each pivot stands for several nodes, but must not outweigh a node's own edges.
    weights = np.minimum(count / len(pivots) / np.maximum(hops, 1) ** 2, 1) * (hops > 0)
    source, target = adjacency.nonzero()
    gather = csr_array(
        (np.ones(len(source)), (source, np.arange(len(source)))), (count, len(source))
    )
    totals = weights.sum(axis=1) + gather.sum(axis=1)
    for _ in range(80 if count <= _ALL_PAIRS_UP_TO else 20):
        gaps, steps = points[:, None] - points[pivots], points[source] - points[target]
        pulls = weights @ points[pivots] + (weights * hops / (abs(gaps) + 1e-9) * gaps).sum(axis=1)
        pulls += gather @ (points[target] + steps / (abs(steps) + 1e-9))
        points += 0.9 * (pulls / totals - points)  # A full step can swing for ever.
    points -= points.mean()
    points *= np.exp(-0.5j * np.angle((points**2).sum()))  # The long side lies flat.
    return np.column_stack([points.real, points.imag])
