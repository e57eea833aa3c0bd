"""What the panel shows, and how a click on its drawing changes that. There is no Streamlit here."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gda_core.errors import BadSetting
from gda_core.studies.decode import BONDS, Decoded, Edit, EditedGraph, Editor

NODE_RADIUS = 0.3
"""In edge lengths. A click this near to a node means the node, and not one of its edges."""
REACH = 0.04
"""As a share of the drawing's extent: how far a click may miss."""


class Stop(NamedTuple):
    graph: EditedGraph
    embedding: np.ndarray


@dataclass(eq=False)
class Focus:
    editor: Editor
    stops: list[Stop]
    """The real graph, and then what each edit made of it. A sample's search counts as one."""
    decoded: Decoded | None = None
    node: int | None = None
    """The node that was clicked last, which the next step applies to."""
    refusal: str = ""
    kept: int = field(init=False)
    """How many stops Undo leaves."""

    def __post_init__(self) -> None:
        self.kept = len(self.stops)

    @classmethod
    def on_graph(cls, editor: Editor, graph: int) -> "Focus":
        return cls(editor, [Stop(editor.rules.original(graph), editor.real[graph])])

    @classmethod
    def on_sample(cls, editor: Editor, found: Decoded) -> "Focus":
        real = Stop(found.graph.original, editor.real[found.graph.source])
        return cls(editor, [real, Stop(found.graph, found.embedding)], found)

    @property
    def graph(self) -> EditedGraph:
        return self.stops[-1].graph

    @property
    def edited(self) -> bool:
        """Whether the user has changed it."""
        return len(self.stops) > self.kept

    def apply(self, edit: Edit) -> None:
        self.node, self.refusal = None, ""
        try:
            graph = self.graph.after(edit)
            self.stops.append(Stop(graph, self.editor.embed([graph])[0]))
        except BadSetting as error:
            self.refusal = str(error)

    def undo(self, everything: bool = False) -> None:
        self.node, self.refusal = None, ""
        del self.stops[self.kept if everything else max(len(self.stops) - 1, self.kept) :]

    def click(self, x: float, y: float) -> None:
        """An edge goes, and a node is chosen. A second node is joined to it, or parted from it."""
        first, self.node, self.refusal = self.node, None, ""
        match self._part_at(complex(x, y)):
            case (a, b):
                self.apply(Edit("remove edge", a, b))
            case int(node) if first is None:
                self.node = node
            case int(node) if first is not None and node != first:
                order = self.graph.edges.get((min(first, node), max(first, node)), 0) + 1
                if order <= (1 if self.editor.graphs.smiles is None else max(BONDS)):
                    self.apply(Edit("set edge", first, node, order=order))
                else:
                    self.apply(Edit("remove edge", first, node))

    def _part_at(self, spot: complex) -> int | tuple[int, int] | None:
        at, nodes = self.editor.rules.skeleton(self.graph).positions @ (1, 1j), self.graph.nodes
        reach = max(NODE_RADIUS, REACH * max(np.ptp(at.real), np.ptp(at.imag)))
        to_nodes = np.abs(at[nodes] - spot)
        if to_nodes.min() > NODE_RADIUS and (pairs := list(self.graph.edges)):
            start, end = at[np.array(pairs)].T
            along = np.clip(((spot - start) / (end - start + 1e-12)).real, 0, 1)
            to_edges = np.abs(start + along * (end - start) - spot)
            if to_edges.min() < min(reach, 0.7 * to_nodes.min()):
                return pairs[to_edges.argmin()]
        return nodes[to_nodes.argmin()] if to_nodes.min() <= reach else None
