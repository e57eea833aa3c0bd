"""Graphs that come one by one with named properties: GraphML, GML, JSON, DGCNN and NetworkX."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from gda_core.data.readers import columns, limits, properties, weights
from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import QUICK_GRAPHS, Listing, Request, Shapes, TextColumns
from gda_core.data.readers.text import as_cell, is_id_name, key, number
from gda_core.errors import BadData
from gda_core.progress import Step


@dataclass
class Record:
    """One graph as its file describes it."""

    line: int = 0
    properties: dict[str, str] = field(default_factory=dict)
    nodes: dict[Hashable, dict[str, str]] = field(default_factory=dict)
    edges: list[tuple[Hashable, Hashable, dict[str, str]]] = field(default_factory=list)
    directed: bool = False
    problem: str = ""
    notice: str = ""

    def add_node(self, name: Hashable, described: dict[str, str]) -> None:
        if self.nodes.setdefault(name, described) != described:
            self.problem = f"Node {name!r} stands twice, with different properties."


def flat(values: Mapping[Any, Any], prefix: str = "", text: type[str] = str) -> dict[str, str]:
    """Typed properties as text. A list or a mapping gives one property for each entry.

    Values of the type `text` are those that the source declares as text.
    """
    found: dict[str, str] = {}
    for name, value in values.items():
        title = prefix + as_cell(name)
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | tuple):
            value = value[0] if len(value) == 1 else dict(enumerate(value, 1))
        if isinstance(value, Mapping | list):
            found |= flat(value if isinstance(value, Mapping) else {1: value}, f"{title}_", text)
        else:
            cell = as_cell(value)
            found[title] = properties.DeclaredText(cell) if isinstance(value, text) else cell
    return found


def of_networkx(graph: Any) -> Record:
    return Record(
        properties=flat(graph.graph),
        nodes={node: flat(described) for node, described in graph.nodes(data=True)},
        edges=[(u, v, flat(described)) for u, v, described in graph.edges(data=True)],
        directed=graph.is_directed(),
    )


def read(files: list[File], request: Request, parse: Callable[[File], Iterable[Record]]) -> Listing:
    """The graphs of several files. A file that cannot be parsed is one skipped row among them."""
    records: list[Record] = []
    tables = []
    for done, file in enumerate(files):
        start = len(records)
        try:
            for record in islice(parse(file), QUICK_GRAPHS if request.quick else None):
                records.append(record)
                limits.check_graphs(len(records))
                if len(records) % 200 == 0:
                    request.progress(Step("Reading graphs", len(records)))
            if len(records) == start:
                raise BadData(f"{file.name} holds no graph. Check the file and its format.")
        except BadData as error:
            if len(files) == 1 or len(records) > limits.MAX_GRAPHS:
                raise
            records[start:] = [Record(problem=str(error))]
        tables.append(table_of(records[start:], file.name))
        if request.quick and done >= QUICK_GRAPHS:
            break
    table = TextColumns.stacked(tables)
    table.partial = request.quick and len(table) >= QUICK_GRAPHS
    return listing(records, table, request)


def table_of(records: list[Record], name: str) -> TextColumns:
    lines = [record.line for record in records]
    if 0 in lines or len(set(lines)) < len(lines):
        lines = list(range(1, len(records) + 1))
    rows = [{title: str(text) for title, text in one.properties.items()} for one in records]
    table = TextColumns.of(rows, lines, name)
    table.problems = {row: record.problem for row, record in enumerate(records) if record.problem}
    table.notices += dict.fromkeys(record.notice for record in records if record.notice)
    return table


def listing(records: list[Record], table: TextColumns, request: Request) -> Listing:
    ids = tuple(filter(is_id_name, table.columns))
    if not ids:
        table.columns = {"graph": [str(row + 1) for row in range(len(table))]} | table.columns
    hidden = () if ids else ("graph",)
    return Listing(table, lambda: _shapes(records, request), ids=ids or hidden, hidden=hidden)


def _shapes(records: list[Record], request: Request) -> Shapes:
    nodes: list[dict[str, str]] = []
    edges: list[dict[str, str]] = []
    counts, arcs, problems = [], [], {}
    for row, record in enumerate(records):
        place = {name: len(nodes) + at for at, name in enumerate(record.nodes)}
        if strays := [end for u, v, _ in record.edges for end in (u, v) if end not in place]:
            problems[row] = f"An edge names the node {strays[0]!r}, which the graph does not list."
        usable = not (strays or record.problem)
        counts.append(len(place) if usable else 0)
        if usable:
            nodes += record.nodes.values()
            arcs += [(place[u], place[v]) for u, v, _ in record.edges]
            edges += [described for _, _, described in record.edges]
    shapes = Shapes(np.array(counts, np.int64), np.array(arcs, np.int64).reshape(-1, 2))
    shapes.problems, shapes.directed = problems, any(record.directed for record in records)
    by_node = TextColumns.of(nodes, [0] * len(nodes), "The node properties").columns
    properties.add_node_properties(shapes, by_node, request)

    by_edge = TextColumns.of(edges, [0] * len(edges), "Edge properties").without(("key", "id"))
    if by_edge.columns:
        request.show("edges", by_edge)
    asked, undecided = request.options.weight_column, by_edge.open_to(request.options)
    weight = by_edge.find([asked]) if asked else undecided.find(columns.WEIGHT_NAMES)
    # GML files and D3 call the weight "value".
    value = None if asked or weight else undecided.find(["value"])
    if value and not all(math.isnan(number(text)) for text in set(by_edge.columns[value])):
        weight = value
    if asked and key(asked) != "none" and request.labelled:
        by_edge.require(asked, "weight_column")
    if weight:
        request.reading.assign(weight, "weight", "edges")
        weights.add_weights(shapes, by_edge.columns[weight], weight)
    return shapes
