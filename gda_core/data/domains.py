"""The orders along which data can be shifted, and how GOOD (Gui et al., 2022) cuts them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import GraphSet
from gda_core.data.weisfeiler_lehman import numbered
from gda_core.errors import BadData, BadSetting
from gda_core.notices import Notice

if TYPE_CHECKING:
    import pandas as pd

ENVIRONMENTS = 10


@lru_cache(maxsize=4)
def scaffold_ranks(graphs: GraphSet, chirality: bool) -> np.ndarray:
    """(graphs,): the place of each molecule's scaffold among all, sorted as plain text."""
    if graphs.smiles is None:
        raise BadSetting(f"A scaffold split needs molecules, and {graphs.name} holds none.")
    import pandas as pd

    from gda_core.data.molecules import scaffolds

    return pd.factorize(np.array(scaffolds(graphs.smiles, chirality), object), sort=True)[0]


def cell_ranks(cells: np.ndarray, column: str, date_order: str) -> np.ndarray:
    """Each cell's place among all: as numbers or as dates if most are, and otherwise as text."""
    import pandas as pd

    texts = pd.Series(cells, dtype=str)
    values, kind = pd.to_numeric(texts, errors="coerce"), "number"
    if values.isna().mean() >= 0.5:
        values, kind = _dates(texts, column, date_order), "date"
    if values.isna().mean() >= 0.5:
        return pd.factorize(cells, sort=True)[0]
    if values.isna().any():
        stray = texts[values.isna()].iloc[0]
        found = f"{stray!r}, which is no {kind}" if stray else "an empty cell"
        raise BadData(f"Column {column!r} cannot be sorted: it has {found}. Correct that row.")
    return pd.factorize(values, sort=True)[0]


def _dates(texts: "pd.Series", column: str, date_order: str) -> "pd.Series":
    """NaT for a cell that is no date. The column as a whole must settle which comes first."""
    import pandas as pd

    short = texts.str.extract(r"^(\d\d?)[./-](\d\d?)[./-]\d\d").dropna().astype(int)
    orders = {"month-first": (short[0] <= 12).all(), "day-first": (short[1] <= 12).all()}
    possible = [order for order, fits in orders.items() if fits and date_order in ("auto", order)]
    if not possible:
        raise BadData(
            f"The dates in column {column!r} are not all written "
            f"{'in one order' if date_order == 'auto' else date_order}. Write them as 2021-01-31."
        )
    # Only where the year comes last: pandas would turn 2021-01-05 round too.
    is_short, has_date = texts.index.isin(short.index), texts.str.contains(r"\d{4}|\d\D+\d")
    readings = []
    for order in possible:
        turned, plain = (
            pd.to_datetime(part, errors="coerce", format="mixed", dayfirst=first, utc=True)
            for part, first in ((texts[is_short], order == "day-first"), (texts[~is_short], False))
        )
        readings.append(turned.combine_first(plain).reindex(texts.index).where(has_date))
    if not readings[0].rank().equals(readings[-1].rank()):
        template = (
            "Day and month cannot be told apart in column {column!r}, as in {date!r}. Choose "
            "{--date-order day-first} or month-first."
        )
        raise BadSetting(
            Notice("date-order", template, column=column, date=texts[is_short].iloc[0])
        )
    return readings[0]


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
