"""Graphs as rows of numbers: what trees, the kernel model and the search for neighbours read.

A molecule has its Morgan counts and RDKit's descriptors. Any other graph has the counts of its
Weisfeiler-Lehman subtrees (Shervashidze et al., 2011), its sizes, and summaries of its nodes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gda_core.data.graphs import Graphs
from gda_core.data.recipe import FeatureRecipe
from gda_core.data.topology import Topology, ranges
from gda_core.data.weisfeiler_lehman import gathered, hashed
from gda_core.errors import BadSetting
from gda_core.progress import Progress, Step, silent
from gda_core.studies.predict.estate import estate_descriptors

COLUMNS = 2**20
"""Substructures are hashed into this many columns."""
ROUNDS = 2
LARGEST = 1e9
"""No descriptor goes beyond this, so that squares and float32 stay finite."""

QUICK_DESCRIPTORS = (
    *("MolWt", "MolLogP", "TPSA", "FractionCSP3", "HeavyAtomCount", "RingCount"),
    *("NumHAcceptors", "NumHDonors", "NumRotatableBonds", "NumAromaticRings"),
)
"""For where all of RDKit's would take too long."""

_LEFT_OUT = ("qed", "Ipc", "AvgIpc")  # The first is slow, and the others overflow.
MOST_ATOMS = 3_000
"""A larger molecule is not predicted from descriptors, which would take many seconds."""
_LARGE, _SLOW_FROM = 100, 200
_SLOW = ("BCUT2D", "BertzCT", "BalabanJ")  # Cubic in the atoms, so zero for larger molecules.
_MOST_TRIANGLE_WORK = 50_000_000
_MOST_PAIRS = 10_000_000
_SIZES = 15


