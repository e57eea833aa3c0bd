"""Molecules as graphs, with the atom and bond features of the Open Graph Benchmark.

Hydrogens are implicit and atoms keep RDKit's order. Salts and mixtures stay whole: every fragment
is part of the one graph, in training and in prediction alike. Chirality is R or S, since the
benchmark's clockwise and anticlockwise follow the order in which the atoms are written.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.rdCIPLabeler import AssignCIPLabels

from gda_core.data.graphset import POSTPONED, Tags
from gda_core.data.readers import limits
from gda_core.data.readers.listing import Shapes
from gda_core.data.readers.molblock import has_loose_property, retyped
from gda_core.data.readers.text import counted, quoted
from gda_core.data.weisfeiler_lehman import numbered
from gda_core.errors import BadData
from gda_core.progress import Progress, Step, silent

Feature = tuple[Callable[[Any], Any], dict[Any, str], str | None]
"""RDKit's getter, the name of each listed value, and the name for any other value."""


def _integers(low: int, high: int) -> dict[int, str]:
    return {value: str(value) for value in range(low, high + 1)}


def _members(kind: Any, *names: str) -> dict[Any, str]:
    return {kind.names[name]: re.sub("^CHI_|^STEREO", "", name).lower() for name in names}


_NO_YES = {False: "no", True: "yes"}
_ELEMENTS = {number: Chem.GetPeriodicTable().GetElementSymbol(number) for number in range(1, 119)}
_CHIRALITY = {"": "unspecified", "R": "R", "S": "S", "r": "r", "s": "s"}
_TURNS = _members(Chem.ChiralType, "CHI_UNSPECIFIED", "CHI_TETRAHEDRAL_CW", "CHI_TETRAHEDRAL_CCW")
_TURNS[Chem.ChiralType.CHI_OTHER] = "chi_other"
_MOST_CIP_STEPS = 1_250_000  # About a second. Only large symmetric cages need more.
_ORBITALS = _members(Chem.HybridizationType, "SP", "SP2", "SP3", "SP3D", "SP3D2")
_BOND_TYPES = _members(Chem.BondType, "SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")
_STEREO = _members(Chem.BondStereo, "STEREONONE", "STEREOZ", "STEREOE", "STEREOCIS", "STEREOTRANS")


def _cip_label(atom: Any) -> str:
    return str(atom.GetProp("_CIPCode")) if atom.HasProp("_CIPCode") else ""


ATOM_FEATURES: dict[str, Feature] = {
    "element": (Chem.Atom.GetAtomicNum, _ELEMENTS, "other"),
    "chirality": (_cip_label, _CHIRALITY, None),
    "degree": (Chem.Atom.GetTotalDegree, _integers(0, 10), "other"),
    "charge": (Chem.Atom.GetFormalCharge, _integers(-5, 5), "other"),
    "hydrogens": (Chem.Atom.GetTotalNumHs, _integers(0, 8), "other"),
    "radicals": (Chem.Atom.GetNumRadicalElectrons, _integers(0, 4), "other"),
    "hybridisation": (Chem.Atom.GetHybridization, _ORBITALS, "other"),
    "aromatic": (Chem.Atom.GetIsAromatic, _NO_YES, None),
    "ring": (Chem.Atom.IsInRing, _NO_YES, None),
}
BOND_FEATURES: dict[str, Feature] = {
    "bond": (Chem.Bond.GetBondType, _BOND_TYPES, "other"),
    "stereo": (Chem.Bond.GetStereo, _STEREO, "any"),
    "conjugated": (Chem.Bond.GetIsConjugated, _NO_YES, None),
}


def parse(smiles: str) -> Any:
    """The whole string as an RDKit molecule, or `BadData` with the reason."""
    if not smiles:
        raise BadData("No SMILES.")
    if len(smiles) > limits.MAX_SMILES_LENGTH:
        raise BadData(f"The SMILES is longer than {limits.MAX_SMILES_LENGTH:,} characters.")
    # RDKit stops at a space and drops odd characters at the ends, and so reads another molecule.
    if odd := re.search(r"[^!-~]", re.sub(r" \|[ -{}~]*\|$", "", smiles)):
        what = "a space" if odd[0].isspace() else repr(odd[0])
        raise BadData(f"The SMILES {quoted([smiles])} has {what} in it.")
    with rdBase.BlockLogs():
        if (molecule := _attempt(Chem.MolFromSmiles, smiles)) is None:
            raw = _attempt(Chem.MolFromSmiles, smiles, sanitize=False)
            raise BadData(f"RDKit cannot read {quoted([smiles])}: {_fault(raw, 'SMILES')}.")
    return molecule


