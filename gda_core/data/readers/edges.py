"""An edge table: graph id, source, target and an optional weight, with an optional node table."""

import math
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from gda_core.data.graphset import Skipped
from gda_core.data.readers import columns, keep, labels, properties
from gda_core.data.readers.join import per_graph
from gda_core.data.readers.listing import Ambiguous, Listing, Request, Shapes, TextColumns
from gda_core.data.readers.table import read_table
from gda_core.data.readers.text import (
    canonical,
    counted,
    is_id_name,
    is_infinite,
    is_missing,
    key,
    node_name,
    number,
)
from gda_core.data.readers.weights import add_weights
from gda_core.data.topology import offsets


@dataclass
class _Roles:
    """The edge table's columns, under the names of their options."""

    graph_column: str
    source_column: str
    target_column: str
    weight_column: str


@dataclass
class _Graphs:
    """The graphs and their nodes, numbered as they are first met."""

    table: TextColumns
    numbers: dict[str, int] = field(default_factory=dict)
    nodes: list[dict[str, int]] = field(default_factory=list)

    def graph(self, name: str, line: int) -> int:
        if (found := self.numbers.setdefault(canonical(name), len(self.nodes))) == len(self.nodes):
            self.nodes.append({})
            next(iter(self.table.columns.values())).append(name)
            self.table.lines.append(line)
        return found

    def node(self, graph: int, name: str) -> int:
        return self.nodes[graph].setdefault(node_name(name), len(self.nodes[graph]))


def listing(edges: TextColumns, request: Request) -> Listing:
    roles, nodes = _roles(edges, request), None
    if file := request.nodes_file:
        request.reading.files[file.name] = "nodes"
        nodes = read_table(file, request)
        request.show("nodes", nodes)
    id_column = roles.graph_column or "graph"
    table = TextColumns(
        {id_column: []}, [], edges.name, notices=edges.notices, partial=edges.partial
    )
    graphs = _Graphs(table)

    ids = edges.columns.get(roles.graph_column, ["1"] * len(edges))
    owners, skipped, unwanted = [], [], keep.rejected(edges, request.options.keep)
    for row, (name, line) in enumerate(zip(ids, edges.lines, strict=True)):
        owners.append(graphs.graph(name, line) if name else -1)
        if row in unwanted:
            owners[-1] = -1
        elif not name:
            skipped.append(Skipped(line, f"No graph id in {id_column!r}.", edges.cells(row)))
        elif row in edges.problems:
            table.problems.setdefault(owners[-1], f"Line {line}: {edges.problems[row]}")
    places = _list_nodes(nodes, graphs, roles, edges, request) if nodes else {}
    _add_graph_columns(table, edges, owners, roles, request)
    if len({name.casefold() for name in graphs.numbers}) < len(table):
        table.notices.append("Graph ids that differ only in letter case are different graphs.")

    def build() -> Shapes:
        return _shapes(graphs, edges, owners, roles, nodes, places, request)

    return Listing(table, build, (id_column,), skipped=skipped)


def named_ends(sources: list[str], targets: list[str]) -> tuple[list[str], list[str]]:
    """A spreadsheet's error is a gap. So are "NA" and "inf" among numbers, but not among names."""
    words = {text for text in {*sources, *targets} if math.isnan(number(text))}
    if not all(is_missing(word) or is_infinite(word) for word in words):
        words = {word for word in words if word.startswith("#") and is_missing(word)}
    if not words:
        return sources, targets
    return ["" if t in words else t for t in sources], ["" if t in words else t for t in targets]


def _roles(edges: TextColumns, request: Request) -> _Roles:
    options = request.options
    undecided = edges.open_to(options, "id", "group")

    def pick(role: str, guess: str | None) -> str:
        asked = getattr(options, f"{role}_column")
        if asked.lower() == "none" and not edges.find([asked]):
            return ""
        column = edges.require(asked, f"{role}_column") if asked else guess or ""
        request.reading.assign(column, role, "graphs")
        return column

    def usual_end(side: int) -> str | None:
        """Where the user has named only the other end, or taken it away."""
        is_clear = options.source_column or options.target_column or columns.edge_ends(edges)
        return undecided.find(pair[side] for pair in columns.END_NAMES) if is_clear else None

    source, target = columns.edge_ends(undecided) or (usual_end(0), usual_end(1))
    source, target = pick("source", source), pick("target", target)
    weight = pick("weight", undecided.find(columns.WEIGHT_NAMES))
    if not source or not target or source == target:
        raise edges.lacks(
            "Name the two columns of node ids in {table} with {--source-column} and "
            "{--target-column}."
        )
    graph = pick("graph", None if options.graph_column else _graph_column(undecided))
    if not graph and request.labelled:
        raise edges.lacks(
            "Name the column of {table} that says which graph each edge belongs to with "
            "{--graph-column}."
        )
    if not (graph or options.graph_column):
        _check_is_one_graph(undecided, (source, target), edges)
        edges.notices.append("There is no column of graph ids, so all edges form one graph.")
    return _Roles(graph, source, target, weight)


def _graph_column(edges: TextColumns) -> str | None:
    """A subject may have several samples, so two such columns must agree, unless one says graph."""
    found = [column for name in columns.GRAPH_NAMES if (column := edges.find([name]))]
    found = list(dict.fromkeys(found))
    if len(found) > 1 and not key(found[0]).startswith("g"):
        cells = [edges.columns[name] for name in found]
        if len(set(zip(*cells, strict=True))) > len(set(cells[0])):
            raise Ambiguous.column("graph ids", "graph_column", found)
    return found[0] if found else edges.find(["id"])


