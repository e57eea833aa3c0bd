"""What the panel shows, and how a click on its drawing changes that. There is no Streamlit here."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gda_core.errors import BadSetting
from gda_core.studies.decode import BONDS, Decoded, EditedGraph, Editor, GraphEdit

NODE_RADIUS = 0.3
"""In edge lengths. A click this near to a node means the node, and not one of its edges."""
REACH = 0.04
"""As a share of the drawing's extent: how far a click may miss."""
MOST_LINKED_EDITS = 300

_LETTERS = {"retype": "t", "add node": "a", "remove node": "r", "set edge": "e", "remove edge": "x"}


class Stop(NamedTuple):
    graph: EditedGraph
    embedding: np.ndarray
    edit: GraphEdit | None = None
    """The user's edit that led here."""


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

    @property
    def edits_text(self) -> str:
        """The user's edits for an address: "x3-4.a7-0" removes an edge, then adds a node on 7."""
        types, words = self.editor.rules.types, []
        for edit in filter(None, (stop.edit for stop in self.stops)):
            numbers = {
                "remove node": [edit.node],
                "remove edge": [edit.node, edit.other],
                "set edge": [edit.node, edit.other, edit.order],
            }.get(edit.action) or [edit.node, types.index(edit.type)]
            words.append(_LETTERS[edit.action] + "-".join(map(str, numbers)))
        return ".".join(words)

    def replay(self, text: str) -> None:
        """Apply the edits of an `edits_text`, up to the first that does not fit this graph."""
        for word in filter(None, text.split(".")[:MOST_LINKED_EDITS]):
            if (edit := self._parsed(word)) is None:
                self.refusal = "Some edits in the link do not fit this graph, and were left out."
            else:
                self.apply(edit)
            if self.refusal:
                return

    def _parsed(self, word: str) -> GraphEdit | None:
        if not re.fullmatch(r"[a-z][0-9]{1,9}(-[0-9]{1,9})*", word):
            return None
        node, *rest = map(int, word[1:].split("-"))
        nodes, types = self.graph.nodes, self.editor.rules.types
        match word[0], rest:
            case _ if node not in nodes:
                return None
            case "r", []:
                return GraphEdit("remove node", node)
            case "t", [type] if type < len(types):
                return GraphEdit("retype", node, type=types[type])
            case "a", [type] if type < len(types):
                return GraphEdit("add node", node, type=types[type])
            case "x", [other] if (min(node, other), max(node, other)) in self.graph.edges:
                return GraphEdit("remove edge", node, other)
            case "e", [other, order] if other in set(nodes) - {node} and 0 < order <= self._bonds:
                return GraphEdit("set edge", node, other, order=order)
        return None

    @property
    def _bonds(self) -> int:
        """The highest order of an edge."""
        return 1 if self.editor.graphs.smiles is None else max(BONDS)

    def apply(self, edit: GraphEdit) -> None:
        self.node, self.refusal = None, ""
        try:
            graph = self.graph.after(edit)
            self.stops.append(Stop(graph, self.editor.embed([graph])[0], edit))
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
                self.apply(GraphEdit("remove edge", a, b))
            case int(node) if first is None:
                self.node = node
            case int(node) if first is not None and node != first:
                order = self.graph.edges.get((min(first, node), max(first, node)), 0) + 1
                if order <= self._bonds:
                    self.apply(GraphEdit("set edge", first, node, order=order))
                else:
                    self.apply(GraphEdit("remove edge", first, node))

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
