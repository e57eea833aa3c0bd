"""What the columns of `x` and `edge_attr` stand for, in the graphs that `to_pyg` makes.

Those columns follow from the data set, while a model's follow from its training graphs. Each `Data`
therefore carries the layout, as the JSON of a `FeatureRecipe` that scales nothing.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache

import numpy as np

from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import BadData

ATTRIBUTE = "feature_layout"

Column = tuple[str, str | None]
"""A property with the value that a one-hot column marks, or with None for a number."""


def layout_text(layout: FeatureRecipe) -> str:
    return json.dumps(asdict(layout))


@lru_cache(maxsize=8)
def layout_of(text: str) -> FeatureRecipe:
    return FeatureRecipe(**json.loads(text))


def shared_layout(texts: Sequence[str | None]) -> FeatureRecipe | None:
    """The one layout of some graphs, or None if they carry none."""
    if len(distinct := set(texts)) > 1:
        raise BadData(
            "These graphs come from different data sets, so their features' columns differ. "
            "Use one data set at a time."
        )
    return layout_of(text) if (text := next(iter(distinct), None)) else None


def columns(tags: Mapping[str, Sequence[str]], values: Mapping[str, object]) -> list[Column]:
    """In the order in which a recipe encodes them."""
    one_hot: list[Column] = [(name, value) for name, known in tags.items() for value in known]
    return one_hot + [(name, None) for name in values]


def decoded(graphs: GraphSet, layout: FeatureRecipe) -> GraphSet:
    """Graphs that were read from `to_pyg`'s `Data`, with their own properties again."""
    nodes: tuple[dict[str, Tags], dict[str, np.ndarray]] = {}, {}
    if not layout.degrees:
        nodes = _properties(graphs.node_values, "x", layout.node_tags, layout.node_values)
    edges = _properties(graphs.edge_values, "edge_attr", layout.edge_tags, layout.edge_values)
    return replace(
        graphs,
        node_tags=nodes[0],
        node_values=nodes[1],
        edge_tags=edges[0],
        edge_values=edges[1],
        smiles=graphs.columns.get("smiles"),
    )


def _properties(
    read: Mapping[str, np.ndarray],
    attribute: str,
    tags: Mapping[str, Sequence[str]],
    values: Mapping[str, object],
) -> tuple[dict[str, Tags], dict[str, np.ndarray]]:
    given = [column for name, column in read.items() if name.startswith(attribute)]
    if len(given) != len(wanted := columns(tags, values)):
        raise BadData(
            f"{attribute} has {len(given)} columns, and had {len(wanted)} when gda.to_pyg made it. "
            "Train on graphs that were changed in the same way."
        )
    by_column = dict(zip(wanted, given, strict=True))
    decoded_tags = {
        name: Tags(tuple(known), np.argmax([by_column[name, one] for one in known], 0).astype("i4"))
        for name, known in tags.items()
    }
    return decoded_tags, {name: by_column[name, None] for name in values}
