"""In place of a backbone, for data that is embeddings already."""

from gda_core.models.backbones.base import Backbone

VECTORS = "vectors"


class AsGiven(Backbone):
    title = "Linear head"

    def __init__(self, inputs: int, width: int, depth: int, bond_inputs: int) -> None:
        super().__init__(inputs, inputs, 0, 0)