def shapes(
    texts: Sequence[str],
    progress: Progress = silent,
    block_lines: Sequence[int] = (),
    postponed: bool = False,
) -> Shapes:
    """One graph for each SMILES string or MOL block, or the reason why there is none.

    MOL blocks come with `block_lines`, the line on which each starts. If `postponed`, each
    molecule is checked, and is one node that the tag `POSTPONED` tells from other molecules.
    """
    mended: list[int] = []
    atoms, bonds = _Coder(ATOM_FEATURES), _Coder(BOND_FEATURES)
    counts, ends, all_smiles, problems = np.zeros(len(texts), np.int64), [], [], {}
    for row, text in enumerate(texts):
        if row % 250 == 0:
            progress(Step("Reading molecules", row, len(texts)))
        try:
            smiles = _read_block(text, block_lines[row], mended) if block_lines else text
            molecule = parse(smiles)
        except BadData as error:
            smiles, problems[row] = "", str(error)
        all_smiles.append(smiles)
        if row in problems or postponed:
            continue
        start, counts[row] = len(atoms.kinds), molecule.GetNumAtoms()
        own = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
        ends += [start + at for b in own for at in (b.GetBeginAtomIdx(), b.GetEndAtomIdx())]
        bonds.add(own)  # First, since labelling the atoms turns E and Z into cis and trans.
        atoms.add(_labelled_atoms(molecule, smiles))
    progress(Step("Reading molecules", len(texts), len(texts)))
    found = Shapes(counts, np.array(ends, np.int64).reshape(-1, 2), smiles=all_smiles)
    found.node_tags, found.edge_tags, found.problems = atoms.tags(), bonds.tags(), problems
    if postponed:
        counts[:] = list(map(bool, all_smiles))
        read = np.array([smiles for smiles in all_smiles if smiles], dtype=object)
        codes, examples = numbered(read)
        found.node_tags = {POSTPONED: Tags(tuple(read[examples]), codes.astype(np.int32))}
    if mended:
        found.notices.append(
            f"Read {counted(len(mended), 'record')} with a faulty layout but a clear meaning, "
            f"first line {mended[0]}."
        )
    if salts := sum("." in smiles.partition(" ")[0] for smiles in all_smiles):
        found.notices.append(
            f"Salts and mixtures are kept whole: {counted(salts, 'molecule')} in several parts."
        )
    return found


def chirality_of(smiles: Iterable[str], as_written: bool) -> Tags:
    """Every atom's chirality: R or S, or the turn as written, which older models expect."""
    turns: Feature = (Chem.Atom.GetChiralTag, _TURNS, "other")
    atoms = _Coder({"chirality": turns if as_written else ATOM_FEATURES["chirality"]})
    for text in smiles:
        atoms.add(_labelled_atoms(parse(text), text))
    return atoms.tags()["chirality"]


def scaffolds(smiles: Iterable[str], chirality: bool = True) -> list[str]:
    """Each molecule's Bemis-Murcko scaffold as SMILES; empty for a molecule with no ring."""
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    def scaffold(text: str) -> str:
        molecule = parse(text)
        found = _attempt(MurckoScaffoldSmiles, mol=molecule, includeChirality=chirality)
        # RDKit cannot cut a few metal complexes; each is then a scaffold of its own.
        return str(Chem.MolToSmiles(molecule, isomericSmiles=chirality) if found is None else found)

    with rdBase.BlockLogs():
        return [scaffold(text) for text in smiles]


class Fragment(NamedTuple):
    smiles: str
    """Neutral and without stereochemistry, so that all forms of a compound give the same."""
    elements: tuple[str, ...]
    is_additive: bool
    """Whether RDKit lists it as a counter-ion or a solvent."""


