"""What the user calls each graph, and finding a graph by that or by its SMILES."""

import re
from functools import lru_cache

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.readers.columns import GRAPH_NAMES
from gda_core.data.readers.text import key
from gda_core.errors import BadData

_NAME = re.compile(r"(^|[\W_])(name|title)$", re.IGNORECASE)
_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[Dd]$")
_OTHER_IDS = {*map(key, GRAPH_NAMES), "compound", "molecule", "cid", "cas", "file", "num"}


@lru_cache(maxsize=8)
def graph_names(graphs: GraphSet) -> tuple[str, ...]:
    """One name per graph: its own name, else its own id, else "Graph" and its number from 0.

    An id that is only a number stands after its column's name, as in "patient_id 17".
    """
    columns = _naming_columns(graphs)

    def name(graph: int) -> str:
        for column in columns:
            if cell := " ".join(graphs.columns[column][graph].split()):
                return f"{column} {cell}" if cell.isdecimal() else cell
        return f"Graph {graph}"

    return tuple(map(name, range(len(graphs))))


def find_graphs(graphs: GraphSet, query: str) -> list[int]:
    """The graphs with this name, id or structure, and then those whose name or id contains it.

    Letter case does not count in names. A SMILES may be any spelling of the molecule.
    """
    if not (wanted := query.strip().casefold()):
        return []
    exact, partial = _same_molecule(graphs, query.strip()), []
    columns = [graphs.columns[column] for column in _naming_columns(graphs)]
    for graph, cells in enumerate(zip(graph_names(graphs), *columns, strict=True)):
        texts = [cell.strip().casefold() for cell in cells]
        if wanted in texts or texts[0] == f"graph {wanted}":
            exact.append(graph)
        elif any(wanted in text for text in texts):
            partial.append(graph)
    return list(dict.fromkeys(exact + partial))


def _naming_columns(graphs: GraphSet) -> list[str]:
    """The user's id column, then names, then ids. One that mostly repeats itself names nothing."""
    names = [column for column in graphs.columns if _NAME.search(column)]
    ids = [
        column
        for column in graphs.columns
        if _ID.search(column)
        or key(column) in _OTHER_IDS
        or column == graphs.origin.get("graph_column")
    ]

    def tells_apart(column: str) -> bool:
        filled = [cell for cell in graphs.columns[column] if cell]
        return 2 * len(set(filled)) > len(filled)

    chosen = key(graphs.origin.get("id_column", ""))
    first = [column for column in graphs.columns if chosen and key(column) == chosen]
    return list(filter(tells_apart, dict.fromkeys(first + names + ids)))


def _same_molecule(graphs: GraphSet, smiles: str) -> list[int]:
    """With or without its stereochemistry; the very same isomer comes first."""
    if graphs.smiles is None:
        return []
    from rdkit import Chem

    from gda_core.data.molecules import parse

    try:
        wanted = parse(smiles)
    except BadData:
        return []
    shape = graphs.topology
    sized = (shape.node_counts == wanted.GetNumAtoms()) & (
        shape.edge_counts == wanted.GetNumBonds()
    )
    flat, isomer = Chem.MolToSmiles(wanted, isomericSmiles=False), Chem.MolToSmiles(wanted)
    molecules = {graph: parse(graphs.smiles[graph]) for graph in np.flatnonzero(sized).tolist()}
    found = [
        g for g, one in molecules.items() if Chem.MolToSmiles(one, isomericSmiles=False) == flat
    ]
    return sorted(found, key=lambda graph: Chem.MolToSmiles(molecules[graph]) != isomer)
