"""Edits of molecules. RDKit checks every result, which is then read from its SMILES as data is."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from gda_core.data.graphset import GraphSet
from gda_core.data.loading import from_smiles
from gda_core.data.molecules import parse
from gda_core.errors import BadSetting
from gda_core.plotting.drawing import Skeleton, atom_positions, formula, skeleton
from gda_core.studies.decode.edits import EditedGraph, EditRules, GraphEdit, by_frequency

VALENCES = {"C": 4, "N": 3, "O": 2, "S": 2, "F": 1, "Cl": 1, "Br": 1, "I": 1}
"""The elements that the search changes and adds, with the number of bonds that each makes."""
_ORDERS = {1: Chem.BondType.SINGLE, 2: Chem.BondType.DOUBLE, 3: Chem.BondType.TRIPLE}
_KEEPING_KEKULE = Chem.SANITIZE_ALL ^ Chem.SANITIZE_SETAROMATICITY


class MoleculeRules(EditRules):
    """A node's type is its element. Rings are in Kekulé form, and hydrogens are implicit."""

    node_word = "atom"
    edge_word = "bond"
    starts = 3
    work = 4_000

    def __init__(self, graphs: GraphSet, train: np.ndarray) -> None:
        assert graphs.smiles is not None
        self._smiles = graphs.smiles
        seen = list(VALENCES)
        if elements := graphs.node_tags.get("element"):
            seen = by_frequency(elements.values, elements.codes[graphs.topology.take(train).nodes])
        super().__init__(graphs, [element for element in seen if element in VALENCES] or ["C"])

    def original(self, graph: int) -> EditedGraph:
        molecule = _kekule(self._smiles[graph])
        bonds = {
            tuple(
                sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
            ): bond.GetBondTypeAsDouble()
            for bond in molecule.GetBonds()
        }
        elements = tuple(atom.GetSymbol() for atom in molecule.GetAtoms())
        return EditedGraph(graph, elements, {(a, b): int(n) for (a, b), n in bonds.items()})

    def proposals(self, graph: EditedGraph) -> Iterator[GraphEdit]:
        """Only neutral atoms with their usual valence change, and they keep it.

        Every new bond has a carbon at one end, new rings have five or six atoms, and no aromatic
        ring is opened. So there are no peroxides, allenes or strained cages.
        """
        molecule = _built(self._smiles[graph.source], graph)
        Chem.SetAromaticity(molecule)
        atoms = {atom.GetIdx(): atom for atom in molecule.GetAtoms()}
        atoms = {n: atoms[n] for n in graph.nodes if _is_ordinary(atoms[n])}
        free = {n: atom.GetTotalNumHs() for n, atom in atoms.items()}
        carbons = {n for n in atoms if graph.types[n] == "C"}
        for node, atom in atoms.items():
            neighbours = [other.GetIdx() for other in atom.GetNeighbors()]
            among_carbons = all(graph.types[other] == "C" for other in neighbours)
            used = atom.GetTotalValence() - free[node]
            for element in self.types:
                fits = element != graph.types[node] and used <= VALENCES[element]
                if fits and (among_carbons or element == "C"):
                    yield GraphEdit("retype", node, type=element)
                if free[node] and (node in carbons or element == "C"):
                    yield GraphEdit("add node", node, type=element)
            if len(neighbours) == 1 and neighbours[0] in atoms:
                yield GraphEdit("remove node", node)

        unsaturated = {end for pair, order in graph.edges.items() if order > 1 for end in pair}
        rings = molecule.GetRingInfo()
        strained = {
            n for n in atoms if rings.NumAtomRings(n) > 1 or 0 < rings.MinAtomRingSize(n) < 5
        }
        for (a, b), order in graph.edges.items():
            bond = molecule.GetBondBetweenAtoms(a, b)
            if a not in atoms or b not in atoms or bond.GetIsAromatic():
                continue
            if order > 1:
                yield GraphEdit("set edge", a, b, order=order - 1)
            elif free[a] and free[b] and not (unsaturated | strained) & {a, b}:
                yield GraphEdit("set edge", a, b, order=2)
            if bond.IsInRing():
                yield GraphEdit("remove edge", a, b)

        hops = Chem.GetDistanceMatrix(molecule)
        for a, b in np.argwhere(np.triu((hops == 4) | (hops == 5))).tolist():
            if free.get(a) and free.get(b) and carbons & {a, b}:
                path = Chem.GetShortestPath(molecule, a, b)
                bonds = list(map(molecule.GetBondBetweenAtoms, path, path[1:]))
                straight = any(bond.GetBondType() == _ORDERS[3] for bond in bonds)
                if sum(bond.IsInRing() for bond in bonds) <= 1 and not straight:
                    yield GraphEdit("set edge", a, b)

    def smiles(self, graph: EditedGraph) -> str:
        return _written(self._smiles[graph.source], graph)

    def graph_set(self, edited: Sequence[EditedGraph]) -> GraphSet:
        return from_smiles(map(self.smiles, edited), self.graphs.name)

    def skeleton(self, graph: EditedGraph) -> Skeleton:
        molecule, before = _built(self._smiles[graph.source], graph), graph.original
        stalks = set(zip(graph.anchors, count(len(before.types)), strict=False))
        if not graph.edges.keys() - before.edges.keys() - stalks:
            return formula(molecule, graph.positions(skeleton(self.graphs, graph.source).positions))
        # A new ring would be a stroke across the old drawing, so all is drawn again.
        whole = Chem.RWMol(molecule)
        for pair in sorted((before.edges.keys() | stalks) - graph.edges.keys()):
            whole.AddBond(*pair, _ORDERS[1])
        Chem.GetSymmSSSR(whole)
        return formula(molecule, atom_positions(whole))


