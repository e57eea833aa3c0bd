"""A run's frozen encoder, applied to edited graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import Split
from gda_core.runs.result import RunResult
from gda_core.studies.decode.edits import EditedGraph, EditRules
from gda_core.studies.decode.networks import NetworkRules
from gda_core.training.fitted import FittedNetwork


@dataclass(frozen=True, eq=False)
class Editor:
    run: RunResult
    graphs: GraphSet

    @property
    def rules(self) -> EditRules:
        return _rules(self.graphs, self.run.split)

    @cached_property
    def network(self) -> FittedNetwork:
        return self.run.network()

    @cached_property
    def real(self) -> np.ndarray:
        """(graphs, width): where the real graphs lie, without any damage that the run did them."""
        if self.run.spec.corruption.corrupt:
            return self.network.embed(self.run.recipe.encode(self.graphs))
        return self.run.embeddings

    def embed(self, edited: Sequence[EditedGraph]) -> np.ndarray:
        """(graphs, width), through the run's own recipe."""
        encoded = self.run.recipe.encode(self.rules.graph_set(edited))
        return self.network.embed(encoded).astype(np.float64)


@lru_cache(maxsize=8)
def _rules(graphs: GraphSet, split: Split) -> EditRules:
    if graphs.smiles is None:
        return NetworkRules(graphs, split.train)
    from gda_core.studies.decode.molecules import MoleculeRules  # Only molecules wait for RDKit.

    return MoleculeRules(graphs, split.train)
