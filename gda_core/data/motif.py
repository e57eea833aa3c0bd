"""Generated graphs whose class is a five-node motif, hung on a base that says nothing about it.

The recipe is that of GOOD-Motif (Gui et al., 2022). The motif is always a graph's last five nodes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gda_core.data.domains import dealt_parts, part_environments
from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.splits import part_column
from gda_core.data.task import Classification
from gda_core.data.topology import Topology

Edges = list[tuple[int, int]]

BASES = ("wheel", "tree", "ladder", "star", "path")
TRAINING_BASES = BASES[:3]
MOTIFS: dict[str, Edges] = {
    "house": [(1, 2), (2, 3), (3, 4), (1, 4), (0, 1), (0, 4)],
    "cycle": [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4)],
    "crane": [(1, 2), (2, 3), (3, 4), (1, 4), (0, 1), (0, 3)],
}
MOTIF_NODES = 5
LABEL_NOISE = 0.1
SHIFTS = ("base", "size", "correlation")
WIDTH_CENTRES = (6, 10, 15, 30, 70)
"""In the size shift: of the three training environments, of validation, and of the test."""


def training_set(count: int = 1200, seed: int = 0) -> GraphSet:
    """Graphs on the three training bases, each base an environment."""
    rng = np.random.default_rng(seed)
    environments = rng.integers(len(TRAINING_BASES), size=count)
    bases = [TRAINING_BASES[environment] for environment in environments]
    return generate(bases, rng.integers(5, 16, size=count).tolist(), environments, rng)


def shifted_set(shift: str, count: int, strength: float = 0.9, seed: int = 0) -> GraphSet:
    """All five parts of the shift `base`, `size` or `correlation`.

    Under `correlation` the bases never change. In the three training environments a base follows
    its motif with a chance a little below, at and above `strength`, and afterwards not at all.
    """
    rng, parts = np.random.default_rng(seed), dealt_parts(count)
    environments = part_environments(parts, len(TRAINING_BASES), rng)
    bases, widths, motifs = environments, rng.integers(5, 16, size=count), None
    if shift == "size":
        bases = rng.integers(len(BASES), size=count)
        widths += np.array(WIDTH_CENTRES)[environments] - 10
    elif shift == "correlation":
        spread = min(0.1, strength, 1 - strength)
        chances = np.array([strength - spread, strength, strength + spread, 0, 0])
        motifs, unrelated = rng.integers(len(MOTIFS), size=(2, count))
        bases = np.where(rng.random(count) < chances[environments], motifs, unrelated)
    graphs = generate([BASES[base] for base in bases], widths.tolist(), environments, rng, motifs)
    columns = {**graphs.columns, part_column(shift): tuple(parts)}
    return replace(graphs, name=f"Motif-{shift}", columns=columns)


def generate(
    bases: Sequence[str],
    widths: Sequence[int],
    environments: np.ndarray,
    rng: np.random.Generator,
    motifs: np.ndarray | None = None,
) -> GraphSet:
    """One graph for each base and width, with a noisy label. Motifs are uniform unless given."""
    names = tuple(MOTIFS)
    motifs = rng.integers(len(names), size=len(bases)) if motifs is None else motifs
    redrawn = rng.random(len(bases)) < LABEL_NOISE
    labels = np.where(redrawn, rng.integers(len(names), size=len(bases)), motifs)
    plans = zip(bases, widths, motifs, strict=True)
    shape = Topology.join([_graph(base, width, names[at], rng) for base, width, at in plans])
    return GraphSet(
        "Motif",
        shape,
        labels.astype(np.int64),
        Classification(names),
        node_tags={"constant": Tags(("1",), np.zeros(shape.n_nodes, np.int32))},
        columns={
            "base": tuple(bases),
            "width": tuple(map(str, widths)),
            "motif": tuple(names[at] for at in motifs),
        },
        environments=environments.astype(np.int64),
        rows=np.arange(1, len(bases) + 1, dtype=np.int64),
        notices=("One label in ten is drawn at random, so no model can pass about 93%.",),
    )


def is_motif(graphs: GraphSet) -> bool:
    """Whether these graphs were generated here, so that their true motifs are known."""
    return graphs.origin.get("source") in ("Motif", *(f"Motif-{shift}" for shift in SHIFTS))


def motif_nodes(shape: Topology) -> np.ndarray:
    """(nodes,) bool: the ground truth. The motif's edges are those between two such nodes."""
    return np.arange(shape.n_nodes) >= shape.node_starts[shape.graph_of_node + 1] - MOTIF_NODES


def _graph(base: str, width: int, motif: str, rng: np.random.Generator) -> Topology:
    size, base_edges, anchors = _base(base, width)
    edges = {*base_edges, *((size + u, size + v) for u, v in MOTIFS[motif])}
    edges.add((int(rng.integers(size)), size))
    for _ in range(len(edges) // 20):
        u = v = 0
        while u == v or (u, v) in edges:
            u, v = sorted(rng.integers(size + MOTIF_NODES, size=2).tolist())
        if u in anchors or v in anchors:
            edges.add((u, v))
    return Topology(np.array([size + MOTIF_NODES], np.int64), np.array(sorted(edges), np.int64))


def _base(base: str, width: int) -> tuple[int, Edges, range]:
    """The node count, the edges, and the nodes that a noise edge may start from."""
    chain = [(node, node + 1) for node in range(width - 1)]
    if base == "wheel":
        closing = [(1, width - 1)] if width > 3 else []
        return width, [(0, node) for node in range(1, width)] + chain[1:] + closing, range(width)
    if base == "tree":
        size = 2 ** (max(1, int(width).bit_length() - 2) + 1) - 1
        return size, [((node - 1) // 2, node) for node in range(1, size)], range(size)
    if base == "ladder":
        rungs = [(node, node + width) for node in range(width)]
        return (
            2 * width,
            chain + [(u + width, v + width) for u, v in chain] + rungs,
            range(2 * width),
        )
    if base == "star":
        return width + 1, [(0, leaf + 1) for leaf in range(width)], range(1)
    if base == "path":
        return width, chain, range(1, width - 1)
    raise ValueError(f"Unknown base {base!r}")