def _is_ordinary(atom: Any) -> bool:
    plain = not (atom.GetFormalCharge() or atom.GetIsotope())
    return plain and atom.GetTotalValence() == VALENCES.get(atom.GetSymbol())


@lru_cache(maxsize=32)
def _kekule(smiles: str) -> Any:
    molecule = parse(smiles)
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    return molecule


def _built(source: str, graph: EditedGraph) -> Any:
    """The molecule in Kekulé form. A removed atom is still there, alone, to keep the numbers."""
    molecule, before = Chem.RWMol(_kekule(source)), graph.original
    for _ in graph.anchors:
        molecule.AddAtom(Chem.Atom("C"))
    touched = set()
    for node, element in enumerate(graph.types):
        if element is not None and before.types[node : node + 1] != (element,):
            molecule.ReplaceAtom(node, Chem.Atom(element))
            touched.add(node)
    for pair in sorted({pair for pair, _ in before.edges.items() ^ graph.edges.items()}):
        molecule.RemoveBond(*pair)
        if pair in graph.edges:
            molecule.AddBond(*pair, _ORDERS[graph.edges[pair]])
        touched.update(pair)
    for atom in map(molecule.GetAtomWithIdx, touched):
        # What the SMILES said of its hydrogens and its handedness no longer holds.
        atom.SetNoImplicit(False)
        atom.SetNumExplicitHs(0)
        atom.SetNumRadicalElectrons(0)
        atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    try:
        with rdBase.BlockLogs():
            Chem.SanitizeMol(molecule, _KEEPING_KEKULE ^ Chem.SANITIZE_CLEANUP)
    except Chem.AtomValenceException as error:
        atom = molecule.GetAtomWithIdx(error.cause.GetAtomIdx())
        bonds = round(sum(bond.GetBondTypeAsDouble() for bond in atom.GetBonds()))
        raise BadSetting(
            f"Atom {atom.GetIdx()} ({atom.GetSymbol()}) cannot have {bonds} bonds. "
            "Remove one of its bonds first."
        ) from None
    return molecule


@lru_cache(maxsize=512)
def _written(source: str, graph: EditedGraph) -> str:
    if not graph.changes():
        return source
    molecule = _built(source, graph)
    for node in reversed(range(len(graph.types))):
        if graph.types[node] is None:
            molecule.RemoveAtom(node)
    Chem.SanitizeMol(molecule)
    return str(Chem.MolToSmiles(molecule))
