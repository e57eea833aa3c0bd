"""A real graph with a few changes. Its nodes keep their numbers, so the changes can be marked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.plotting.drawing import Skeleton

Pair = tuple[int, int]
"""The ends of an edge, smaller node first."""

BONDS = {1: "single", 2: "double", 3: "triple"}


class GraphEdit(NamedTuple):
    action: Literal["retype", "add node", "remove node", "set edge", "remove edge"]
    node: int
    """The node that is changed or removed, that a new one hangs on, or one end of the edge."""
    other: int = -1
    """The other end of the edge."""
    type: str = ""
    """The type of a changed or new node."""
    order: int = 1
    """The order of a bond that is set."""


@dataclass(frozen=True, eq=False)
class EditedGraph:
    source: int
    """The real graph's number in the data set."""
    types: tuple[str | None, ...]
    """Each node's type, which is empty where the data has none, or None for a removed real node."""
    edges: Mapping[Pair, int]
    """Each edge's bond order; 1 except in a molecule."""
    anchors: tuple[int, ...] = ()
    """For each node after those of the real graph, the node on which it was hung."""
    edited_from: "EditedGraph | None" = None

    @property
    def original(self) -> "EditedGraph":
        return self.edited_from or self

    @property
    def nodes(self) -> list[int]:
        return [node for node, type in enumerate(self.types) if type is not None]

    def after(self, edit: GraphEdit) -> "EditedGraph":
        types, edges, anchors = list(self.types), dict(self.edges), self.anchors
        pair = min(edit.node, edit.other), max(edit.node, edit.other)
        match edit.action:
            case "retype":
                types[edit.node] = edit.type
            case "add node":
                edges[edit.node, len(types)] = 1
                types.append(edit.type)
                anchors = (*anchors, edit.node)
            case "remove node":
                if len(self.nodes) == 1:
                    raise BadSetting("A graph needs at least one node.")
                types[edit.node] = None
                edges = {ends: order for ends, order in edges.items() if edit.node not in ends}
                if edit.node >= len(self.original.types):
                    return replace(self, edges=edges)._without_added(edit.node)
            case "set edge":
                edges[pair] = edit.order
            case "remove edge":
                del edges[pair]
        return replace(
            self, types=tuple(types), edges=edges, anchors=anchors, edited_from=self.original
        )

    def _without_added(self, node: int) -> "EditedGraph":
        """As if this added node, which has no edges left, had never been. Later ones move up."""
        anchors = list(self.anchors)
        own_anchor = anchors.pop(node - len(self.original.types))
        number = [*range(node), own_anchor, *range(node, len(self.types) - 1)]
        return replace(
            self,
            types=self.types[:node] + self.types[node + 1 :],
            edges={(number[a], number[b]): order for (a, b), order in self.edges.items()},
            anchors=tuple(number[anchor] for anchor in anchors),
        )

    def changes(self) -> list[GraphEdit]:
        """How it differs from the real graph. Edits that cancel each other do not count."""
        before, real = self.original, len(self.original.types)
        found = []
        for node, (old, new) in enumerate(zip(before.types, self.types, strict=False)):
            if new is None:
                found.append(GraphEdit("remove node", node))
            elif new != old:
                found.append(GraphEdit("retype", node, type=new))
        stalks = set()
        for node, anchor in enumerate(self.anchors, start=real):
            hangs = self.edges.get((anchor, node)) == 1
            found.append(
                GraphEdit("add node", anchor if hangs else -1, node, self.types[node] or "")
            )
            stalks |= {(anchor, node)} if hangs else set()
        for pair in sorted(
            {pair for pair, _ in before.edges.items() ^ self.edges.items()} - stalks
        ):
            if pair in self.edges:
                found.append(GraphEdit("set edge", *pair, order=self.edges[pair]))
            elif all(self.types[end] is not None for end in pair):
                found.append(GraphEdit("remove edge", *pair))
        return found

    def positions(self, real: np.ndarray) -> np.ndarray:
        """The real nodes' positions, and then each new node's, where there is most room."""
        around = np.exp(2j * np.pi * np.arange(24) / 24)
        points = real @ (1, 1j)
        for anchor in self.anchors:
            spots = points[anchor] + around
            joined = [sum(pair) - anchor for pair in self.edges if anchor in pair]
            if len(placed := [node for node in joined if node < len(points)]) == 1:
                # A chain zigzags, or a formula would hide the carbon between two bonds.
                heading = np.angle(points[anchor] - points[placed[0]])
                spots = points[anchor] + np.exp(1j * (heading + np.array([1, -1]) * np.pi / 3))
            crowding = (1 / (np.abs(spots[:, None] - points) + 1e-6) ** 4).sum(axis=1)
            points = np.append(points, spots[crowding.argmin()])
        return np.column_stack([points.real, points.imag])


class EditRules(ABC):
    """What may be done to the graphs of one data set, and how the results are read and drawn."""

    node_word = "node"
    edge_word = "edge"
    starts = 6
    """How many real graphs a search starts from."""
    work = 30_000
    """The nodes and edges in one batch of a search. A limit in seconds would not repeat."""

    def __init__(self, graphs: GraphSet, types: Sequence[str]) -> None:
        self.graphs = graphs
        self.types = tuple(types)
        """What a node may become: the types of the training graphs, commonest first."""

    @abstractmethod
    def original(self, graph: int) -> EditedGraph:
        """A real graph, as yet unchanged."""

    @abstractmethod
    def proposals(self, graph: EditedGraph) -> Iterator[GraphEdit]:
        """The single edits that leave the graph in as many pieces, and of its kind."""

    @abstractmethod
    def graph_set(self, edited: Sequence[EditedGraph]) -> GraphSet:
        """The graphs without labels, as if a file had held them."""

    @abstractmethod
    def skeleton(self, graph: EditedGraph) -> Skeleton:
        """Every node that it has or had. The real ones stand where they stood, if they can."""

    def smiles(self, graph: EditedGraph) -> str | None:
        """For a molecule, its SMILES. Raises `BadSetting` if the edits left no molecule."""
        return None

    def describe(self, graph: EditedGraph) -> list[str]:
        """Its changes in words."""
        node, edge, before = self.node_word, self.edge_word, graph.original

        def typed(type: str | None) -> str:
            return f"type {type}" if type and type.lstrip("-").isdigit() else type or ""

        def words(edit: GraphEdit) -> str:
            ends = f"{edge} {edit.node}–{edit.other}"
            if edit.action == "retype":
                old = typed(before.types[edit.node])
                return f"change {node} {edit.node} from {old} to {typed(edit.type)}"
            if edit.action == "add node":
                kind = f" ({typed(edit.type)})" if edit.type else ""
                place = f" on {node} {edit.node}" if edit.node >= 0 else ""
                return f"add {node} {edit.other}{kind}{place}"
            if edit.action == "remove node":
                return f"remove {node} {edit.node}"
            if edit.action == "remove edge":
                return f"remove {ends}"
            if (edit.node, edit.other) in before.edges:
                return f"make {ends} {BONDS[edit.order]}"
            return f"add {ends}" if edit.order == 1 else f"add {BONDS[edit.order]} {ends}"

        return [words(edit) for edit in graph.changes()]


def by_frequency(names: Sequence[str], codes: np.ndarray) -> list[str]:
    """The names that the codes use, commonest first."""
    counts = np.bincount(codes)
    return [names[code] for code in np.argsort(-counts, kind="stable") if counts[code]]
