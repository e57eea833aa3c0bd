"""From any reader's listing to a `GraphSet`: labels, skipped rows, simple graphs and notices."""

from dataclasses import replace

import numpy as np

from gda_core.data.graphset import NO_LABEL, GraphSet, Tags
from gda_core.data.readers import assignment, labels, limits, losses, properties, repeats, weights
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns, taken
from gda_core.data.readers.options import ReadOptions
from gda_core.data.readers.text import counted
from gda_core.data.task import Classification, values_and_bounds
from gda_core.data.topology import Topology
from gda_core.errors import BadData
from gda_core.notices import Notice


def finish(listing: Listing, request: Request, name: str) -> GraphSet:
    table = listing.table
    limits.check_graphs(len(table))
    assignment.assign_ids(listing, request)
    column, texts, options = _label_column(listing, request)
    group_column = assignment.group_column(listing, column, request)
    shapes = listing.build()
    properties.leave_out(shapes, request)
    weights.settle(shapes, request)
    assignment.check_given(request)

    empty = np.flatnonzero(shapes.node_counts == 0).tolist()
    problems = dict.fromkeys(empty, "The graph has no nodes.") | shapes.problems | table.problems
    found = _labels(table, column, texts, problems, options)
    if request.labelled:
        problems = found.problems | table.clashes.get(column or "", {}) | problems
    else:
        found.notices.clear()  # They concern learning from these labels.
    keep = np.ones(len(table), bool)
    keep[list(problems)] = False
    kept = np.flatnonzero(keep).tolist()
    label = column if request.labelled else None
    skipped = losses.skipped_rows(table, problems, label, texts, found.task, options.threshold)

    hidden = [*listing.hidden, *([] if options.threshold else [column])] if request.labelled else []
    hidden = [name for name in hidden if name != group_column]
    shapes = shapes.take(keep)
    topology, edge_tags, edge_values = _simple(shapes)
    if request.labelled and not len(topology.edges) and topology.n_nodes > len(topology):
        shapes.notices.append("No graph has an edge.")
    graphs = GraphSet(
        name,
        topology,
        found.codes[keep],
        found.task,
        shapes.node_tags,
        shapes.node_values,
        edge_tags,
        {n: tuple(v[row] for row in kept) for n, v in table.columns.items() if n not in hidden},
        None if shapes.smiles is None else tuple(shapes.smiles),
        rows=np.array(table.lines, np.int64)[keep],
        skipped=tuple(sorted(skipped + listing.skipped, key=lambda skip: skip.row)),
        notices=tuple(dict.fromkeys(table.notices + found.notices + shapes.notices)),
        targets=None if found.targets is None else found.targets[keep],
        edge_values=edge_values,
        bounds=None if found.bounds is None else found.bounds[keep],
        group_column=group_column,
        reading=request.reading,
    )
    if request.labelled:
        _check_trainable(graphs, column, options.threshold)
    return replace(graphs, notices=(*graphs.notices, *repeats.conditions(graphs, request.labelled)))


def _label_column(listing: Listing, request: Request) -> tuple[str | None, list[str], ReadOptions]:
    """Settle the column, and any fault in it, before the graphs are built."""
    table, options = listing.table, request.options
    if not len(table):
        return None, [], options
    try:
        column = labels.choose(listing, options)
        if request.labelled:
            request.reading.assign(column, "label", "labels", "graphs")
        texts, options = labels.cells(table, column, request)
        usable = [text for row, text in enumerate(texts) if row not in table.problems]
        labels.read(usable, column, options)
    except BadData:
        # That no row can be read is the more useful message.
        if request.labelled and len(table.problems) < len(table):
            raise
        return None, [], options
    return column, texts, options


def _labels(
    table: TextColumns,
    column: str | None,
    texts: list[str],
    problems: dict[int, str],
    options: ReadOptions,
) -> labels.Labels:
    """The labels of the usable rows only, so that a bad row adds no class."""
    if column is None:
        return labels.Labels(np.full(len(table), NO_LABEL, np.int64), Classification(()))
    unusable = problems.keys() | table.clashes.get(column, {}).keys()
    texts = ["" if row in unusable else text for row, text in enumerate(texts)]
    return labels.read(texts, column, options)


def _simple(shapes: Shapes) -> tuple[Topology, dict[str, Tags], dict[str, np.ndarray]]:
    """Drop self-loops and directions, merge repeats, and add notices that say so."""
    source, target = shapes.arcs.astype(np.int64).T
    proper = np.flatnonzero(source != target)
    if loops := len(source) - len(proper):
        shapes.notices.append(f"Removed {counted(loops, 'self-loop')}.")
    source, target = source[proper], target[proper]
    size = max(int(shapes.node_counts.sum()), 1)
    pairs = np.minimum(source, target) * size + np.maximum(source, target)
    pairs, first, edge = np.unique(pairs, return_index=True, return_inverse=True)

    listed = np.bincount(edge, minlength=len(pairs))
    forward = np.bincount(edge[source < target], minlength=len(pairs))
    both_ways = int(((forward > 0) & (forward < listed)).sum())
    if merged := len(proper) - len(pairs):
        causes = [f"{both_ways:,} stood in both directions"] if both_ways else []
        causes += [counted(merged - both_ways, "repeat")] if merged > both_ways else []
        shapes.notices.append(
            f"Merged {len(proper):,} listed edges into {counted(len(pairs), 'undirected edge')} "
            f"({'; '.join(causes)})."
        )
    if shapes.directed or 0 < both_ways < len(pairs):
        shapes.notices.append(
            f"Directions are ignored: {counted(len(pairs) - both_ways, 'edge')} that ran one way "
            "now run both ways."
        )

    weights = None
    if shapes.weights is not None:
        given = shapes.weights[proper]
        mean = np.bincount(edge, given, minlength=len(pairs)) / listed
        if (given != given[first][edge]).any():
            shapes.notices.append("An edge listed with different weights got their mean.")
        weights = None if (mean == 1).all() else mean.astype(np.float32)
    edges = np.column_stack(np.divmod(pairs, size))
    values = {name: own[proper[first]] for name, own in shapes.edge_values.items()}
    topology = Topology(shapes.node_counts, edges, weights)
    return topology, taken(shapes.edge_tags, proper[first]), values


def _check_trainable(graphs: GraphSet, column: str | None, threshold: str) -> None:
    lost = ""
    if graphs.skipped:
        first, template = graphs.skipped[0], " {count:,} skipped, first row {row}: {reason}"
        lost = Notice(
            "skipped", template, count=len(graphs.skipped), row=first.row, reason=first.reason
        )
    if not len(graphs):
        template = "{name} holds no usable graph.{lost}"
        raise BadData(
            Notice("no-graph", template, name=graphs.name, lost=lost or " Check the file.")
        )
    if graphs.task.is_regression:
        if not np.ptp(values := values_and_bounds(graphs.y)[0]):
            template = (
                "Every graph has the value {value:g} in {column!r}, so there is nothing to learn. "
                "Choose another column with {--label-column}.{lost}"
            )
            raise BadData(Notice("one-value", template, value=values[0], column=column, lost=lost))
    elif np.count_nonzero(graphs.class_counts) < 2:
        only = graphs.classes[graphs.labels[0]]
        way_out = "another {--threshold}" if threshold else "another column with {--label-column}"
        template = (
            "Every graph has the label {label!r} in {column!r}, so there is nothing to classify. "
            f"Choose {way_out}.{{lost}}"
        )
        raise BadData(Notice("one-class", template, label=only, column=column, lost=lost))
