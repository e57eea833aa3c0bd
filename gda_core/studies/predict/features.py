"""New graphs in the forms that a model's members read, each computed once."""

from dataclasses import dataclass, field, replace

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.recipe import FeatureRecipe
from gda_core.studies.predict.descriptors import Descriptors


@dataclass(frozen=True, eq=False)
class ModelInputs:
    graphs: GraphSet
    described: Descriptors | None = None
    """For a model with trees, a kernel or an index of its training graphs."""
    embeddings: dict[object, np.ndarray] = field(default_factory=dict)
    """By network, as far as they have been asked for."""

    @property
    def descriptors(self) -> Descriptors:
        assert self.described is not None
        return self.described


def encode_finite(recipe: FeatureRecipe, graphs: GraphSet) -> tuple[Graphs, np.ndarray]:
    """The encoded graphs, and which of them had features that overflow.

    Those features are set to zero. Left in, they would spread to the graph's whole batch.
    """
    with np.errstate(over="ignore"):
        encoded = recipe.encode(graphs)
    nodes = encoded.nodes
    finite = np.isfinite(nodes.table).all(axis=1)
    overflowed = np.zeros(len(graphs), bool)
    overflowed[graphs.topology.graph_of_node[~finite[nodes.kinds]]] = True
    nodes = replace(nodes, table=np.where(finite[:, None], nodes.table, 0))
    return replace(encoded, nodes=nodes), overflowed
