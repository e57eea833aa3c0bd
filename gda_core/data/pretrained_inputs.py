"""The features that a pretrained module gets: those that it was trained on, with no scaling."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe


def pretrained_recipe(graphs: GraphSet) -> FeatureRecipe:
    """The `x` and `edge_attr` of graphs that came from PyG, and else what `to_pyg` gives."""
    nodes = _columns_of("x", [*graphs.node_tags, *graphs.node_values])
    edges = _columns_of("edge_attr", [*graphs.edge_tags, *graphs.edge_values])
    if nodes and not graphs.origin:
        return FeatureRecipe(node_values=_unscaled(nodes), edge_values=_unscaled(edges))
    recipe = FeatureRecipe.fit(graphs, np.arange(len(graphs)))
    return replace(
        recipe, node_values=_unscaled(recipe.node_values), edge_values=_unscaled(recipe.edge_values)
    )


def _columns_of(attribute: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.fullmatch(rf"{attribute}(_\d+)?", name)]


def _unscaled(names: Iterable[str]) -> dict[str, tuple[float, float]]:
    return dict.fromkeys(names, (0.0, 1.0))