def fragments(smiles: str) -> set[Fragment]:
    """The unconnected parts of a molecule."""
    from rdkit.Chem.MolStandardize.rdMolStandardize import Uncharger

    found = set()
    with rdBase.BlockLogs():
        for part in Chem.GetMolFrags(parse(smiles), asMols=True, sanitizeFrags=False):
            neutral = _attempt(Uncharger().uncharge, part) or part
            found.add(
                Fragment(
                    Chem.MolToSmiles(neutral, isomericSmiles=False),
                    tuple(sorted(atom.GetSymbol() for atom in part.GetAtoms())),
                    not _additive_remover().remove(neutral).GetNumAtoms(),
                )
            )
    return found


@cache
def _additive_remover() -> Any:
    from rdkit.Chem.MolStandardize.rdMolStandardize import FragmentRemover

    return FragmentRemover(leave_last=False)


def morgan_fingerprints(smiles: Sequence[str], radius: int = 2, bits: int = 2048) -> np.ndarray:
    """(molecules, bits) uint8 of zeros and ones. The defaults give ECFP4."""
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    generator = GetMorganGenerator(radius=radius, fpSize=bits)
    matrix = np.zeros((len(smiles), bits), np.uint8)
    for row, text in enumerate(smiles):
        matrix[row] = generator.GetFingerprintAsNumPy(parse(text))
    return matrix


class _Coder:
    """Collects atoms or bonds. Few differ, so each is kept as the number of its kind."""

    def __init__(self, features: dict[str, Feature]) -> None:
        self.features = features
        self.getters = [getter for getter, _, _ in features.values()]
        self.seen: dict[tuple[Any, ...], int] = {}
        self.kinds: list[int] = []

    def add(self, items: Iterable[Any]) -> None:
        listed = list(items)
        described = zip(*(map(getter, listed) for getter in self.getters), strict=True)
        self.kinds += [self.seen.setdefault(values, len(self.seen)) for values in described]

    def tags(self) -> dict[str, Tags]:
        kinds, found = np.array(self.kinds, np.int64), {}
        for at, (name, (_, listed, other)) in enumerate(self.features.items()):
            position = {value: code for code, value in enumerate(listed)}
            rest = len(listed) if other else 0
            codes = np.array([position.get(kind[at], rest) for kind in self.seen], np.int32)
            found[name] = Tags((*listed.values(), *filter(None, [other])), codes[kinds])
        return found


def _labelled_atoms(molecule: Any, smiles: str) -> list[Any]:
    """The atoms, with their labels by the rules of Cahn, Ingold and Prelog."""
    if "@" in smiles:
        _attempt(AssignCIPLabels, molecule, maxRecursiveIterations=_MOST_CIP_STEPS)
    return list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))


def _read_block(block: str, line: int, mended: list[int]) -> str:
    """Its SMILES. If the block must be set again for that, its line joins `mended`."""
    with suppress(BadData):
        if not has_loose_property(block):
            return _block_to_smiles(block)
    smiles = _block_to_smiles(retyped(block, line))
    mended.append(line)
    return smiles


def _block_to_smiles(block: str) -> str:
    with rdBase.BlockLogs():
        molecule = _attempt(Chem.MolFromMolBlock, block)
        if molecule is None or (smiles := _attempt(Chem.MolToSmiles, molecule)) is None:
            raw = _attempt(Chem.MolFromMolBlock, block, sanitize=False)
            raise BadData(f"RDKit cannot read the record: {_fault(raw, 'MOL text')}.")
    if not smiles:
        raise BadData("The record has no atoms.")
    # RDKit passes over atom and bond lines beyond those that the counts line announces.
    lines = block.split("\n")[3:]
    announced = sum(int(count) for count in re.findall(r"\d+", f"{lines[0][:3]} {lines[0][3:6]}"))
    if "V3000" not in lines[0] and re.match(
        r"[ \d-]{3}[ \d.-]{6}", "".join(lines[1 + announced :][:1])
    ):
        raise BadData("The record has more atoms or bonds than its counts line says.")
    return str(smiles)


def _attempt(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """RDKit fails either by returning None or by raising. Here it is always None."""
    try:
        return function(*arguments, **keywords)
    except (RuntimeError, ValueError, IndexError, OverflowError):
        return None


def _fault(raw: Any, language: str) -> str:
    """Why a molecule was refused, given the result of reading it without checks."""
    if raw is None:
        return f"it is not valid {language}"
    faults = _attempt(Chem.DetectChemistryProblems, raw)
    return " ".join(faults[0].Message().split()).rstrip(".") if faults else "it is no molecule"
