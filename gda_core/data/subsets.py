"""Parts of a graph set, with all of their properties."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.topology import Subtopology


def take(graphs: GraphSet, members: np.ndarray) -> GraphSet:
    """The listed graphs, in that order. Repeats are allowed."""

    def of_members(array: np.ndarray | None) -> np.ndarray | None:
        return None if array is None else array[members]

    rows = members.tolist()
    return replace(
        _selected(graphs, graphs.topology.take(members)),
        labels=graphs.labels[members],
        columns={name: tuple(cells[at] for at in rows) for name, cells in graphs.columns.items()},
        smiles=None if graphs.smiles is None else tuple(graphs.smiles[at] for at in rows),
        environments=of_members(graphs.environments),
        rows=of_members(graphs.rows),
        targets=of_members(graphs.targets),
        bounds=of_members(graphs.bounds),
        skipped=(),
    )


def keep_nodes(graphs: GraphSet, keep: np.ndarray) -> GraphSet:
    """The subgraphs induced by a boolean mask over the nodes."""
    return replace(_selected(graphs, graphs.topology.keep_nodes(keep)), smiles=None)


def _selected(graphs: GraphSet, selection: Subtopology) -> GraphSet:
    def tags(properties: Mapping[str, Tags], items: np.ndarray) -> dict[str, Tags]:
        return {name: Tags(one.values, one.codes[items]) for name, one in properties.items()}

    return replace(
        graphs,
        topology=selection.topology,
        node_tags=tags(graphs.node_tags, selection.nodes),
        node_values={name: one[selection.nodes] for name, one in graphs.node_values.items()},
        edge_tags=tags(graphs.edge_tags, selection.edges),
        edge_values={name: one[selection.edges] for name, one in graphs.edge_values.items()},
    )
