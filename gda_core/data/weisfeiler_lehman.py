"""Weisfeiler-Lehman colouring by 64-bit hashes: equal neighbourhoods get equal colours.

Two different neighbourhoods collide with a chance of 2⁻⁶⁴, or about 3 in 10⁸ for any pair among a
million nodes.
"""

import numpy as np


def hashed(*columns: np.ndarray) -> np.ndarray:
    """One well-mixed uint64 per row of the given integer or float columns."""
    state = np.full(len(columns[0]), 0x9E3779B97F4A7C15, dtype=np.uint64)
    for column in columns:
        is_float = column.dtype.kind == "f"
        state += column.astype(np.float64).view(np.uint64) if is_float else column.astype(np.uint64)
        mix(state)
    return state


def mix(state: np.ndarray) -> None:
    """In place, with the multipliers and shifts of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)


def gathered(own: np.ndarray, owners: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Hash each entry of `own` together with the multiset of the `members` that it owns."""
    total = np.zeros(len(own), dtype=np.uint64)
    np.add.at(total, owners, members)
    return hashed(own, total)


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct keys from 0. Return each item's number, and one item per number."""
    import pandas as pd  # Loading a cached data set does without it.

    numbers, distinct = pd.factorize(keys)
    examples = np.empty(len(distinct), dtype=np.int64)
    examples[numbers] = np.arange(len(keys))
    return numbers, examples