def _check_is_one_graph(undecided: TextColumns, ends: tuple[str, str], edges: TextColumns) -> None:
    """Graphs to predict must not be merged because their ids have a name that we do not know."""
    pairs = list(zip(*(edges.columns[end] for end in ends), strict=True))
    repeats = len(set(pairs)) < len(pairs)
    for name, cells in undecided.columns.items():
        if name in ends or key(name) in (*map(key, columns.WEIGHT_NAMES), "type", "label"):
            continue
        values, blocks = set(cells), len(list(groupby(cells)))
        if not 1 < len(values) <= len(cells) / 2:
            continue
        parts_repeats = repeats and len(set(zip(pairs, cells, strict=True))) == len(pairs)
        if parts_repeats or blocks == len(values) or is_id_name(name):
            raise edges.lacks(
                "{column!r} seems to divide {table} into {count} graphs. Name the column of graph "
                "ids with {--graph-column}, or use {--graph-column none} for one graph.",
                column=name,
                count=f"{len(values):,}",
            )


def _add_graph_columns(
    table: TextColumns, edges: TextColumns, owners: list[int], roles: _Roles, request: Request
) -> None:
    """Keep the columns that describe graphs; those that vary within one describe edges."""
    given = edges.given(request.options)
    for name in edges.columns:
        if name not in vars(roles).values():
            values, clashes = per_graph(edges, name, owners, len(table))
            asked = given.get(name) in ("label", "id", "group")
            allowed = 0.5 if key(name) in labels.LABEL_NAMES else 0.1
            if asked or len(clashes) <= allowed * len(table):
                table.clashes[table.add(name, values)] = clashes


def _list_nodes(
    nodes: TextColumns, graphs: _Graphs, roles: _Roles, edges: TextColumns, request: Request
) -> dict[tuple[int, int], int]:
    """Each node's row in the node table. Only the properties stay among that table's columns."""
    given = {role: name for name, role in nodes.given(request.options).items()}
    undecided = nodes.open_to(request.options, "graph", "id", "group")
    graph_column = given.get("node-graph") or undecided.find(
        [roles.graph_column, *columns.GRAPH_NAMES]
    )
    node_column = given.get("node") or undecided.without([graph_column or ""]).find(
        columns.NODE_NAMES
    )
    request.reading.assign(graph_column or "", "node-graph", "nodes")
    request.reading.assign(node_column or "", "node", "nodes")
    if not node_column or (roles.graph_column and not graph_column):
        raise nodes.lacks(
            "The node table {table} needs a column of graph ids and one of node ids. Name them, "
            "as in {--roles net=node-graph; region=node}."
        )
    ids = nodes.columns.pop(graph_column) if graph_column else ["1"] * len(nodes)
    places: dict[tuple[int, int], int] = {}
    table, nameless = graphs.table, []
    table.notices += nodes.notices
    after = max(edges.lines, default=0)
    for row, (name, node) in enumerate(zip(ids, nodes.columns.pop(node_column), strict=True)):
        if not name or not node:
            nameless.append(nodes.lines[row])
            continue
        graph = graphs.graph(name if roles.graph_column else "1", after + nodes.lines[row])
        first = places.setdefault((graph, graphs.node(graph, node)), row)
        problem = nodes.problems.get(row)
        if first != row and nodes.cells(first) != nodes.cells(row):
            problem = f"Node {node!r} stands twice, with different properties."
        if problem:
            table.problems.setdefault(graph, f"{nodes.name}, line {nodes.lines[row]}: {problem}")
    if nameless:
        table.notices.append(
            f"{nodes.name}: skipped {counted(len(nameless), 'row')} with no graph or node id, "
            f"first line {nameless[0]}."
        )
    return places


def _shapes(
    graphs: _Graphs,
    edges: TextColumns,
    owners: list[int],
    roles: _Roles,
    nodes: TextColumns | None,
    places: dict[tuple[int, int], int],
    request: Request,
) -> Shapes:
    found, alone = [], 0
    ends = (edges.columns[roles.source_column], edges.columns[roles.target_column])
    sources, targets = named_ends(*ends)
    for row, (graph, source, target) in enumerate(zip(owners, sources, targets, strict=True)):
        if graph >= 0 and source and target:
            found.append((row, graph, graphs.node(graph, source), graphs.node(graph, target)))
        elif graph >= 0 and (source or target):
            graphs.node(graph, source or target)
            alone += 1
    listed = np.array(found, np.int64).reshape(-1, 4)
    counts = np.array([len(names) for names in graphs.nodes], np.int64)
    shapes = Shapes(counts, listed[:, 2:] + offsets(counts)[listed[:, 1:2]])
    if alone:
        shapes.notices.append(f"{counted(alone, 'row')} named one node only, and gave no edge.")
    if weights := edges.columns.get(roles.weight_column):
        add_weights(shapes, [weights[row] for row in listed[:, 0]], roles.weight_column)
    if nodes:
        rows = [places.get((g, node), -1) for g, size in enumerate(counts) for node in range(size)]
        if unlisted := rows.count(-1):
            shapes.notices.append(
                f"{nodes.name} lacks {counted(unlisted, 'node')} that edges name."
            )
        texts = {n: [v[row] if row >= 0 else "" for row in rows] for n, v in nodes.columns.items()}
        properties.add_node_properties(shapes, texts, request)
    return shapes
