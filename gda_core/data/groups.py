"""Graphs that must stay in one fold, because one of them gives away the label of the others."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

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
    keys = [cell.strip().casefold() or row for row, cell in enumerate(cells)]
    return numbered(np.array(keys, dtype=object))[0]


def merged(groupings: list[np.ndarray], links: Iterable[tuple[int, int]] = ()) -> np.ndarray:
    """The smallest groups that part no group of any grouping, and no linked pair of graphs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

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
    from gda_core.data.molecules import Fragment, fragments

    parts = {row: fragments(graphs.smiles[row]) for row in salts}
    partners: dict[Fragment, set[Fragment]] = defaultdict(set)
    for mixture in parts.values():
        for part in mixture:
            partners[part] |= {other for other in mixture - {part} if not other.is_additive}
    # Only a molecule with the heavy atoms of some fragment can be that fragment.
    wanted = [sum(map(_code, part.elements)) for part in partners]
    for row in np.flatnonzero(np.isin(_formulas(graphs), wanted)).tolist():
        parts[row] = parts.get(row) or fragments(graphs.smiles[row])
    first: dict[Fragment, int] = {}
    links = []
    for row, mixture in parts.items():
        rare = {part for part in mixture if len(partners[part]) <= MOST_PARTNERS}
        parents = {part for part in rare if not part.is_additive} or rare or mixture
        links += [(row, first.setdefault(parent, row)) for parent in parents]
    return links


def _formulas(graphs: GraphSet) -> np.ndarray:
    elements = graphs.node_tags["element"]
    codes = np.array([*map(_code, elements.values)], np.int64)[elements.codes]
    return np.add.reduceat(codes, graphs.topology.node_starts[:-1])


def _code(element: str) -> int:
    return 0 if element in ("H", "*", "other") else zlib.crc32(element.encode())
