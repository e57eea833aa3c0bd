"""A recipe's features, computed in torch from a PyG `Batch`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from gda_core.data.feature_layout import ATTRIBUTE, Column, columns, shared_layout
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import BadData


class FeatureEncoder(nn.Module):
    """One-hot blocks and standardised numbers, from `to_pyg`'s graphs or from the user's own."""

    def __init__(self, recipe: FeatureRecipe) -> None:
        super().__init__()
        self.degrees = recipe.degrees
        self.nodes = _Columns(recipe.node_tags, recipe.node_values, "x")
        self.edges = _Columns(recipe.edge_tags, recipe.edge_values, "edge_attr")

    def forward(self, batch: Any) -> tuple[Tensor, Tensor | None]:
        texts = batch.get(ATTRIBUTE)
        layout = shared_layout(texts if isinstance(texts, list) else [texts])
        stated = layout or FeatureRecipe()
        if self.degrees:
            degrees = torch.bincount(batch.edge_index[1], minlength=batch.num_nodes)
            if stated.degrees:  # An augmented graph keeps the degrees of its source.
                degrees = batch.x.argmax(dim=1)
            x = one_hot(degrees.clamp_max(self.degrees - 1), self.degrees).to(self.nodes.mean)
        else:
            x = self.nodes(batch, columns(stated.node_tags, stated.node_values))
        if not self.edges.wanted:
            return x, None
        return x, self.edges(batch, columns(stated.edge_tags, stated.edge_values))


class _Columns(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(
        self, tags: Mapping[str, Sequence[str]], values: Mapping[str, Sequence[float]], usual: str
    ) -> None:
        super().__init__()
        self.wanted, self.usual = columns(tags, values), usual
        scales = [values[name] if value is None else (0.0, 1.0) for name, value in self.wanted]
        mean, scale = torch.tensor(scales, dtype=torch.float32).reshape(-1, 2).T
        self.register_buffer("mean", mean.clone())
        self.register_buffer("scale", scale.clone())

    def forward(self, batch: Any, stated: list[Column]) -> Tensor:
        """`stated` are the columns of `x` or `edge_attr`, where the batch names them."""
        if {name for name, _ in self.wanted} <= {name for name, _ in stated}:
            given, places = batch[self.usual], {column: at for at, column in enumerate(stated)}
            if given.shape[1] != len(stated):
                raise BadData(
                    f"{self.usual} has {given.shape[1]} columns, and had {len(stated)} when "
                    "gda.to_pyg made it. Train on graphs that were changed in the same way."
                )
            padded = torch.cat([given, given.new_zeros(len(given), 1)], dim=1)
            raw = padded[:, [places.get(column, len(stated)) for column in self.wanted]]
        else:
            raw = torch.stack([self._own(batch, *column) for column in self.wanted], dim=1)
        return (raw.to(self.mean.dtype) - self.mean) / self.scale

    def _own(self, batch: Any, name: str, value: str | None) -> Tensor:
        """A column of the user's own `Data`, under the name that reading gave it, such as `x_3`."""
        numbered = re.fullmatch(r"(.+)_(\d+)", name)
        attribute, place = (numbered[1], int(numbered[2]) - 1) if numbered else (name, 0)
        given = batch.get(attribute)
        if not isinstance(given, Tensor) or place >= given.shape[1:].numel():
            raise BadData(
                f"The model was trained with the property {name!r}, which this batch lacks. "
                "Give it graphs from gda.to_pyg, or ones like the `Data` that it was trained on."
            )
        column = given[:, place] if given.ndim > 1 else given
        return (column if value is None else column == float(value)).to(self.mean.dtype)
