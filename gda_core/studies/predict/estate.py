"""RDKit's 25 E-state descriptors (Hall and Kier, 1995) for large molecules.

RDKit visits every pair of atoms in Python, six times over, which takes half a minute for a small
protein. These are the same numbers, from arrays.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

_BLOCK = 500


def estate_descriptors(molecule: Any) -> dict[str, float]:
    from rdkit.Chem.EState import EState_VSA

    states, areas = _indices(molecule), np.array(EState_VSA.VSAContribs_(molecule)[1:])
    found = {"MaxEStateIndex": states.max(), "MaxAbsEStateIndex": np.abs(states).max()}
    found |= {"MinEStateIndex": states.min(), "MinAbsEStateIndex": np.abs(states).min()}
    for name, binned, edges, summed in (
        ("EState_VSA", states, EState_VSA.estateBins, areas),
        ("VSA_EState", areas, EState_VSA.vsaBins, states),
    ):
        sums = np.bincount(np.digitize(binned, edges), summed, len(edges) + 1)
        found |= {f"{name}{number}": total for number, total in enumerate(sums, start=1)}
    return found


def _indices(molecule: Any) -> np.ndarray:
    """Each atom's intrinsic state, plus its differences from all others over the distance²."""
    from rdkit.Chem import GetPeriodicTable

    table, count = GetPeriodicTable(), molecule.GetNumAtoms()
    own, ends = np.zeros(count), []
    for atom in molecule.GetAtoms():
        if degree := atom.GetDegree():
            element = atom.GetAtomicNum()
            period = 1 + sum(element > last for last in (2, 10, 18, 36, 54, 86))
            valence = table.GetNOuterElecs(element) - atom.GetTotalNumHs()
            own[atom.GetIdx()] = (4 / period**2 * valence + 1) / degree
            ends += [(atom.GetIdx(), other.GetIdx()) for other in atom.GetNeighbors()]
    rows, columns = np.array(ends, np.int32).reshape(-1, 2).T
    bonds = sparse.csr_array((np.ones(len(ends)), (rows, columns)), (count, count))
    states = own.copy()
    for block in np.array_split(np.arange(count), count // _BLOCK + 1):
        distances = shortest_path(bonds, "D", unweighted=True, indices=block)
        states[block] += ((own[block, None] - own) / (distances + 1) ** 2).sum(axis=1)
    return states
