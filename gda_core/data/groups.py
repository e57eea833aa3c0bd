"""Graphs that must stay in one fold, because one of them gives away the label of the others."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.weisfeiler_lehman import numbered

MOST_PARTNERS = 2
"""A fragment that comes with more different partners than this is taken for a counter-ion."""


@lru_cache(maxsize=4)
def related_groups(graphs: GraphSet) -> np.ndarray:
    """(graphs,): one number for identical graphs, a molecule and its salts, or one subject's."""
    groupings = [find_duplicates(graphs).groups]
    if graphs.group_column:
        groupings.append(column_groups(graphs.columns[graphs.group_column]))
    return merged(groupings, _salt_links(graphs))


def column_groups(cells: Iterable[str]) -> np.ndarray:
    """Equal cells form a group, whatever their letter case. An empty cell joins none."""
    keys = [cell.strip().casefold() or f"\0{row}" for row, cell in enumerate(cells)]
    return numbered(np.array(keys, dtype=object))[0]


def merged(groupings: list[np.ndarray], links: Iterable[tuple[int, int]] = ()) -> np.ndarray:
    """The smallest groups that part no group of any grouping, and no linked pair of graphs."""
    count = len(groupings[0])
    pairs = [np.array([*links], np.int64).reshape(-1, 2)]
    for groups in groupings:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        pairs.append(np.column_stack([np.arange(count), first[group]]))
    ends = np.vstack(pairs).T
    matrix = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    return np.asarray(connected_components(matrix, directed=False)[1], np.int64)


def _salt_links(graphs: GraphSet) -> list[tuple[int, int]]:
    """Pairs of molecules with one parent compound. The counter-ion may be the larger part."""
    salts = [row for row, text in enumerate(graphs.smiles or ()) if "." in text]
    if graphs.smiles is None or not salts:
        return []
    from gda_core.data.molecules import parent_fragments

    fragments = {row: parent_fragments(graphs.smiles[row]) for row in salts}
    partners: dict[str, set[str]] = defaultdict(set)
    for parts in fragments.values():
        for part in parts:
            partners[part] |= parts.keys() - {part}
    # Only a molecule with the heavy atoms of some fragment can be that fragment.
    wanted = [sum(map(_code, atoms)) for parts in fragments.values() for atoms in parts.values()]
    for row in np.flatnonzero(np.isin(_formulas(graphs), wanted)).tolist():
        if row not in fragments:
            fragments[row] = parent_fragments(graphs.smiles[row])
    first: dict[str, int] = {}
    return [
        (row, first.setdefault(part, row))
        for row, parts in fragments.items()
        for part in [one for one in parts if len(partners[one]) <= MOST_PARTNERS] or parts
    ]


def _formulas(graphs: GraphSet) -> np.ndarray:
    elements = graphs.node_tags["element"]
    codes = np.array([*map(_code, elements.values)], np.int64)[elements.codes]
    return np.add.reduceat(codes, graphs.topology.node_starts[:-1])


def _code(element: str) -> int:
    return 0 if element in ("H", "*", "other") else zlib.crc32(element.encode())
