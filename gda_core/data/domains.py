"""The orders along which data can be shifted, and how GOOD (Gui et al., 2022) cuts them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.weisfeiler_lehman import numbered
from gda_core.errors import BadSetting

ENVIRONMENTS = 10


@lru_cache(maxsize=4)
def scaffold_ranks(graphs: GraphSet, chirality: bool) -> np.ndarray:
    """(graphs,): the place of each molecule's scaffold among all, sorted as plain text."""
    if graphs.smiles is None:
        raise BadSetting(f"A scaffold split needs molecules, and {graphs.name} holds none.")
    import pandas as pd

    from gda_core.data.molecules import scaffolds

    return pd.factorize(np.array(scaffolds(graphs.smiles, chirality), object), sort=True)[0]


def cell_ranks(cells: np.ndarray) -> np.ndarray:
    """Each cell's place among all: by number if all are numbers, and otherwise as text."""
    import pandas as pd

    numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
    return pd.factorize(cells if numbers.isna().any() else numbers.to_numpy(), sort=True)[0]


def cut(keys: np.ndarray, positions: Sequence[int]) -> np.ndarray:
    """Each key's block, when the sorted keys are cut at the first change from each position on."""
    last_before = np.sort(keys)[[position - 1 for position in positions if position > 0]]
    return np.searchsorted(last_before, keys, side="left")


def in_blocks(keys: np.ndarray) -> np.ndarray:
    """Ten environments of about equal size, along the keys. Equal keys share one."""
    return cut(keys, [block * (len(keys) // ENVIRONMENTS) for block in range(1, ENVIRONMENTS)])


def dealt_parts(count: int) -> np.ndarray:
    """The part of each of so many generated graphs: 60% train, and each other part has a tenth."""
    others = np.repeat(["id_validation", "id_test", "validation", "test"], count // 10)
    return np.array(["train"] * (count - len(others)) + others.tolist(), dtype=object)


def part_environments(parts: np.ndarray, seen: int, rng: np.random.Generator) -> np.ndarray:
    """Equal shares of `seen` training environments, and one more each for validation and test."""
    drawn = rng.permutation(len(parts)) % seen
    return np.select([parts == "validation", parts == "test"], [seen, seen + 1], drawn)


@lru_cache(maxsize=4)
def scaffold_groups(graphs: GraphSet) -> np.ndarray:
    """(graphs,): a number for each scaffold. Molecules without a ring share none, and so each of
    them is a group of its own, together with its copies."""
    ranks, shape = scaffold_ranks(graphs, chirality=False), graphs.topology
    ring = graphs.node_tags["ring"]
    cyclic = np.bincount(shape.graph_of_node, ring.codes == ring.values.index("yes")) > 0
    return numbered(np.where(cyclic, ranks, -1 - find_duplicates(graphs).groups))[0]