@dataclass(frozen=True, eq=False)
class Descriptors:
    counts: sparse.csr_array
    """(graphs, COLUMNS): how often each substructure occurs."""
    numbers: np.ndarray
    """(graphs, descriptors) float32, finite."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, graphs: np.ndarray | slice) -> "Descriptors":
        return Descriptors(self.counts[graphs], self.numbers[graphs])

    def table(self, columns: np.ndarray) -> np.ndarray:
        """The descriptors, and then the counts of some substructures."""
        return np.hstack([self.numbers, self.counts[:, columns].toarray()], dtype=np.float32)

    def _occurrences(self, most: int) -> sparse.csr_array:
        """Zeros and ones, with a column each for a substructure's first occurrence, second, ..."""
        counts = self.counts.data.astype(np.int64).clip(max=most)
        rows = np.repeat(np.arange(len(self)), np.diff(self.counts.indptr))
        keys = hashed(np.repeat(self.counts.indices, counts), ranges(0 * counts, counts))
        return _counted(np.repeat(rows, counts), keys, len(self)).sign().astype(np.float32)

    @cached_property
    def _by_column(self) -> dict[int, sparse.csr_array]:
        return {}

    def similarity(self, known: "Descriptors") -> np.ndarray:
        """(graphs, known): Tanimoto's on counts, the sum of the minima over that of the maxima."""
        # A minimum needs no more occurrences than these graphs have, whatever a file claims.
        most = max(64, 2 ** int(self.counts.data.max(initial=1)).bit_length())
        if most not in known._by_column:
            known._by_column[most] = known._occurrences(most).T.tocsr()
        shared = (self._occurrences(most) @ known._by_column[most]).toarray().astype(np.float64)
        ours, theirs = (one.counts.sum(axis=1, dtype=np.float64) for one in (self, known))
        return np.asarray(shared / np.maximum(ours[:, None] + theirs - shared, 1))

    def standardised(self, new: "Descriptors") -> np.ndarray:
        """The descriptors of `new`, with tails drawn in, as standard scores among these graphs."""
        mean, spread = self._scale
        return np.asarray(((np.arcsinh(new.numbers, dtype=np.float64) - mean) / spread).clip(-5, 5))

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        numbers = np.arcsinh(self.numbers, dtype=np.float64)
        spread = numbers.std(axis=0)
        return numbers.mean(axis=0), np.where(spread > 1e-6, spread, np.inf)

    def nearest(self, new: "Descriptors", count: int) -> tuple[np.ndarray, np.ndarray]:
        """(new, count): the most similar of these graphs, and their similarities."""
        found, values, block = [], [], max(1, min(256, _MOST_PAIRS // len(self)))
        for at in range(0, len(new), block):
            alike = new.take(slice(at, at + block)).similarity(self)
            rows, best, highest = np.arange(len(alike)), [], []
            for _ in range(min(count, len(self))):  # Far quicker than sorting.
                best.append(alike.argmax(axis=1))
                highest.append(alike[rows, best[-1]])
                alike[rows, best[-1]] = -1
            found.append(np.column_stack(best))
            values.append(np.column_stack(highest))
        return np.vstack(found), np.vstack(values)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "starts": self.counts.indptr.astype(np.int64),
            "columns": self.counts.indices.astype(np.int32),
            "counts": self.counts.data.astype(np.int32),
            "numbers": self.numbers,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Descriptors":
        numbers, parts = arrays["numbers"], [arrays[n] for n in ("counts", "columns", "starts")]
        counts = sparse.csr_array(tuple(parts), shape=(len(numbers), COLUMNS))
        counts.check_format(full_check=True)
        if numbers.ndim != 2 or not np.isfinite(numbers).all():
            raise ValueError("its descriptors are no table of numbers")
        if counts.data.min(initial=1) < 1 or counts.data.sum(dtype=np.float64) > 2e8:
            raise ValueError("its counts are out of range")
        return cls(counts, numbers)


def descriptor_names() -> tuple[str, ...]:
    """Those of this RDKit. A model keeps its own list, since releases add to it."""
    return tuple(name for name in _functions() if name not in _LEFT_OUT)


def of_molecules(
    molecules: Sequence[Any], names: Sequence[str], stereo: bool, progress: Progress = silent
) -> Descriptors:
    from rdkit import Chem, rdBase
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    if lacking := [name for name in names if name not in _functions()]:
        raise BadSetting(f"This RDKit has no descriptor {lacking[0]!r}, which the model needs.")
    generator = GetMorganGenerator(radius=ROUNDS, includeChirality=stereo)
    numbers = np.zeros((len(molecules), len(names)))
    rows: list[int] = []
    keys: list[int] = []
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        for row, written in enumerate(molecules):
            if row % 50 == 0:
                progress(Step("Describing the molecules", row, len(molecules)))
            # Some descriptors follow the order of the atoms, and so the spelling.
            molecule = Chem.MolFromSmiles(Chem.MolToSmiles(written)) or written
            found = generator.GetSparseCountFingerprint(molecule).GetNonzeroElements()
            keys += [key for key, count in found.items() for _ in range(count)]
            rows += [row] * (len(keys) - len(rows))
            numbers[row] = _descriptors(names, molecule)
    counts = _counted(np.array(rows, np.int64), hashed(np.array(keys, np.int64)), len(molecules))
    return Descriptors(counts, _finite(numbers))


@cache
def _functions() -> dict[str, Callable[[Any], float]]:
    from rdkit.Chem.Descriptors import descList

    return dict(descList)


def _descriptors(names: Sequence[str], molecule: Any) -> list[float]:
    quick = molecule.GetNumAtoms() > _LARGE and any("EState" in name for name in names)
    known = estate_descriptors(molecule) if quick else {}
    return [known[name] if name in known else _descriptor(name, molecule) for name in names]


def _descriptor(name: str, molecule: Any) -> float:
    if name.startswith(_SLOW) and molecule.GetNumAtoms() > _SLOW_FROM:
        return 0.0
    try:
        return _functions()[name](molecule)
    except (RuntimeError, ValueError, ArithmeticError):  # As for the partial charges of a metal.
        return 0.0


def structure_width(recipe: FeatureRecipe) -> int:
    """How many descriptors `of_structure` gives."""
    return _SIZES + 2 * recipe.width


def of_structure(graphs: Graphs) -> Descriptors:
    shape, table = graphs.topology, graphs.nodes.table
    arcs = shape.arcs()
    # A one-hot or whole feature counts as it is, and a standardised number by its band.
    kinds = hashed(*np.rint(table).clip(-3, 3).astype(np.int64).T)
    colours = [kinds[graphs.nodes.kinds]]
    for _ in range(ROUNDS):
        colours.append(gathered(colours[-1], arcs.target, colours[-1][arcs.source]))
    rows = np.tile(shape.graph_of_node, len(colours))
    counts = _counted(rows, np.concatenate(colours), len(graphs))
    sums = sparse.csr_array(
        (np.ones(shape.n_nodes), (shape.graph_of_node, graphs.nodes.kinds)),
        shape=(len(graphs), len(table)),
    )
    sizes, wide = shape.node_counts[:, None], table.astype(np.float64)
    means = sums @ wide / sizes
    # A one-hot feature's spread follows from its mean, so only what lies beyond that is kept.
    spreads = sums @ (wide**2 - wide) / sizes
    return Descriptors(counts, _finite(np.hstack([_sizes(shape), means, spreads])))


def _sizes(shape: Topology) -> np.ndarray:
    nodes, edges, starts = shape.node_counts, shape.edge_counts, shape.node_starts[:-1]
    arcs = shape.arcs()
    strengths = np.bincount(arcs.target, shape.edge_weights[arcs.edge], shape.n_nodes)
    columns = [np.log(nodes), np.log1p(edges), 2 * edges / np.maximum(nodes * (nodes - 1), 1)]
    for values in (np.log1p(shape.degrees), np.log1p(strengths), _clustering(shape)):
        mean = np.add.reduceat(values, starts) / nodes
        spread = np.add.reduceat((values - mean[shape.graph_of_node]) ** 2, starts) / nodes
        columns += [mean, np.sqrt(spread).round(6)]
        columns += [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
    return np.column_stack(columns)


def _clustering(shape: Topology) -> np.ndarray:
    """(nodes,): the share of each node's pairs of neighbours that are linked."""
    degrees = shape.degrees.astype(np.float64)
    work = np.add.reduceat(degrees**2, shape.node_starts[:-1])
    arcs = shape.keep_edges((work <= _MOST_TRIANGLE_WORK)[shape.graph_of_edge]).topology.arcs()
    size = (shape.n_nodes, shape.n_nodes)
    links = sparse.csr_array((np.ones(len(arcs.edge)), (arcs.source, arcs.target)), shape=size)
    blocks = (links[at : at + 10_000] for at in range(0, shape.n_nodes, 10_000))
    closed = np.concatenate([((block @ links) * block).sum(axis=1) for block in blocks])
    return np.asarray(closed / np.maximum(degrees * (degrees - 1), 1))


def _counted(rows: np.ndarray, keys: np.ndarray, graphs: int) -> sparse.csr_array:
    places = rows, (keys % np.uint64(COLUMNS)).astype(np.int64)
    return sparse.csr_array((np.ones(len(rows), np.int32), places), shape=(graphs, COLUMNS))


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.nan_to_num(numbers).clip(-LARGEST, LARGEST).astype(np.float32)
